import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Halves } from '../api/service.ts';
import { milliseconds } from '../model/duration.ts';
import { BadInput } from '../model/errors.ts';
import { loadConfig } from '../worker/config.ts';
import { createLog } from '../worker/log.ts';
import { paint, show, type OutputOptions } from './output.ts';
import { stopRequested } from './signals.ts';

export interface ServeOptions extends OutputOptions {
  config: string;
}

export async function serve(halves: Halves, options: ServeOptions): Promise<void> {
  const { config, log, stop } = prepare(options);
  const { startService } = await import('../api/service.ts');
  const service = await startService(halves, config, log);
  const { url, temporalUi, guardUrl } = service;
  const auth = config.auth ? '' : paint('yellow', '  (no auth: this machine only)');
  show(options, { url, temporalUi, guardUrl }, () => [
    paint('bold', halves === 'worker' ? 'The Unwind worker is ready.' : 'Unwind is ready.'),
    ...(url ? [`  API          ${url}${auth}`] : []),
    ...(temporalUi ? [`  Temporal UI  ${temporalUi}`] : []),
    ...(guardUrl ? [`  Guard        ${guardUrl}`] : []),
  ]);

  try {
    const failed = service.failure.then((error) => Promise.reject(error));
    log.info({ signal: await Promise.race([stop, failed]) }, 'Stopping');
  } finally {
    await service.stop();
    log.info('Stopped');
  }
}

export async function serveGuard(options: ServeOptions): Promise<void> {
  const { config, log, stop } = prepare(options);
  const { startGuard } = await import('../api/guard/start.ts');
  const guard = await startGuard(config, log);
  show(options, { guardUrl: guard.url }, () => [
    paint('bold', 'The Unwind guard is ready.'),
    `  Webhook  ${guard.url}`,
  ]);
  log.info({ signal: await stop }, 'Stopping');
  // Its Service needs a moment to stop sending reviews, which would otherwise fail open.
  if (config.shutdownDelay) await sleep(milliseconds(config.shutdownDelay));
  await guard.stop();
  log.info('Stopped');
}

function prepare(options: ServeOptions) {
  if (!existsSync(options.config)) {
    throw new BadInput(
      `${options.config}: there is no such file. Name a config with --config, or need none with \`unwind down NAME --context CTX\`.`,
    );
  }
  const config = loadConfig(options.config);
  return { config, log: createLog(config.logLevel), stop: stopRequested() };
}
