// A workflow id serves an environment's runs in turn, and a run spans several Temporal runs. So
// calls go to the id's latest execution, and the answer is checked to be about the run in question.
import {
  ApplicationFailure,
  WorkflowFailedError,
  WorkflowNotFoundError,
  type WorkflowExecutionDescription,
  type WorkflowExecutionInfo,
} from '@temporalio/client';
import { requestDoc } from '../../activities/archive/documents.ts';
import { requestInMemo } from '../../activities/archive/requests.ts';
import { kindOfId } from '../../model/ids.ts';
import type { RunRequest } from '../../model/run.ts';
import { SEARCH_ATTRIBUTES, WORKER_KEEPS_DYING } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';

const QUERY_TIMEOUT_MS = 8000;

type Execution = Pick<WorkflowExecutionInfo, 'typedSearchAttributes' | 'memo' | 'status'>;

export function query<T>(
  context: ApiContext,
  request: RunRequest,
  name: string,
  ...args: unknown[]
) {
  const handle = context.temporal.workflow.getHandle(workflowIdOf(request));
  return within(context, QUERY_TIMEOUT_MS, () => handle.query<T, unknown[]>(name, ...args));
}

export async function latestExecution(
  context: ApiContext,
  workflowId: string,
): Promise<WorkflowExecutionDescription | undefined> {
  const handle = context.temporal.workflow.getHandle(workflowId);
  try {
    return await within(context, CALL_TIMEOUT_MS, () => handle.describe());
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** The run's own execution, unless Temporal has forgotten it or a later run has its workflow id. */
export async function executionOf(context: ApiContext, request: RunRequest) {
  const execution = await latestExecution(context, workflowIdOf(request));
  return execution && runIdOf(execution) === request.id ? execution : undefined;
}

/** Why a workflow failed, if it gave up by itself before it could store a result. */
export async function whyGivenUp(context: ApiContext, execution?: WorkflowExecutionDescription) {
  if (execution?.status.name !== 'FAILED') return undefined;
  const handle = context.temporal.workflow.getHandle(execution.workflowId, execution.runId);
  const cause = await within(context, CALL_TIMEOUT_MS, () => handle.result()).then(
    () => undefined,
    (error: unknown) => (error instanceof WorkflowFailedError ? error.cause : undefined),
  );
  const gaveUp = cause instanceof ApplicationFailure && cause.type === WORKER_KEEPS_DYING;
  return gaveUp ? cause.message : undefined;
}

export function isOpen({ status }: Execution): boolean {
  return ['RUNNING', 'CONTINUED_AS_NEW', 'PAUSED'].includes(status.name);
}

export function runIdOf(execution: Execution): string | undefined {
  const id =
    execution.typedSearchAttributes.get(SEARCH_ATTRIBUTES.id) ?? requestInMemo(execution)?.id;
  return id && kindOfId(id) ? id : undefined;
}

/** The starter may have died before it stored the request, so the memo's is stored in its place. */
export async function requestOf({ archive }: ApiContext, execution: Execution) {
  const id = runIdOf(execution);
  if (!id) return undefined;
  const readable = archive.skippingDamaged();
  const stored = await readable.find(requestDoc(id));
  const remembered = requestInMemo(execution);
  return stored ?? (remembered && readable.writeOnce(requestDoc(id), remembered));
}
