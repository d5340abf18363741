import { WorkflowNotFoundError } from '@temporalio/client';
import { cancellationDoc, resultDoc } from '../../activities/archive/documents.ts';
import type { RunRequest } from '../../model/run.ts';
import { outcomeUnknown, Problem } from '../problem.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';
import { statusOf } from './status.ts';
import { executionOf, isOpen } from './workflow.ts';

/** Cancels a teardown or releases a hold. Asking twice is fine; a run that ended otherwise is 409. */
export async function cancelRun(
  context: ApiContext,
  request: RunRequest,
  by: string,
): Promise<void> {
  const { temporal } = context;
  const archive = context.archive.skippingDamaged();
  const { id, kind } = request;
  const ended = await archive.find(resultDoc(id));
  const execution = ended ? undefined : await executionOf(context, request);
  if (!execution || !isOpen(execution)) {
    if (await archive.find(cancellationDoc(id))) return;
    const { state } = await statusOf(context, request);
    throw new Problem(409, `The ${kind} ${id} has already ended as ${state}.`);
  }

  await archive.create(cancellationDoc(id), { by, at: new Date().toISOString() });
  // Names the chain of executions: it follows continue-as-new, and cannot reach a later run.
  const firstExecutionRunId = execution.raw.workflowExecutionInfo?.firstRunId || execution.runId;
  const handle = temporal.workflow.getHandle(execution.workflowId, undefined, {
    firstExecutionRunId,
  });
  try {
    await within(context, CALL_TIMEOUT_MS, () => handle.cancel());
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return;
    const detail = `The request to stop ${id} is recorded, and takes effect before its next change. Temporal did not confirm it, so ask again to stop it at once.`;
    throw outcomeUnknown(detail, id);
  }
}
