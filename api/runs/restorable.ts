import { snapshotIndexDoc } from '../../activities/archive/documents.ts';
import { settingsFor } from '../../model/policy.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { subjectOf } from '../../model/run-subject.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { requireScope } from '../scope.ts';
import { scopeOf, scopeOfQuestion } from './access.ts';
import type { ApiContext } from './context.ts';
import { listRuns } from './list.ts';
import { viewOf } from './view.ts';

/** The teardown's snapshot. Throws unless the principal may restore it now. */
export async function requireRestorable(
  context: ApiContext,
  principal: Principal,
  teardown: TeardownRequest,
) {
  const { id: teardownId, spec } = teardown;
  requireScope(principal, 'approver', scopeOf(context.config, spec));
  const { state, approvals, damaged } = await viewOf(context, teardown);
  // A damaged result or question could hide an approval that reached anywhere in the cluster.
  if (damaged) {
    const { cluster } = scopeOf(context.config, spec);
    requireScope(principal, 'approver', { cluster });
  }
  // What was removed by approval may lie outside the environment, and would come back too.
  for (const approval of approvals.filter((one) => one.state === 'approved')) {
    requireScope(principal, 'approver', scopeOfQuestion(context.config, teardown, approval));
  }
  if (!hasEnded(state)) {
    throw new Problem(409, `${teardownId} is still ${state}. Cancel it, or let it end.`);
  }
  const snapshot = await context.archive.find(snapshotIndexDoc(teardownId));
  if (!snapshot) {
    const other = await otherWithSnapshot(context, principal, teardown);
    const pointer = other ? ` The teardown ${other} of ${spec.name} has one: restore that.` : '';
    throw new Problem(
      409,
      `${teardownId} has no snapshot: it deleted nothing, or its snapshot has expired.${pointer}`,
    );
  }
  if (Date.parse(snapshot.expiresAt) <= Date.now()) {
    throw new Problem(409, `The snapshot of ${teardownId} expired at ${snapshot.expiresAt}.`);
  }
  // Throws if the config no longer has, or allows, the cluster.
  settingsFor(context.config, spec.cluster);
  return snapshot;
}

/** The newest teardown of the same environment that can still be restored. */
async function otherWithSnapshot(
  context: ApiContext,
  principal: Principal,
  teardown: TeardownRequest,
): Promise<string | undefined> {
  const query = { ...subjectOf(teardown), limit: 20 };
  for (const { id } of (await listRuns(context, principal, 'teardown', query)).items) {
    const snapshot = await context.archive.skippingDamaged().find(snapshotIndexDoc(id));
    if (snapshot && Date.parse(snapshot.expiresAt) > Date.now()) return id;
  }
  return undefined;
}
