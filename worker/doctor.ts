import type { Connection } from '@temporalio/client';
import { Examination } from '../activities/doctor/examination.ts';
import type { Config } from '../model/config/config.ts';
import type { TemporalSettings } from '../model/config/temporal.ts';
import { ok, warning, type Check } from '../model/doctor.ts';
import { count, listOf } from '../model/text.ts';
import { SEARCH_ATTRIBUTES } from '../workflows/contract.ts';
import { findProgram } from './embedded/program.ts';
import {
  countWorkers,
  hasSearchAttribute,
  reachTemporal,
  searchAttributeCommand,
} from './temporal.ts';

/** Starts nothing and registers nothing. */
export async function examineTemporal({ temporal, embeddedTemporal }: Config): Promise<Check[]> {
  const exam = new Examination('temporal');
  if (temporal) {
    await examineServer(exam, temporal);
  } else {
    const fix = "Install Temporal's CLI, or set embeddedTemporal.program to its path.";
    await exam.check('embedded', fix, async () => {
      const program = await findProgram({
        configured: embeddedTemporal?.program,
        download: async () => '',
      });
      return program
        ? ok(program)
        : warning('The program is not on PATH, so serve uses a download.', fix);
    });
  }
  return exam.checks;
}

async function examineServer(exam: Examination, settings: TemporalSettings): Promise<void> {
  const { address, namespace, taskQueue } = settings;
  const fix = 'Check that Temporal is running, and temporal.address, namespace, tls and apiKey.';
  const opened: Connection[] = [];
  await exam.check('connection', fix, async () => {
    opened.push(await reachTemporal(settings));
    return ok(`${address} has the namespace ${namespace}.`);
  });
  const [connection] = opened;
  if (!connection) return;

  await exam.check('search attributes', fix, async () => {
    const missing = [];
    for (const { name } of Object.values(SEARCH_ATTRIBUTES)) {
      if (!(await hasSearchAttribute(connection, namespace, name))) missing.push(name);
    }
    if (missing.length === 0) return ok('All are registered.');
    return warning(
      `${listOf(missing, 5)} cannot be used yet. Unwind registers them when it starts, if it may.`,
      `If it may not, run: ${searchAttributeCommand(namespace)}`,
    );
  });
  await exam.check('workers', fix, async () => {
    const workers = await countWorkers(connection, settings);
    return workers > 0
      ? ok(`${count(workers, 'worker')} on the task queue ${taskQueue}.`)
      : warning(
          `No worker is on the task queue ${taskQueue}.`,
          'Run `unwind worker` or `unwind serve`.',
        );
  });
  await connection.close();
}
