import type { Dependencies } from '../activities/dependencies.ts';
import type { TemporalSettings } from '../model/config/temporal.ts';
import type { Logger } from './log.ts';

/** Makes Temporal's schedule for the nightly cleanup match the config. */
export async function syncSchedule(
  _settings: TemporalSettings,
  _dependencies: Dependencies,
  _log: Logger,
): Promise<void> {}
