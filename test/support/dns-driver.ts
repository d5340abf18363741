// Drives a DNS provider as a teardown of the namespace pr-1 does, with no cluster and no cloud.
import { createClouds } from '../../activities/providers/clouds.ts';
import { exposure, scopeOf } from './exposures.ts';

export const { signal } = new AbortController();

export async function dnsDriver(account, zones: string[]) {
  const dns = { account: 'names', ownerId: 'dev', zones };
  const cloud = await createClouds({ names: account }).forCluster({ dns } as never);
  const exposures = [exposure('stays', 'Ingress pr-12/web')];
  const observe = (more = {}) => cloud.observe(scopeOf(['pr-1'], { exposures, ...more }), signal);
  /** Sends every deletion that is ready, all at once. */
  const apply = (seen) =>
    Promise.all(
      seen.findings
        .filter(({ decision, after, needs }) => decision === 'delete' && !after[0] && !needs)
        .map((finding) => seen.apply(finding, signal)),
    );
  return {
    service: cloud.dns,
    observe,
    apply,
    /** Returns the snapshot's records, as they come back from the archive. */
    async tearDown() {
      const seen = await observe();
      await apply(seen);
      return JSON.parse(JSON.stringify(seen.dnsRecords));
    },
    /** What a later listing knows about the findings of an earlier one. */
    async presenceOf({ findings }) {
      const tracked = findings.map(({ resource }) => resource);
      const { alive, absent } = await observe({ tracked, remembered: findings });
      return tracked.map(({ uid }) =>
        alive.has(uid) ? 'alive' : absent.has(uid) ? 'gone' : 'unknown',
      );
    },
  };
}

export const existing = (things) => Promise.all(things.map((it) => it.exists()));
