import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import type { SweepProgress } from '../../workflows/activities.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { startOptions } from '../../workflows/start.ts';
import type { ActivityContext } from '../dependencies.ts';
import { waitForFreeSlots } from './slots.ts';

/** Finishes a sweep that 0.1.0 began, whose workflow starts no children. A repeat resumes. */
export async function tearDownExpired(
  context: ActivityContext,
  sweepId: string,
  taskQueue: string,
): Promise<void> {
  let progress: SweepProgress = { position: 0, teardowns: [] };
  do {
    progress = await waitForFreeSlots(context, sweepId, progress);
    for (const teardown of progress.teardowns.filter(({ state }) => state === 'to-start')) {
      try {
        const options = startOptions(teardown.request, taskQueue);
        await context.temporal.workflow.start(WORKFLOW_TYPES.teardown, options);
        teardown.state = 'started';
      } catch (error) {
        if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
        teardown.state = 'id-taken';
      }
    }
  } while (progress.teardowns.length > 0);
}
