import { Refused } from '../../model/errors.ts';
import type { Approvals } from '../../model/execution/approvals.ts';
import type { TeardownRequest } from '../../model/run.ts';
import type { ExpiryCandidate } from '../../model/sweep/candidate.ts';
import { describeTarget, whyNotExpired } from '../../model/sweep/evaluate.ts';
import type { ActivityContext } from '../dependencies.ts';
import { withPullRequest } from '../pull-requests/states.ts';
import type { Journal } from '../runs/journal.ts';
import type { PlannedUids } from './documents.ts';
import { readCandidate } from '../sweep/expiry-candidates.ts';

/**
 * Refuses a sweep's teardown that has deleted nothing yet, unless a fresh read shows that the very
 * environment that the sweep saw is still expired. Once begun, a teardown is seen through,
 * unless its pull request was reopened while it waited for a person.
 */
export async function requireStillExpired(
  context: ActivityContext,
  { expired, spec }: TeardownRequest,
  { ledger }: Journal,
  plannedUids: PlannedUids,
  approvals?: Approvals,
): Promise<void> {
  if (!expired) return;
  const target = {
    kind: spec.deleteCluster ? 'cluster' : 'namespace',
    cluster: spec.cluster,
    name: spec.name,
  } as const;
  const read = async () => {
    const candidate = await readCandidate(context, target);
    return candidate && withPullRequest(context, candidate);
  };
  const whyNot = (environment: ExpiryCandidate) =>
    whyNotExpired(expired.identity, environment, context.config, expired.pullRequest);

  if (ledger.applied().some(({ act }) => act.type === 'delete' || act.type === 'force')) {
    if (!expired.pullRequest || !approvals?.all.length) return;
    const environment = await read();
    // A namespace that is Terminating cannot be kept, and would only block the next deployment.
    const reopened =
      environment?.pullRequest?.state === 'open' &&
      !environment.deleting &&
      environment.identity === expired.identity;
    const reason = reopened && whyNot(environment);
    if (reason) throw new Refused(reason);
    return;
  }

  const plannedIdentity = spec.deleteCluster
    ? plannedUids.managed?.identity
    : plannedUids.scope.namespaces[0]?.uid;
  if (plannedIdentity === undefined)
    throw new Refused(`${describeTarget(target)} is already gone.`);
  if (plannedIdentity !== expired.identity)
    throw new Refused(`${describeTarget(target)} was replaced by another of the same name.`);
  const environment = await read();
  // If it has gone since planning, what it left in the cloud is still this teardown's.
  const reason = environment && whyNot(environment);
  if (reason) throw new Refused(reason);
}
