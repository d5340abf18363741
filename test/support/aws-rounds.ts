// Drives a cloud as a teardown does: observe, carry out what may go, and observe again.
import type { AwsAccount } from '../../activities/providers/aws/settings.ts';
import type { Cloud } from '../../activities/providers/cloud.ts';
import { createClouds } from '../../activities/providers/clouds.ts';
import { PROVIDERS } from '../../activities/providers/index.ts';
import type { LabAws, LabSite } from '../../infra/lab/aws/index.ts';
import type { CloudFinding, CloudScope, Exposure } from '../../model/cloud/findings.ts';
import { clusterSchema } from '../../model/config/clusters.ts';
import { exposure, scopeOf } from './exposures.ts';

export const signal = new AbortController().signal;

export function cloudOf(
  aws: LabAws,
  site: LabSite,
  changes: { cloud?: object; dns?: object; account?: Partial<AwsAccount> } = {},
): Promise<Cloud> {
  Object.assign(process.env, aws.env);
  const settings = clusterSchema(PROVIDERS).parse({
    inCluster: true,
    cloud: { ...site.settings.cloud, ...changes.cloud },
    dns: { ...site.settings.dns, ...changes.dns },
  });
  return createClouds({ dev: { ...aws.account, ...changes.account } }).forCluster(settings);
}

export function served(
  decision: Exposure['decision'],
  path: string,
  { hosts, dnsName }: { hosts: string[]; dnsName: string },
  more: Partial<Exposure> = {},
): Exposure {
  return exposure(decision, path, { hostnames: hosts, addresses: [dnsName], ...more });
}

export const isWork = ({ decision }: CloudFinding) => decision === 'delete' || decision === 'edit';

/** Goes on until nothing that is approved can move, and returns the last findings. */
export async function runRounds(cloud: Cloud, scope: CloudScope, approved: string[] = []) {
  const remembered = new Map(scope.remembered.map((it) => [it.resource.uid, it]));
  const waits: string[] = [];
  for (let round = 0; round < 30; round++) {
    const observed = await cloud.observe(
      { ...scope, remembered: [...remembered.values()] },
      signal,
    );
    const { findings } = observed;
    for (const found of findings) remembered.set(found.resource.uid, found);
    const work = findings.filter(isWork);
    const phase = [undefined, 'cluster', 'leftovers'].find((it) =>
      work.some((w) => w.phase === it),
    );
    const ready = work.filter(
      (it) =>
        it.phase === phase &&
        (!it.needs || approved.includes(it.needs.kind)) &&
        !it.after.some(({ uid }) => findings.some(({ resource }) => resource.uid === uid)),
    );
    if (ready.length === 0) return { findings, work, waits, remembered: [...remembered.values()] };
    for (const outcome of await Promise.all(ready.map((it) => observed.apply(it, signal)))) {
      if (outcome !== 'done') waits.push(outcome.waiting);
    }
  }
  throw new Error(`No fixed point: ${waits.at(-1)}`);
}

/** The finding on something, with a way to attempt it later. */
export async function findingOn(cloud: Cloud, scope: CloudScope, { id }: { id: string }) {
  const observed = await cloud.observe(scope, signal);
  const finding = observed.findings.find(({ resource }) => resource.cloudId === id);
  if (!finding) throw new Error(`No finding on ${id}`);
  return { finding, attempt: () => observed.apply(finding, signal) };
}

/** Asks by id for all that the findings name, through a scope in which no rule finds them. */
export async function expectPresence(
  cloud: Cloud,
  findings: CloudFinding[],
  answer: 'alive' | 'absent',
) {
  const tracked = findings
    .filter(({ decision }) => decision === 'delete')
    .flatMap(({ resource, contents = [] }) => [resource, ...contents]);
  const observed = await cloud.observe(scopeOf([], { tracked }), signal);
  expect(tracked).not.toEqual([]);
  expect([observed.findings, observed[answer]]).toEqual([
    [],
    new Set(tracked.map(({ uid }) => uid)),
  ]);
}
