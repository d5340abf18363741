import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, TimeoutFailure, WorkflowFailedError } from '@temporalio/client';
import { PLAN_ERRORS } from '../../workflows/contract.ts';
import { outcomeUnknown, Problem } from '../problem.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';
import { latestExecution } from './workflow.ts';

const TIMEOUT_MS = 10 * 60_000;
const PICK_UP_MS = 20_000;
/** A workflow's start, and its first task being scheduled. */
const UNTOUCHED_HISTORY = 2;

export interface WorkerRequest {
  type: string;
  id: string;
  request: unknown;
  /** For Temporal's UI, which reads it as Markdown. */
  summary: string;
  /** For a request that changes something: what to say when it may have. */
  ifUnknown?: string;
}

/** Runs a short workflow for a caller who is waiting, since only workers hold credentials. */
export async function askWorker<T = void>(
  context: ApiContext,
  workerRequest: WorkerRequest,
  timeoutMs = TIMEOUT_MS,
): Promise<T> {
  try {
    return await runWorkflow<T>(context, workerRequest, timeoutMs);
  } catch (error) {
    const { ifUnknown } = workerRequest;
    const problem = problemOf(error);
    const changedNothing =
      error instanceof Problem || (problem instanceof Problem && problem.status < 500);
    if (!ifUnknown || changedNothing) throw problem;
    if (!(problem instanceof Problem))
      throw outcomeUnknown(`Temporal did not answer. ${ifUnknown}`);
    throw outcomeUnknown(
      `${problem.message.replace(/\.?$/, '.')} ${ifUnknown}`,
      undefined,
      problem.status,
    );
  }
}

async function runWorkflow<T>(
  context: ApiContext,
  { type, id, request, summary }: WorkerRequest,
  timeoutMs: number,
): Promise<T> {
  const handle = await within(context, CALL_TIMEOUT_MS, () =>
    context.temporal.workflow.start<(request: unknown) => Promise<T>>(type, {
      workflowId: `${type}/${id}`,
      taskQueue: context.settings.taskQueue,
      args: [request],
      staticSummary: summary,
      workflowExecutionTimeout: timeoutMs,
    }),
  );
  const done = new AbortController();
  const result = context.temporal.withAbortSignal(done.signal, () => handle.result() as Promise<T>);
  const watchForWorker = async () => {
    await sleep(PICK_UP_MS, undefined, { signal: done.signal });
    const execution = await latestExecution(context, handle.workflowId);
    if (execution && execution.historyLength > UNTOUCHED_HISTORY) return result;
    // The caller is told that nothing happened, so nothing may happen later.
    await within(context, CALL_TIMEOUT_MS, () => handle.terminate('No worker answered'));
    throw new Problem(503, 'No worker is answering, so nothing was done.');
  };
  try {
    return await Promise.race([result, watchForWorker()]);
  } finally {
    done.abort();
  }
}

function problemOf(error: unknown): unknown {
  if (!(error instanceof WorkflowFailedError)) return error;
  if (error.cause instanceof TimeoutFailure)
    return new Problem(504, 'No cluster or account answered in time.');
  let cause = error.cause;
  while (cause && !(cause instanceof ApplicationFailure)) cause = cause.cause as Error | undefined;
  if (!(cause instanceof ApplicationFailure))
    return new Problem(503, `The request's workflow was stopped in Temporal: ${error.message}`);
  return new Problem(cause.type === PLAN_ERRORS.badInput ? 422 : 503, cause.message);
}
