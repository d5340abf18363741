import {
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleHandle,
} from '@temporalio/client';
import type { Dependencies } from '../activities/dependencies.ts';
import type { JanitorSettings } from '../model/config/janitor.ts';
import type { TemporalSettings } from '../model/config/temporal.ts';
import { BadInput } from '../model/errors.ts';
import { WORKFLOW_TYPES } from '../workflows/contract.ts';
import type { Logger } from './log.ts';

const INVALID_ARGUMENT = 3;

/** Installations that share a Temporal namespace differ in their task queues. */
export function scheduleIdOf({ taskQueue }: Pick<TemporalSettings, 'taskQueue'>): string {
  return taskQueue === 'unwind' ? 'unwind-janitor' : `unwind-janitor-${taskQueue}`;
}

/** Makes Temporal's schedule for the nightly cleanup match the config. */
export async function syncSchedule(
  settings: TemporalSettings,
  { config: { janitor }, temporal }: Pick<Dependencies, 'config' | 'temporal'>,
  log: Pick<Logger, 'info' | 'warn'>,
): Promise<void> {
  const scheduleId = scheduleIdOf(settings);
  const handle = temporal.schedule.getHandle(scheduleId);
  if (!janitor) return remove(handle, log);

  const wanted = scheduleFor(janitor, settings);
  try {
    await temporal.schedule.create({ scheduleId, ...wanted }).catch(async (error: unknown) => {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      // An update makes Temporal forget the times that it has yet to catch up on.
      const { action } = await handle.describe();
      if (action.memo?.timing === wanted.action.memo.timing) return;
      await handle.update(({ state }) => ({ ...wanted, state }));
    });
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    const invalid = isGrpcServiceError(cause) && cause.code === INVALID_ARGUMENT;
    if (!invalid && !(error instanceof TypeError)) throw error;
    const why = isGrpcServiceError(cause) ? cause.details : (error as Error).message;
    throw new BadInput(`janitor.schedule or janitor.timezone: Temporal refuses it: ${why}`);
  }
  const { schedule, timezone } = janitor;
  log.info({ scheduleId, schedule, timezone }, 'Sweeps are scheduled');
}

function scheduleFor({ schedule, timezone }: JanitorSettings, settings: TemporalSettings) {
  return {
    spec: { cronExpressions: [schedule], timezone },
    // Of the times missed during an outage, the first starts a sweep and the rest overlap with it.
    policies: { overlap: 'SKIP', catchupWindow: '7d' } as const,
    action: {
      type: 'startWorkflow' as const,
      workflowType: WORKFLOW_TYPES.sweep,
      workflowId: `sweep/${scheduleIdOf(settings)}`,
      taskQueue: settings.taskQueue,
      memo: { timing: `${schedule} ${timezone}` },
    },
  };
}

async function remove(handle: ScheduleHandle, log: Pick<Logger, 'info' | 'warn'>): Promise<void> {
  try {
    await handle.delete();
    log.info({ scheduleId: handle.scheduleId }, 'The schedule was removed, as janitor is not set');
  } catch (err) {
    // A schedule that stays behind is harmless: with no janitor settings, its sweeps fail.
    if (!(err instanceof ScheduleNotFoundError)) log.warn({ err }, 'No schedule could be removed');
  }
}
