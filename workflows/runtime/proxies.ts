import { ActivityCancellationType, proxyActivities } from '@temporalio/workflow';
import type { Activities } from '../activities.ts';

/** A killed worker's work is taken up after the heartbeat time-out. */
const alive = { startToCloseTimeout: '2h', heartbeatTimeout: '15s' } as const;

/**
 * The run's own loop does the retrying, so that each failure is shown as what it is waiting for.
 * A cancelled pass is waited for, so that the receipt covers its last writes.
 */
export function passes(summary: string): Activities {
  const cancellationType = ActivityCancellationType.WAIT_CANCELLATION_COMPLETED;
  return proxyActivities<Activities>({
    ...alive,
    summary,
    cancellationType,
    retry: { maximumAttempts: 1 },
  });
}

export function waits(summary: string): Activities {
  const cancellationType = ActivityCancellationType.TRY_CANCEL;
  return proxyActivities<Activities>({
    ...alive,
    summary,
    cancellationType,
    retry: { maximumAttempts: 1 },
  });
}

/** Someone is waiting for the answer. */
export const prompt = proxyActivities<Activities>({
  ...alive,
  scheduleToCloseTimeout: '3m',
  retry: { maximumAttempts: 3, initialInterval: '300ms' },
});

/** A run does not end until these are done. It does the retrying itself, as for `passes`. */
export const closing = proxyActivities<Activities>({ ...alive, retry: { maximumAttempts: 1 } });

/** A sweep does not end until its report is stored. */
export const reporting = proxyActivities<Activities>({
  ...alive,
  retry: { maximumInterval: '1m' },
});

/** A sweep's steps resume from the archive, so a worker's death costs nothing. */
export const sweeping = proxyActivities<Activities>({
  ...alive,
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
