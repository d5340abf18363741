import pLimit from 'p-limit';
import { requestDoc } from '../../activities/archive/documents.ts';
import { hasEnded } from '../../model/run-state.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import type { PendingApprovals } from '../schemas.ts';
import { CALL_TIMEOUT_MS, within, type Context } from './context.ts';
import { ASKING, askingDoc, statusOf } from './status.ts';
import { approvalOf, subjectOf } from './view.ts';
import { runIdOf } from './workflow.ts';

/** Everything that waits for a person, the oldest first. */
export async function pendingApprovals(context: Context): Promise<PendingApprovals> {
  const { archive } = context;
  const [indexed, shown] = await Promise.all([indexedAsAsking(context), archive.names(ASKING)]);
  const pending: PendingApprovals = { items: [], unanswered: [] };

  await pLimit(50).map(new Set([...indexed, ...shown]), async (id) => {
    const request = await archive.find(requestDoc(id));
    if (!request) return;
    const status = await statusOf(context, request);
    if (hasEnded(status.state)) return archive.store.delete(askingDoc(id).key);
    if (status.unanswered) pending.unanswered.push(id);
    const run = { teardownId: id, ...subjectOf(request), requestedBy: request.requestedBy };
    for (const approval of status.approvals.filter(({ state }) => state === 'pending')) {
      pending.items.push({ ...(await approvalOf(context, id, approval)), ...run });
    }
  });
  pending.items.sort((a, b) => a.askedAt.localeCompare(b.askedAt) || a.id.localeCompare(b.id));
  return pending;
}

function indexedAsAsking(context: Context): Promise<string[]> {
  const query = `ExecutionStatus = 'Running' AND ${SEARCH_ATTRIBUTES.pendingApprovals.name} > 0`;
  return within(context, CALL_TIMEOUT_MS, async () => {
    const executions = await Array.fromAsync(context.temporal.workflow.list({ query }));
    return executions.flatMap((execution) => runIdOf(execution) ?? []);
  });
}
