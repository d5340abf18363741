import { milliseconds } from '../../model/duration.ts';
import type { Approvals } from '../../model/execution/approvals.ts';
import type { Observation } from '../../model/execution/observation.ts';
import type { Situation } from '../../model/execution/situation.ts';
import type { TeardownRequest } from '../../model/run.ts';
import type { ReconcileInput } from '../../workflows/activities.ts';
import { cancellationDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { loadApprovals } from '../runs/questions.ts';

/** What a teardown has done and been told so far. Every step reads it afresh from the archive. */
export interface TeardownState {
  request: TeardownRequest;
  journal: Journal;
  approvals: Approvals;
  cancelled: boolean;
}

export async function loadTeardown(
  context: ActivityContext,
  { request, approvals: statuses }: ReconcileInput<TeardownRequest>,
): Promise<TeardownState> {
  const [journal, approvals] = await Promise.all([
    Journal.open(context.archive, request.id),
    loadApprovals(context, request.id, statuses),
  ]);
  // The API writes this before it tells Temporal, and may not have lived to do that.
  const cancelled = !!(await context.archive.find(cancellationDoc(request.id)));
  return { request, journal, approvals, cancelled };
}

export function situationOf(
  { config }: ActivityContext,
  { journal: { ledger }, approvals }: TeardownState,
  { env, plan, stoppedByHolds }: Observation,
  clock = Date.now(),
): Situation {
  return {
    env,
    plan,
    ledger,
    approvals,
    stoppedByHolds,
    clock,
    giveUpMs: milliseconds(config.giveUpAfter),
  };
}
