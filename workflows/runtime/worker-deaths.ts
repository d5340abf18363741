// Work that kills its worker would do so for ever, and take every other run's steps down with it.
import {
  ActivityFailure,
  ApplicationFailure,
  patched,
  sleep,
  TimeoutFailure,
} from '@temporalio/workflow';
import { waitMs } from '../../model/execution/poll-interval.ts';
import { WORKER_KEEPS_DYING } from '../contract.ts';

/** More than a hook gets, so that a hook's own question comes first. */
const MOST_DEATHS = 8;

/** For a retry policy, so that Temporal leaves a worker's death for the workflow to count. */
export const WORKER_DEATH = 'TemporalTimeout:Heartbeat';

/** The work was given up. */
export class WorkerKeepsDying extends ApplicationFailure {
  constructor({ activityType }: ActivityFailure) {
    super(
      `The worker crashed or stopped answering during the step ${activityType}, ${MOST_DEATHS} times in a row, so Unwind stopped trying. Check the workers' logs and their memory limit.`,
      WORKER_KEEPS_DYING,
      true,
    );
  }
}

/** An activity that is waiting for a worker has no time limit, so an outage is at most one death. */
export const isDeath = ({ cause }: ActivityFailure) => cause instanceof TimeoutFailure;

/** A history from before this limit may have gone on past it. */
export const areTooMany = (deaths: number) =>
  deaths >= MOST_DEATHS && patched('limit-worker-deaths');

/** Runs that shared the dead worker must not all try again together with the one that killed it. */
export const scattered = (ms: number) => Math.ceil(ms * (1 - Math.random()));

/** For an activity whose other failures Temporal retries. Its policy must list `WORKER_DEATH`. */
export async function outlivingWorkers<T>(activity: () => Promise<T>): Promise<T> {
  for (let deaths = 1, since: number | undefined; ; deaths++) {
    try {
      return await activity();
    } catch (error) {
      if (!(error instanceof ActivityFailure)) throw error;
      const died = error.cause instanceof TimeoutFailure && error.cause.timeoutType === 'HEARTBEAT';
      if (!died || !patched('limit-worker-deaths')) throw error;
      if (areTooMany(deaths)) throw new WorkerKeepsDying(error);
      const stalledMs = Date.now() - (since ??= Date.now());
      await sleep(scattered(waitMs({ cause: 'failed-step', stalledMs })), {
        summary: 'Its worker stopped answering',
      });
    }
  }
}
