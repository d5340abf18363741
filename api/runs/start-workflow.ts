// A request that is answered with an error has started nothing, or says that it may have.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import {
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { NamespaceNotFoundError } from '@temporalio/common';
import type { Doc } from '../../activities/archive/archive.ts';
import { kindOfId } from '../../model/ids.ts';
import { outcomeUnknown, Problem } from '../problem.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';
import { runIdOf } from './workflow.ts';

const CONFIRM_TIMEOUT_MS = 5000;

/** gRPC's INVALID_ARGUMENT, NOT_FOUND, PERMISSION_DENIED, FAILED_PRECONDITION and UNAUTHENTICATED. */
const REJECTIONS = [3, 5, 7, 9, 16];

/**
 * Tries a write beside the document. The document itself is written after the start, or a request
 * that only joins a running teardown would be listed as another.
 */
export async function requireWritable<T>({ archive }: ApiContext, { key }: Doc<T>): Promise<void> {
  const probe = `${posix.dirname(key)}/.${randomUUID()}`;
  try {
    await archive.store.put(probe, Buffer.from('{}'));
  } catch (cause) {
    const detail =
      "The archive cannot be written, so nothing was started. The server's log has the cause.";
    throw Object.assign(new Problem(503, detail), { cause });
  }
  await archive.store.delete(probe).catch(() => {});
}

/** False when the workflow id is taken. `id` is the run's or the sweep's. */
export async function startWorkflow(
  context: ApiContext,
  type: string,
  id: string,
  options: WorkflowStartOptions,
): Promise<boolean> {
  const { workflow } = context.temporal;
  try {
    await within(context, CALL_TIMEOUT_MS, () => workflow.start(type, options));
    return true;
  } catch (cause) {
    if (cause instanceof WorkflowExecutionAlreadyStartedError) return false;
    if (wasRejected(cause)) throw cause;
    // Temporal may have accepted it, and only the reply been lost.
    const describe = () => workflow.getHandle(options.workflowId).describe();
    const execution = await within(context, CONFIRM_TIMEOUT_MS, describe).catch(() => undefined);
    // A sweep's workflow id is its own, while the runs of one environment share theirs.
    if (execution && (runIdOf(execution) ?? id) === id) return true;
    const kind = kindOfId(id);
    const detail = `Temporal did not confirm the start of the ${kind} ${id}, so it may or may not be running. Once Temporal answers, GET /v1/${kind}s/${id} finds it if it started.`;
    throw Object.assign(outcomeUnknown(detail, id), { cause });
  }
}

function wasRejected(error: unknown): boolean {
  if (error instanceof NamespaceNotFoundError) return true;
  const { cause } = error as Error;
  return isGrpcServiceError(cause) && REJECTIONS.includes(cause.code);
}
