import { openArchive } from '../activities/archive/open.ts';
import { examineSystems } from '../activities/doctor/index.ts';
import { listenAddress } from '../api/auth.ts';
import type { Config } from '../model/config/config.ts';
import { failed, ok, reportOf, warning, type Check, type Report } from '../model/doctor.ts';
import { BadInput } from '../model/errors.ts';
import { count } from '../model/text.ts';
import { loadConfig } from '../worker/config.ts';
import { examineTemporal } from '../worker/doctor.ts';
import { EXIT } from './exit.ts';
import { announceWait, clean, paint, show } from './output.ts';
import type { ServeOptions } from './serve.ts';

const COLOURS = { ok: 'green', failed: 'red', warning: 'yellow', unchecked: 'dim' } as const;

export async function doctor(options: ServeOptions): Promise<void> {
  const { config, checks } = examineConfig(options.config);
  if (config) {
    const done = announceWait('Checking ...');
    checks.push(...(await Promise.all([examineTemporal(config), examineSystems(config)])).flat());
    done();
  }
  const report = reportOf(checks);
  show(options, report, draw);
  if (!report.ok) process.exitCode = config ? EXIT.failed : EXIT.badInput;
}

function examineConfig(file: string): { config?: Config; checks: Check[] } {
  const subject = 'config';
  try {
    const config = loadConfig(file);
    listenAddress(config);
    openArchive(config);
    const checks: Check[] = [{ subject, check: 'file', ...ok(`${file} is valid.`) }];
    if (Object.keys({ ...config.clusters, ...config.accounts }).length === 0) {
      const empty = warning('It names no cluster or account.', 'Add one under clusters.');
      checks.push({ subject, check: 'clusters', ...empty });
    }
    return { config, checks };
  } catch (error) {
    if (!(error instanceof BadInput)) throw error;
    const fix = 'Correct the file, or name another with --config. Nothing else was checked.';
    return { checks: [{ subject, check: 'file', ...failed(error.message, fix) }] };
  }
}

function draw({ checks }: Report): string[] {
  const lines = [...Map.groupBy(checks, ({ subject }) => subject)].flatMap(([subject, all]) => [
    paint('bold', subject),
    ...all.flatMap((one) => [
      `  ${paint(COLOURS[one.status], one.status.padEnd(9))} ${one.check}: ${clean(one.detail)}`,
      ...(one.status === 'ok' ? [] : [`${' '.repeat(12)}Fix: ${clean(one.fix)}`]),
    ]),
  ]);
  const total = (status: Check['status']) => checks.filter((one) => one.status === status).length;
  const summary = `${count(total('failed'), 'failure')}, ${count(total('warning'), 'warning')}, ${total('unchecked')} unchecked.`;
  return [...lines, '', summary];
}
