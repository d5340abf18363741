import pLimit from 'p-limit';
import { toProblem } from '../errors.ts';
import type { Principal } from '../principal.ts';
import type { Decisions, DecisionsBody } from '../schemas.ts';
import { findVisible } from './access.ts';
import type { ApiContext } from './context.ts';
import { decide } from './decide.ts';

const RUNS_AT_ONCE = 16;

/** Decides exactly the listed approvals, each on its own, and answers in their order. */
export async function decideMany(
  context: ApiContext,
  principal: Principal,
  { approvals, ...answer }: DecisionsBody,
  onFault: (error: unknown) => void,
): Promise<Decisions> {
  const items: Decisions['items'] = [];
  const byRun = Map.groupBy(approvals.entries(), ([, { teardownId }]) => teardownId);
  await pLimit(RUNS_AT_ONCE).map(byRun.values(), async (ofRun) => {
    // In turn, since Temporal allows a workflow only 10 updates in flight.
    for (const [index, named] of ofRun) {
      try {
        const request = await findVisible(context, principal, named.teardownId, 'teardown', 'hold');
        const { state } = await decide(context, principal, request, named.id, answer);
        items[index] = { ...named, status: 200, state };
      } catch (error) {
        const { status, message: detail, extensions } = toProblem(error);
        if (status >= 500) onFault(error);
        items[index] = { ...named, status, detail, outcome: extensions.outcome };
      }
    }
  });
  return { items };
}
