// Puts a process together from its parts: the API, the worker, or both with an embedded Temporal.
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, type Connection } from '@temporalio/client';
import { openArchive } from '../activities/archive/open.ts';
import { Signer } from '../activities/archive/signer.ts';
import type { Config } from '../model/config/config.ts';
import { milliseconds } from '../model/duration.ts';
import { BadInput } from '../model/errors.ts';
import { lockDataDir } from '../worker/data-dir.ts';
import { startEmbeddedTemporal } from '../worker/embedded/index.ts';
import type { Logger } from '../worker/log.ts';
import { Parts } from '../worker/part.ts';
import { connect, isAnswering } from '../worker/temporal.ts';
import { listenAddress } from './auth.ts';
import { startApi } from './listen.ts';

export type Halves = 'api' | 'worker' | 'both';

export interface Service {
  /** Undefined for a worker alone. */
  url?: string;
  temporalUi?: string;
  guardUrl?: string;
  /** Resolves with the error if a part fails for good. */
  failure: Promise<unknown>;
  /** A service that starts paused answers questions about runs, but does no work until this. */
  resume(): Promise<void>;
  stop(): Promise<void>;
}

export async function startService(
  halves: Halves,
  config: Config,
  log: Logger,
  { paused = false } = {},
): Promise<Service> {
  if (halves !== 'worker') listenAddress(config);
  if (halves !== 'both' && !config.temporal) {
    throw new BadInput(`temporal: is required by \`unwind ${halves}\`; only \`serve\` embeds one`);
  }
  const archive = openArchive(config);
  const shared = { config, archive, signer: new Signer(archive, config.signingKey) };
  const parts = new Parts((err) => log.warn({ err }, 'A part did not stop cleanly'));
  const stopping = new AbortController();
  // Closed last of all: the SDK throws from a timer if a call's retry falls due on a closed one.
  let toClose: Connection | undefined;
  parts.add({ stop: () => toClose?.close() });

  const embed = async () => {
    const dataDir = parts.add(lockDataDir(config.dataDir));
    const embedded = await startEmbeddedTemporal(dataDir, config.embeddedTemporal, log);
    return { dataDir, settings: parts.add(embedded).settings };
  };
  try {
    let guardUrl: string | undefined;
    if (halves === 'both' && config.guard) {
      const { startGuard } = await import('./guard/start.ts');
      guardUrl = parts.add(await startGuard(config, log)).url;
    }
    const { dataDir, settings } = config.temporal
      ? { dataDir: undefined, settings: config.temporal }
      : await embed();
    const connection = await connect(settings, log);
    toClose = connection;
    const clientOptions = { connection, namespace: settings.namespace };

    let started = false;
    let resume = async () => {};
    if (halves !== 'api') {
      const { installRuntime } = await import('../worker/runtime.ts');
      const { startWorker } = await import('../worker/worker.ts');
      const { startHousekeeping } = await import('../worker/housekeeping.ts');
      const { syncSchedule } = await import('../worker/schedule.ts');
      installRuntime(log);
      if (halves === 'worker' && config.workerListen) {
        const { startHealthServer } = await import('../worker/observe/health.ts');
        const isReady = async () =>
          started && !stopping.signal.aborted && isAnswering(connection, settings);
        parts.add(await startHealthServer(config.workerListen, isReady));
      }
      const dependencies = { ...shared, temporal: new Client(clientOptions) };
      parts.add(await startWorker(settings, dependencies, paused ? 'workflows' : 'all', log));
      parts.add(startHousekeeping(dependencies, log));
      await syncSchedule(settings, dependencies, log);
      resume = async () => {
        if (paused) parts.add(await startWorker(settings, dependencies, 'activities', log));
        paused = false;
      };
    }
    let url: string | undefined;
    if (halves !== 'worker') {
      const workflow = { queryRejectCondition: 'NOT_OPEN' } as const;
      const temporal = new Client({ ...clientOptions, workflow });
      const context = { ...shared, settings, temporal, stopping: stopping.signal };
      ({ url } = parts.add(await startApi(context, log)));
    }
    // The last part is the first to stop: readiness drops while everything still works.
    parts.add({
      async stop() {
        stopping.abort();
        if (url && config.shutdownDelay) await sleep(milliseconds(config.shutdownDelay));
      },
    });
    started = true;
    dataDir?.announce({ url, temporal: settings });
    const { failure } = parts;
    return { url, temporalUi: settings.uiUrl, guardUrl, failure, resume, stop: () => parts.stop() };
  } catch (error) {
    await parts.stop();
    throw error;
  }
}
