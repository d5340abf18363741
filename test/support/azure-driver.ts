// Drives the Azure provider as the workflow does: a new provider and listing for every round, and
// nothing kept between rounds but the findings, as JSON.
import type { Cloud } from '../../activities/providers/cloud.ts';
import { createClouds } from '../../activities/providers/clouds.ts';
import { startAzure, type LabAks, type LabAzure } from '../../infra/lab/azure/index.ts';
import { eventually, GaveUp } from '../../infra/lab/process.ts';
import type { CloudFinding, CloudScope } from '../../model/cloud/findings.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import { Refused } from '../../model/errors.ts';
import { scopeOf } from './azure-scope.ts';

export const signal = new AbortController().signal;

/**
 * A test with a stand-in of its own, so that its faults and writes are no other test's. They run
 * one at a time: Jest refuses the lazy import of an SDK once any concurrent test has ended.
 */
export function azureTest(name: string, body: (azure: LabAzure) => Promise<void>): void {
  // oxlint-disable-next-line jest/valid-title, jest/expect-expect -- both are the caller's
  test(name, async () => {
    const azure = await startAzure();
    Object.assign(process.env, azure.env);
    try {
      await body(azure);
    } finally {
      await azure.stop();
    }
  });
}

export function cloudOf(
  azure: LabAzure,
  aks: LabAks,
  more: Partial<CloudSettings> = {},
  account = azure.account,
) {
  const cloud = { account: 'az', allowDelete: true, ...aks.cloud, ...more };
  return createClouds({ az: account }).forCluster({ cloud });
}

export const accountOf = (azure: LabAzure) => createClouds({ az: azure.account }).account('az');

export function teardown(
  azure: LabAzure,
  aks: LabAks,
  given: Partial<CloudScope> = {},
  cloud?: Cloud,
) {
  const scope = scopeOf(given);
  const remembered = new Map<string, CloudFinding>();
  const approved = new Set<string>();
  const failures = new Map<string, string>();
  const waits: string[] = [];

  async function observe() {
    const earlier = JSON.parse(JSON.stringify([...remembered.values()]));
    const result = await (cloud ?? (await cloudOf(azure, aks))).observe(
      { ...scope, remembered: earlier },
      signal,
    );
    for (const finding of result.findings) remembered.set(finding.resource.uid, finding);
    return result;
  }

  /** Carries out all that may run now, together. Returns what it found, and how many ran. */
  async function round({ loseMemos = false } = {}) {
    const result = await observe();
    const { findings } = result;
    const present = new Set(findings.map(({ resource }) => resource.uid));
    const clusterExists = findings.some(({ resource }) => resource.kind === 'Cluster');
    const busy = findings.some(({ decision, phase }) => decision === 'delete' && !phase);
    const ready = findings.filter(
      ({ decision, resource, after, needs, phase }) =>
        decision === 'delete' &&
        !failures.has(resource.uid) &&
        !after.some(({ uid }) => present.has(uid)) &&
        (!needs || approved.has(needs.cause)) &&
        !(phase === 'cluster' && busy) &&
        !(phase === 'leftovers' && clusterExists),
    );
    await Promise.all(
      ready.map(async (finding) => {
        const { uid } = finding.resource;
        try {
          const outcome = await result.apply(finding, signal);
          if (outcome === 'done') return;
          waits.push(outcome.waiting);
          if (!loseMemos)
            remembered.set(uid, { ...finding, memo: { ...finding.memo, ...outcome.memo } });
        } catch (error) {
          if (!(error instanceof Refused)) throw new GaveUp(String(error), { cause: error });
          failures.set(uid, error.message);
        }
      }),
    );
    return { findings, ran: ready.length };
  }

  /** Rounds until nothing can run. Returns the last listing's findings. */
  async function finish(): Promise<CloudFinding[]> {
    return eventually('a fixed point', async () => {
      const { findings, ran } = await round().catch((cause) => {
        throw new GaveUp(String(cause), { cause });
      });
      return ran === 0 ? findings : undefined;
    });
  }

  function approve(findings: CloudFinding[]): void {
    for (const { needs } of findings) if (needs) approved.add(needs.cause);
  }

  return { scope, observe, round, finish, approve, waits, failures: () => [...failures.values()] };
}
