import { Refused } from '../../model/errors.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { describeTarget, whyNotExpired } from '../../model/sweep/evaluate.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { Journal } from '../runs/journal.ts';
import type { PlannedUids } from './documents.ts';
import { readCandidate } from '../sweep/expiry-candidates.ts';

/**
 * Refuses a sweep's teardown that has deleted nothing yet, unless a fresh read shows that the very
 * environment that the sweep saw is still expired. Once begun, a teardown is seen through.
 */
export async function requireStillExpired(
  context: ActivityContext,
  { expired, spec }: TeardownRequest,
  { ledger }: Journal,
  plannedUids: PlannedUids,
): Promise<void> {
  if (!expired || ledger.applied().some(({ act }) => act.type !== 'edit')) return;
  const target = {
    kind: spec.deleteCluster ? 'cluster' : 'namespace',
    cluster: spec.cluster,
    name: spec.name,
  } as const;
  const plannedIdentity = spec.deleteCluster
    ? plannedUids.managed?.identity
    : plannedUids.scope.namespaces[0]?.uid;
  if (plannedIdentity === undefined)
    throw new Refused(`${describeTarget(target)} is already gone.`);
  if (plannedIdentity !== expired.identity)
    throw new Refused(`${describeTarget(target)} was replaced by another of the same name.`);
  const environment = await readCandidate(context, target);
  // If it has gone since planning, what it left in the cloud is still this teardown's.
  const reason = environment && whyNotExpired(expired.identity, environment, context.config);
  if (reason) throw new Refused(reason);
}
