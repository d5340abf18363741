import pLimit from 'p-limit';
import { hasEnded } from '../../model/run-state.ts';
import { subjectOf } from '../../model/run-subject.ts';
import type { Principal } from '../principal.ts';
import type { PendingApprovals } from '../schemas.ts';
import { maySee, objection } from './access.ts';
import type { ApiContext } from './context.ts';
import { listedRequest } from './cache.ts';
import { CachedStatuses } from './cached-statuses.ts';
import { readableApprovals } from './view.ts';

/** The pending approvals that the principal may view, the oldest first. */
export async function pendingApprovals(
  context: ApiContext,
  principal: Principal,
): Promise<PendingApprovals> {
  const { config } = context;
  const statuses = new CachedStatuses(context);
  const pending: PendingApprovals = { items: [], unanswered: [] };

  await pLimit(50).map(await statuses.asking(), async (id) => {
    const request = await listedRequest(context, id);
    if (!request || !maySee(config, principal, request.spec)) return;
    const status = await statuses.statusOf(request);
    if (hasEnded(status.state)) return;
    if (status.unanswered) pending.unanswered.push(id);
    const run = { teardownId: id, ...subjectOf(request), requestedBy: request.requestedBy };
    const waiting = status.approvals.filter(({ state }) => state === 'pending');
    for (const approval of await readableApprovals(context, id, waiting)) {
      const cannotApprove = objection(config, principal, request, approval, 'approve')?.message;
      const cannotDeny = objection(config, principal, request, approval, 'deny')?.message;
      pending.items.push({ ...approval, ...run, cannotApprove, cannotDeny });
    }
  });
  pending.items.sort((a, b) => a.askedAt.localeCompare(b.askedAt) || a.id.localeCompare(b.id));
  return pending;
}
