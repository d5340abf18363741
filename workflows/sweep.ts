import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  ActivityFailure,
  CancellationScope,
  CancelledFailure,
  ChildWorkflowCancellationType,
  continueAsNew,
  isCancellation,
  ParentClosePolicy,
  patched,
  startChild,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { makeId } from '../model/ids.ts';
import type { SweepRequest } from '../model/sweep/sweep.ts';
import { count } from '../model/text.ts';
import type { SweepProgress, SweptTeardown } from './activities.ts';
import { WORKFLOW_TYPES } from './contract.ts';
import { announce } from './notify.ts';
import { isHistoryLong } from './runtime/history.ts';
import { reporting, sweeping } from './runtime/proxies.ts';
import { WorkerKeepsDying } from './runtime/worker-deaths.ts';
import { startOptions } from './start.ts';

/**
 * Finds what has expired, starts a child teardown for each, a few at a time, and reports. The lists
 * are in the archive, and a long sweep continues as new, so no history grows with their length.
 */
export async function sweep(
  request: SweepRequest = scheduled(),
  carried?: SweepProgress,
): Promise<string> {
  const { workflowId, taskQueue } = workflowInfo();
  const progress = carried ?? { position: 0, teardowns: [] };
  // False for an execution that a 0.1.0 worker began. That starts its teardowns from one activity.
  const startsChildren = patched('child-teardowns');
  let failure: string | undefined;
  try {
    if (!carried || !startsChildren)
      await announce(await sweeping('Find expired environments').findExpired(request, workflowId));
    if (startsChildren) await tearDownAll(request, progress);
    else await sweeping('Tear down what has expired').tearDownExpired(request.id, taskQueue);
  } catch (error) {
    if (isCancellation(error)) failure = 'It was cancelled in Temporal.';
    else if (error instanceof ActivityFailure) failure = error.cause?.message ?? error.message;
    else if (error instanceof WorkerKeepsDying) failure = error.message;
    else throw error;
  }
  await CancellationScope.nonCancellable(async () =>
    announce(await reporting.endSweep(request, workflowId, failure, progress.teardowns)),
  );
  return request.id;
}

/** Keeps `progress` up to date, so that even a sweep that is cancelled reports all that it started. */
async function tearDownAll(request: SweepRequest, progress: SweepProgress): Promise<void> {
  do {
    stopIfCancelled();
    if (isHistoryLong()) await continueAsNew<typeof sweep>(request, progress);
    const { length } = progress.teardowns;
    const summary =
      length > 0
        ? `Follow ${count(length, 'running teardown')} until a slot is free`
        : 'Choose the first environments to tear down';
    // An activity waits, and not the children's results: those do not come for a child that waits
    // for approval, and are lost when the sweep continues as new.
    Object.assign(progress, await sweeping(summary).waitForFreeSlots(request.id, progress));
    stopIfCancelled();
    progress.teardowns = await CancellationScope.nonCancellable(() =>
      Promise.all(progress.teardowns.map(startIfNew)),
    );
  } while (progress.teardowns.length > 0);
}

/** An activity can finish before it hears of a cancellation, and continuing as new forgets one. */
function stopIfCancelled(): void {
  if (CancellationScope.current().consideredCancelled) throw new CancelledFailure('Cancelled');
}

/** The child outlives the sweep, however that ends. */
async function startIfNew(teardown: SweptTeardown): Promise<SweptTeardown> {
  if (teardown.state !== 'to-start') return teardown;
  try {
    await startChild(WORKFLOW_TYPES.teardown, {
      ...startOptions(teardown.request, workflowInfo().taskQueue),
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: ChildWorkflowCancellationType.ABANDON,
    });
    return { ...teardown, state: 'started' };
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    return { ...teardown, state: 'id-taken' };
  }
}

function scheduled(): SweepRequest {
  return {
    id: makeId('sweep', Date.now(), uuid4()),
    trigger: 'schedule',
    dryRun: false,
    requestedBy: 'janitor',
    requestedAt: new Date().toISOString(),
  };
}
