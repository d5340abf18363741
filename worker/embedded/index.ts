import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../../model/config/config.ts';
import type { TemporalSettings } from '../../model/config/temporal.ts';
import type { DataDir } from '../data-dir.ts';
import type { Logger } from '../log.ts';
import type { Part } from '../part.ts';
import { choosePorts, HOST, launch, signatureOf, type EmbeddedInstance } from './launch.ts';
import { stopLeftovers } from './leftover.ts';
import { findProgram } from './program.ts';

const ATTEMPTS = 5;

/** Runs Temporal on loopback with its database in the locked dataDir, and restarts it if it dies. */
export async function startEmbeddedTemporal(
  dataDir: DataDir,
  config: Config['embeddedTemporal'],
  log: Logger,
): Promise<Part & { settings: TemporalSettings }> {
  const folder = join(dataDir.path, 'temporal');
  const program = await findProgram({ configured: config?.program });
  const instance: EmbeddedInstance = { program, folder, id: instanceId(folder) };
  for (const pid of await stopLeftovers(signatureOf(instance))) {
    log.warn({ pid }, 'Stopped a Temporal that an earlier server left running');
  }

  let ports = await choosePorts(true);
  let child = await persist(async (attempt) => {
    if (attempt > 1) ports = await choosePorts(false);
    return launch(instance, ports);
  });

  let stopping = false;
  let restart: Promise<unknown> = Promise.resolve();
  const supervise = async () => {
    for (let how = await child.ended; !stopping; how = await child.ended) {
      log.error({ how }, 'The embedded Temporal stopped; starting it again');
      // On the same ports, to which the clients reconnect by themselves.
      restart = persist(async () => (child = stopping ? child : await launch(instance, ports)));
      await restart;
    }
  };
  return {
    settings: {
      address: `${HOST}:${ports.port}`,
      namespace: 'default',
      taskQueue: instance.id,
      uiUrl: `http://${HOST}:${ports.uiPort}`,
    },
    ended: supervise(),
    async stop() {
      stopping = true;
      await Promise.allSettled([restart]);
      await child.stop();
    },
  };
}

async function persist<T>(work: (attempt: number) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work(attempt);
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      await sleep(200 * attempt);
    }
  }
}

function instanceId(folder: string): string {
  const file = join(folder, 'id');
  if (!existsSync(file)) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.draft`, `unwind-${randomBytes(6).toString('hex')}`, { flush: true });
    renameSync(`${file}.draft`, file);
  }
  return readFileSync(file, 'utf8').trim();
}
