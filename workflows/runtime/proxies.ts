import {
  ActivityCancellationType,
  proxyActivities,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../activities.ts';
import { asSummary } from './ui-text.ts';
import { outlivingWorkers, WORKER_DEATH } from './worker-deaths.ts';

/** A killed worker's work is taken up after the heartbeat time-out. */
const alive = { startToCloseTimeout: '2h', heartbeatTimeout: '15s' } as const;

/** The run retries these itself: see retries.ts. */
function once(
  summary: string,
  cancellationType?: ActivityCancellationType,
  timeouts: ActivityOptions = alive,
): Activities {
  return proxyActivities<Activities>({
    ...timeouts,
    summary: asSummary(summary),
    cancellationType,
    retry: { maximumAttempts: 1 },
  });
}

/** A cancelled step is waited for, so that the receipt covers its last writes. */
export const step = (summary: string) =>
  once(summary, ActivityCancellationType.WAIT_CANCELLATION_COMPLETED);

/** A hook has a timeout of its own, of up to a day. */
export const hookStep = (summary: string) =>
  once(summary, ActivityCancellationType.WAIT_CANCELLATION_COMPLETED, {
    ...alive,
    startToCloseTimeout: '25h',
  });

export const watching = (summary: string) => once(summary, ActivityCancellationType.TRY_CANCEL);

/** A run does not end until these are done. */
export const closing = (summary: string) => once(summary);

/** Someone is waiting for the answer. */
export const prompt = proxyActivities<Activities>({
  ...alive,
  scheduleToCloseTimeout: '3m',
  retry: { maximumAttempts: 3, initialInterval: '300ms' },
});

/** Temporal retries these activities' errors, and the workflow retries, and counts, their workers' deaths. */
function retried(maximumInterval: '1m' | '10m', options: ActivityOptions): Activities {
  const retry = { maximumInterval, nonRetryableErrorTypes: [WORKER_DEATH] };
  const activities = proxyActivities({ ...alive, ...options, retry });
  return new Proxy({} as Activities, {
    get:
      (_, name: string) =>
      (...args: unknown[]) =>
        outlivingWorkers(async (): Promise<unknown> => activities[name]?.(...args)),
  });
}

/** A sweep does not end until its report is stored. */
export const reporting = retried('1m', { summary: 'Store and send the report' });

/** A sweep's steps resume from the archive, so a worker's death costs nothing. */
export const sweeping = (summary: string) =>
  retried('1m', {
    summary,
    scheduleToCloseTimeout: '20h',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  });

/** A receiver may be down for a weekend. */
export const sending = retried('10m', { scheduleToCloseTimeout: '3d' });
