// Google Cloud's stand-in, for tests that run the provider in their own process.
import { randomUUID } from 'node:crypto';
import { createClouds } from '../../activities/providers/clouds.ts';
import { googleFor } from '../../activities/providers/gcp/api.ts';
import { GcpConnection } from '../../activities/providers/gcp/connection.ts';
import { startGcp, type LabGcp, type LabGke } from '../../infra/lab/gcp/index.ts';
import { driveCloud, signal } from './cloud-driver.ts';
import { exposure } from './exposures.ts';

/** A test with a project of its own. Pages are large, as paging has its own tests. */
export function gcpTest(name: string, body: (gcp: LabGcp) => Promise<void>) {
  // oxlint-disable-next-line jest/valid-title, jest/expect-expect -- both are the caller's
  test(name, async () => {
    const gcp = await startGcp();
    Object.assign(gcp.tuning, { pageSize: 500, operationMs: 0 });
    try {
      await body(gcp);
    } finally {
      await gcp.stop();
    }
  });
}

export const googleOf = (gcp: LabGcp, more = {}) =>
  googleFor(new GcpConnection('g', { ...gcp.account, ...more }), signal);

export const cloudsOf = (gcp: LabGcp) => createClouds({ g: { ...gcp.account, budgetScale: 1e4 } });

export const cloudOf = (gcp: LabGcp, gke: Pick<LabGke, 'cloud'>, more = {}) =>
  cloudsOf(gcp).forCluster({ cloud: { account: 'g', allowDelete: true, ...gke.cloud, ...more } });

/** A teardown of the namespace `pr-1`, unless `scope` says otherwise. */
export async function teardown(gcp: LabGcp, gke: LabGke, scope = {}, settings = {}) {
  const cloud = await cloudOf(gcp, gke, settings);
  const run = driveCloud(async () => cloud, { identity: gke.identity, ...scope });
  const object = (kind: string, path: string, more = {}) => {
    const [namespace, name] = path.split('/');
    const goes = run.scope.wholeCluster || (run.scope.namespaces !== 'all' && namespace === 'pr-1');
    const live = exposure(goes ? 'goes' : 'stays', `${kind} ${path}`, {
      uid: randomUUID(),
      ...more,
    });
    run.scope.exposures.push(live);
    return { namespace, name, uid: live.uid };
  };
  return { ...run, cloud, object };
}

export const named = (path: string) => {
  const [namespace, name] = path.split('/');
  return { namespace, name, uid: randomUUID() };
};

export const kept = (findings) =>
  findings
    .filter(({ decision }) => decision !== 'delete')
    .map(({ resource, reason }) => `${resource.kind}: ${reason}`);

export async function expectWhole(...groups) {
  for (const group of groups) expect(await group.existing()).toEqual(group.all);
}

export async function expectRemoved(...groups) {
  for (const group of groups) expect(await group.existing()).toEqual([]);
}
