import { spawn, type ChildProcess } from 'node:child_process';
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import getPort, { portNumbers } from 'get-port';

export const projectRoot = resolve(import.meta.dirname, '../..');

/** A lab program from the project's tools, or else its bare name for PATH to find. */
export function tool(name: string): string {
  const installed = join(projectRoot, '.tools/bin', name);
  return existsSync(installed) ? installed : name;
}

/** A port below the ephemeral range, so that no outgoing connection takes it before its server. */
export function freePort(): Promise<number> {
  const first = 10_000 + Math.floor(Math.random() * 22_000);
  return getPort({ host: '127.0.0.1', port: portNumbers(first, first + 500) });
}

const running = new Set<ChildProcess>();
const folders = new Set<string>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
  for (const folder of folders) removeFolder(folder);
});

export function scratchFolder(name: string): string {
  const folder = mkdtempSync(join(tmpdir(), `unwind-${name}-`));
  folders.add(folder);
  return folder;
}

export function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  folders.delete(folder);
}

/** Polls until `check` gives a truthy value, and returns it. A throwing check is tried again. */
export async function eventually<T>(
  what: string,
  check: () => T | Promise<T>,
  timeoutMs = 90_000,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 100; ; pauseMs = Math.min(500, pauseMs * 1.1)) {
    let cause: unknown;
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      if (error instanceof GaveUp) throw error;
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what}`, { cause });
    await sleep(pauseMs);
  }
}

/** Thrown inside `eventually` when waiting longer cannot help. */
export class GaveUp extends Error {}

export interface Program {
  pid: number;
  output(): string;
  stop(signal?: NodeJS.Signals): Promise<void>;
}

export interface ProgramOptions {
  log: string;
  ready: () => unknown;
  env?: NodeJS.ProcessEnv;
  cwd?: string;
}

/** Starts a server and waits until it is ready. It never outlives this process's exit. */
export async function startProgram(
  command: string,
  args: string[],
  { log, ready, env = process.env, cwd }: ProgramOptions,
): Promise<Program> {
  const logFile = openSync(log, 'a');
  const child = spawn(command, args, { stdio: ['ignore', logFile, logFile], env, cwd });
  closeSync(logFile);
  running.add(child);
  let ending: string | undefined;
  const ended = new Promise<void>((done) => {
    const end = (how: string) => {
      ending = how;
      running.delete(child);
      done();
    };
    child.once('error', (error) => end(error.message));
    child.once('exit', (code, signal) => end(`exit ${code ?? signal}`));
  });
  const program: Program = {
    pid: child.pid ?? 0,
    output: () => readFileSync(log, 'utf8'),
    async stop(signal = 'SIGKILL') {
      child.kill(signal);
      await ended;
    },
  };
  try {
    await eventually(`${basename(command)} to start`, () => {
      if (ending) throw new GaveUp(`${basename(command)} stopped (${ending})`);
      return ready();
    });
  } catch (cause) {
    await program.stop();
    throw new Error(`${String(cause)}\n${program.output().slice(-3000)}`, { cause });
  }
  return program;
}

export async function answers(url: string): Promise<boolean> {
  const response = await fetch(url, { signal: AbortSignal.timeout(5000) });
  await response.arrayBuffer();
  return response.ok;
}
