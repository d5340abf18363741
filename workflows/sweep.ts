import {
  ActivityFailure,
  CancellationScope,
  isCancellation,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import { makeId } from '../model/ids.ts';
import type { SweepRequest } from '../model/sweep/sweep.ts';
import { announce } from './notify.ts';
import { reporting, sweeping } from './runtime/proxies.ts';

/**
 * Finds what has expired, tears it down a few at a time, and reports. The lists are in the archive,
 * so the history is the same size for any number of environments.
 */
export async function sweep(request: SweepRequest = scheduled()): Promise<string> {
  const { workflowId, taskQueue } = workflowInfo();
  let failure: string | undefined;
  try {
    await announce(await sweeping.findExpired(request, workflowId));
    await sweeping.tearDownExpired(request.id, taskQueue);
  } catch (error) {
    if (isCancellation(error)) failure = 'It was cancelled in Temporal.';
    else if (error instanceof ActivityFailure) failure = error.cause?.message ?? error.message;
    else throw error;
  }
  await CancellationScope.nonCancellable(async () =>
    announce(await reporting.endSweep(request, workflowId, failure)),
  );
  return request.id;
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
