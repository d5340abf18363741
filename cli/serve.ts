import { existsSync } from 'node:fs';
import { startService, type Halves } from '../api/service.ts';
import { BadInput } from '../model/errors.ts';
import { loadConfig } from '../worker/config.ts';
import { createLog } from '../worker/log.ts';
import { paint, show, type OutputOptions } from './output.ts';
import { stopRequested } from './signals.ts';

export interface ServeOptions extends OutputOptions {
  config: string;
}

export async function serve(halves: Halves, options: ServeOptions): Promise<void> {
  if (!existsSync(options.config)) {
    throw new BadInput(
      `${options.config}: there is no such file. Name a config with --config, or need none with \`unwind down NAME --context CTX\`.`,
    );
  }
  const config = loadConfig(options.config);
  const log = createLog(config.logLevel);
  const stop = stopRequested();
  const service = await startService(halves, config, log);
  const { url, temporalUi } = service;
  const auth = config.auth ? '' : paint('yellow', '  (no auth: this machine only)');
  show(options, { url, temporalUi }, () => [
    paint('bold', halves === 'worker' ? 'The Unwind worker is ready.' : 'Unwind is ready.'),
    ...(url ? [`  API          ${url}${auth}`] : []),
    ...(temporalUi ? [`  Temporal UI  ${temporalUi}`] : []),
  ]);

  try {
    const failed = service.failure.then((error) => Promise.reject(error));
    log.info({ signal: await Promise.race([stop, failed]) }, 'Stopping');
  } finally {
    await service.stop();
    log.info('Stopped');
  }
}
