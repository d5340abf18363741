import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import pLimit from 'p-limit';
import type { TeardownRequest } from '../../model/run.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { startOptions } from '../../workflows/start.ts';
import { requestDoc } from '../archive/documents.ts';
import type { Dependencies } from '../dependencies.ts';

const INDEX_LAG_MS = 10_000;
const TIMEOUT_MS = 15_000;

/** Starts teardowns one at a time, within `limits.runningTeardowns`. False for one that must wait. */
export function limitedStarter({ config, archive, temporal }: Dependencies, taskQueue: string) {
  const inTurn = pLimit(1);
  const query = `TaskQueue = '${taskQueue}' AND WorkflowType = '${WORKFLOW_TYPES.teardown}' AND ExecutionStatus = 'Running'`;
  // Temporal's index may not show these yet. Counting one twice only delays the next.
  let justStarted = 0;

  const start = async (request: TeardownRequest): Promise<boolean> => {
    // Another worker may have started it, and it may even have ended, while this call waited.
    if (await archive.store.get(requestDoc(request.id).key)) return true;
    const { count } = await temporal.workflow.count(query);
    if (count + justStarted >= config.limits.runningTeardowns) return false;
    try {
      await temporal.workflow.start(WORKFLOW_TYPES.teardown, startOptions(request, taskQueue));
    } catch (error) {
      if (error instanceof WorkflowExecutionAlreadyStartedError) return false;
      throw error;
    }
    justStarted++;
    setTimeout(() => justStarted--, INDEX_LAG_MS).unref();
    await archive.create(requestDoc(request.id), request);
    return true;
  };
  return (request: TeardownRequest) =>
    inTurn(() => temporal.withDeadline(Date.now() + TIMEOUT_MS, () => start(request)));
}
