// A run does its own retrying, so that each failure is shown as what the run is waiting for.
import { ActivityFailure, ApplicationFailure, sleep } from '@temporalio/workflow';
import { waitMs } from '../../model/execution/poll-interval.ts';
import { shorten } from '../../model/text.ts';
import type { ReconcileResult, RetryDetails } from '../activities.ts';
import { asSummary } from './ui-text.ts';
import type { RunRecord } from './status.ts';
import { areTooMany, isDeath, scattered, WorkerKeepsDying } from './worker-deaths.ts';

/** A failed step is shown, and tried again ever more slowly, until `giveUpAfter` has passed. */
export function resultOfFailure(error: ActivityFailure, record: RunRecord): ReconcileResult {
  const failure = error.cause instanceof ApplicationFailure ? error.cause : undefined;
  const stalledMs = Date.now() - (record.carried.troubleSince ??= Date.now());
  const { giveUpMs = Infinity } = (failure?.details?.[0] ?? {}) as Partial<RetryDetails>;
  const deaths = (record.carried.deaths = isDeath(error) ? (record.carried.deaths ?? 0) + 1 : 0);
  if (areTooMany(deaths)) return { message: new WorkerKeepsDying(error).message, ending: 'failed' };
  const message = explain(error);
  const { state } = record.status;
  const someoneIsDeciding = record.pending.length > 0 || state === 'held';
  if (failure?.nonRetryable || (stalledMs > giveUpMs && !someoneIsDeciding))
    return { message, ending: 'failed' };
  const cause = state === 'awaiting-approval' ? 'failed-step-during-approval' : 'failed-step';
  const ms = waitMs({ cause, stalledMs });
  return {
    state: someoneIsDeciding ? (state as ReconcileResult['state']) : 'running',
    message: `Waiting to try again: ${message}`,
    notes: [{ type: 'problem', message }],
    wait: { ms: deaths > 0 ? scattered(ms) : ms },
  };
}

/**
 * Nothing else would undo a run's changes or write its result, so no error ends the trying. Only
 * workers that keep dying do. `activity` is told how many have died in a row.
 */
export async function retryClosing<T>(
  record: RunRecord,
  activity: (deaths: number) => Promise<T>,
): Promise<T | WorkerKeepsDying> {
  const since = Date.now();
  for (let deaths = 0; ;) {
    try {
      return await activity(deaths);
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      deaths = isDeath(error) ? deaths + 1 : 0;
      if (areTooMany(deaths)) return new WorkerKeepsDying(error);
      const message = explain(error);
      record.note({ type: 'problem', message });
      record.show('running', `Waiting to try finishing again: ${message}`);
      const ms = waitMs({ cause: 'failed-finish', stalledMs: Date.now() - since });
      await sleep(deaths > 0 ? scattered(ms) : ms, { summary: asSummary(record.status.message) });
    }
  }
}

function explain({ cause, activityType }: ActivityFailure): string {
  if (!(cause instanceof ApplicationFailure)) return 'Its worker stopped answering.';
  // The SDK's own message lists every activity that the worker has.
  if (cause.type === 'NotFoundError')
    return `A worker of an older release took the step ${activityType}, and cannot run it. Upgrade every worker.`;
  return shorten(cause.message, 1000);
}
