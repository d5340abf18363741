import { Refused } from '../../model/errors.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { whySpared } from '../../model/sweep/evaluate.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { Journal } from '../runs/journal.ts';
import type { PlannedUids } from './documents.ts';
import { sight } from '../sweep/expiry-candidates.ts';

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
  const kind = spec.deleteCluster ? 'cluster' : 'namespace';
  const pinned = spec.deleteCluster
    ? plannedUids.managed?.identity
    : plannedUids.scope.namespaces[0]?.uid;
  if (pinned === undefined) throw new Refused('It is already gone.');
  if (pinned !== expired.identity)
    throw new Refused('It was replaced by another of the same name.');
  const sighting = await sight(context, { kind, cluster: spec.cluster, name: spec.name });
  // If it has gone since planning, what it left in the cloud is still this teardown's.
  const reason = sighting && whySpared(expired.identity, sighting, context.config);
  if (reason) throw new Refused(reason);
}
