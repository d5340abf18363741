import { randomInt } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import getPort, { portNumbers } from 'get-port';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import { TYPE_NAMES } from '../temporal.ts';
import { startChild, type Child } from './child.ts';

export const HOST = '127.0.0.1';
const START_TIMEOUT_MS = 90_000;

/** One dataDir's Temporal. */
export interface EmbeddedInstance {
  program: string;
  folder: string;
  /** Random, and made once. It names the task queue, and an empty namespace that marks the server. */
  id: string;
}

export interface Ports {
  port: number;
  uiPort: number;
}

/** The usual pair if asked for and free; otherwise ports that no outgoing connection will take. */
export async function choosePorts(usual: boolean): Promise<Ports> {
  const choose = (usualPort: number) => {
    const first = randomInt(10_000, 32_000);
    const candidates = [...(usual ? [usualPort] : []), ...portNumbers(first, first + 200)];
    return getPort({ host: HOST, port: candidates });
  };
  const port = await choose(7233);
  usual &&= port === 7233;
  return { port, uiPort: await choose(8233) };
}

export function signatureOf({ folder, id }: EmbeddedInstance): string[] {
  return ['server', 'start-dev', '--db-filename', join(folder, 'temporal.db'), '--namespace', id];
}

/** Starts Temporal, and waits until it is this very one that answers on the port. */
export async function launch(instance: EmbeddedInstance, ports: Ports): Promise<Child> {
  const logFile = join(instance.folder, 'temporal.log');
  const child = startChild(instance.program, argumentsFor(instance, ports), logFile);
  const deadline = Date.now() + START_TIMEOUT_MS;
  while (child.isRunning() && Date.now() < deadline) {
    // It prints its addresses once it has started.
    const announced = readFileSync(logFile, 'utf8').includes(`:${ports.uiPort}\n`);
    if (announced && (await answersAs(instance.id, ports.port))) return child;
    await sleep(50);
  }
  const how = child.isRunning() ? 'no answer' : await child.ended;
  await child.stop();
  const output = readFileSync(logFile, 'utf8').trim().slice(0, 1000);
  throw new Error(`The embedded Temporal did not start (${how}). From ${logFile}:\n${output}`);
}

function argumentsFor(instance: EmbeddedInstance, { port, uiPort }: Ports): string[] {
  const attributes = Object.values(SEARCH_ATTRIBUTES);
  return [
    signatureOf(instance),
    ['--ip', HOST, '--port', String(port), '--ui-ip', HOST, '--ui-port', String(uiPort)],
    ['--log-level', 'error', '--sqlite-pragma', 'journal_mode=WAL'],
    // One process gains nothing from partitions, and a task waits on one that nobody polls.
    ['--dynamic-config-value', 'matching.numTaskqueueReadPartitions=1'],
    ['--dynamic-config-value', 'matching.numTaskqueueWritePartitions=1'],
    ...attributes.map(({ name, type }) => ['--search-attribute', `${name}=${TYPE_NAMES[type]}`]),
  ].flat();
}

/** Servers that start at once may choose one port, and the loser must not use the winner's. */
async function answersAs(id: string, port: number): Promise<boolean> {
  const connection = Connection.lazy({ address: `${HOST}:${port}`, interceptors: [] });
  const describe = () => connection.workflowService.describeNamespace({ namespace: id });
  const answered = await connection
    .withDeadline(Date.now() + 5000, describe)
    .then(Boolean, () => false);
  await connection.close();
  return answered;
}
