import { ScheduleNotFoundError } from '@temporalio/client';
import { newestSweeps, type StoredSweep } from '../../activities/sweep/documents.ts';
import { scheduleIdOf } from '../../worker/schedule.ts';
import type { ApiContext } from '../runs/context.ts';
import { secondsSince, type Gauges } from './gauges.ts';

const PAGE = 5;
const MOST_EXAMINED = 100;

/** Temporal says when sweeps were due, so one alert rule fits any schedule and time zone. */
export async function readSweeps(context: ApiContext, gauges: Gauges): Promise<void> {
  const { temporal, settings } = context;
  const scheduleId = scheduleIdOf(settings);
  const handle = temporal.schedule.getHandle(scheduleId);
  const [last, schedule] = await Promise.all([
    lastCompleted(context),
    handle.describe().catch((error: unknown) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    }),
  ]);
  const lastAt = last ? Date.parse(last.requestedAt) : 0;
  if (last) gauges.set('unwind_sweep_last_completed_timestamp_seconds', lastAt / 1000);
  gauges.set('unwind_sweep_scheduled', schedule && !schedule.state.paused ? 1 : 0);
  if (!schedule) return;

  // Times before the schedule's last change were never due.
  const { createdAt, lastUpdatedAt = createdAt } = schedule.info;
  const { startTime: times } = await temporal.workflowService.listScheduleMatchingTimes({
    namespace: settings.namespace,
    scheduleId,
    startTime: timestamp(Math.max(lastAt, createdAt.getTime(), lastUpdatedAt.getTime())),
    endTime: timestamp(Date.now()),
  });
  const due = times[0] && Number(times[0].seconds) * 1000;
  gauges.set('unwind_sweep_overdue_seconds', secondsSince(due));
}

async function lastCompleted({ archive }: ApiContext): Promise<StoredSweep | undefined> {
  let after: string | undefined;
  for (let examined = 0; examined < MOST_EXAMINED; examined += PAGE) {
    const sweeps = await newestSweeps(archive, { after, limit: PAGE });
    const found = sweeps.find(({ state, dryRun }) => state === 'completed' && !dryRun);
    if (found || sweeps.length < PAGE) return found;
    after = sweeps.at(-1)?.id;
  }
  return undefined;
}

function timestamp(ms: number) {
  // The encoder takes a number for a Long.
  return { seconds: Math.floor(ms / 1000) as never, nanos: (ms % 1000) * 1e6 };
}
