import {
  ActivityCancellationType,
  proxyActivities,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../activities.ts';
import { asSummary } from './ui-text.ts';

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

/** A sweep does not end until its report is stored. */
export const reporting = proxyActivities<Activities>({
  ...alive,
  summary: 'Store and send the report',
  retry: { maximumInterval: '1m' },
});

/** A sweep's steps resume from the archive, so a worker's death costs nothing. */
export const sweeping = (summary: string) =>
  proxyActivities<Activities>({
    ...alive,
    summary,
    scheduleToCloseTimeout: '20h',
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    retry: { maximumInterval: '1m' },
  });

/** A receiver may be down for a weekend. */
export const sending = proxyActivities<Activities>({
  ...alive,
  scheduleToCloseTimeout: '3d',
  retry: { maximumInterval: '10m' },
});
