import { isGrpcDeadlineError, type WorkflowExecutionDescription } from '@temporalio/client';
import { MissingDocument } from '../../activities/archive/damage.ts';
import { resultDoc } from '../../activities/archive/documents.ts';
import { hasEnded, OPEN_STATES, type RunState } from '../../model/run-state.ts';
import type { RunRequest, RunStatus } from '../../model/run.ts';
import { SEARCH_ATTRIBUTES, STATUS_QUERY } from '../../workflows/contract.ts';
import type { ApiContext } from './context.ts';
import { forget, remember } from './approval-index.ts';
import { executionOf, isOpen, query, whyGivenUp } from './workflow.ts';

export const NO_WORKER = 'No worker is answering. The run goes on once one is running.';

/** With `unanswered`, only the state is known: the approvals and the progress are not. */
export type Status = RunStatus & { unanswered?: true; damaged?: string[] };

const QUERY_ATTEMPTS = 3;
const FINISHING = { state: 'running', message: 'Finishing.', endedAt: undefined } as const;

/**
 * The archive knows an ended run, and its workflow an open one. Temporal's own record is asked only
 * when neither answers: it tells a run that has no worker from one that was terminated.
 */
export async function statusOf(context: ApiContext, request: RunRequest): Promise<Status> {
  const archive = context.archive.skippingDamaged();
  const archived = async () => {
    const status = (await archive.find(resultDoc(request.id)))?.status;
    if (status) await remember(context, status);
    return status;
  };
  const bare = (state: RunState, message: string): Status => {
    return { id: request.id, state, message, progress: [], approvals: [], refusals: [] };
  };

  for (let attempt = 1; ; attempt++) {
    const result = await archived();
    if (result) return result;

    let timedOut = false;
    const live = await query<RunStatus>(context, request, STATUS_QUERY).catch((error: unknown) => {
      timedOut = isGrpcDeadlineError(error);
    });
    if (live?.id === request.id) {
      // A run has ended once its result is stored: only then can its receipt and events be read.
      if (!hasEnded(live.state)) return remember(context, live).then(() => live);
      return (await archived()) ?? { ...live, ...FINISHING };
    }

    const execution = await executionOf(context, request);
    if (!execution || !isOpen(execution)) {
      const failed = {
        ...bare('failed', ''),
        ...withoutResult(request, execution, archive.damaged),
        temporalRunId: execution?.runId,
      };
      const cause = await whyGivenUp(context, execution);
      if (cause) failed.message = `${cause} ${failed.message}`;
      await forget(context, failed);
      // It may have ended well since the result was first read.
      return (await archived()) ?? { ...failed, endedAt: execution?.closeTime?.toISOString() };
    }
    // A query that fails quickly may only have met the workflow as it continued as new.
    if (timedOut || attempt === QUERY_ATTEMPTS) {
      const indexed = execution.typedSearchAttributes.get(SEARCH_ATTRIBUTES.state);
      const state = OPEN_STATES.find((open) => open === indexed) ?? 'running';
      return { ...bare(state, NO_WORKER), unanswered: true };
    }
  }
}

function withoutResult(
  { id }: RunRequest,
  execution: WorkflowExecutionDescription | undefined,
  damaged: string[],
): Pick<Status, 'message' | 'damaged'> {
  // A workflow completes only after its result is stored.
  const lost =
    damaged.length === 0 && execution?.status.name === 'COMPLETED'
      ? [new MissingDocument(resultDoc(id).key).message]
      : damaged;
  if (lost.length > 0)
    return { message: `${lost.join(' ')} How this run ended is not known.`, damaged: lost };
  const how = execution
    ? `Its workflow ended in Temporal as ${execution.status.name.toLowerCase()}`
    : 'Its workflow is no longer in Temporal';
  return { message: `${how}, with no result. Its work may be partly done.` };
}
