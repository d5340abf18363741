// Drives a provider as the workflow does: a new listing for every round, and nothing kept between
// rounds but the findings, as JSON.
import type { Cloud } from '../../activities/providers/cloud.ts';
import { eventually, GaveUp } from '../../infra/lab/process.ts';
import type { CloudFinding, CloudScope } from '../../model/cloud/findings.ts';
import { Refused } from '../../model/errors.ts';
import { scopeOf } from './exposures.ts';

export const { signal } = new AbortController();

/** Unless `given` says otherwise, the environment is the namespace `pr-1`. */
export function driveCloud(open: () => Promise<Cloud>, given: Partial<CloudScope> = {}) {
  const scope = scopeOf(['pr-1'], given);
  const remembered = new Map<string, CloudFinding>();
  const approved = new Set<string>();
  const failures = new Map<string, string>();
  const waits: string[] = [];

  async function observe() {
    const earlier = JSON.parse(JSON.stringify([...remembered.values()]));
    const result = await (await open()).observe({ ...scope, remembered: earlier }, signal);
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
