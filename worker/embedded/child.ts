import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';

const POSIX = process.platform !== 'win32';
const STOP_TIMEOUT_MS = 2000;

export interface Child {
  /** Resolves with how it ended. */
  ended: Promise<string>;
  isRunning(): boolean;
  stop(): Promise<void>;
}

/** Starts a program that Ctrl-C does not reach, and that does not outlive this process. */
export function startChild(program: string, args: string[], logFile: string): Child {
  const log = openSync(logFile, 'w', 0o600);
  const { PATH, HOME, TMPDIR, SystemRoot } = process.env;
  const env = { PATH, HOME, TMPDIR, SystemRoot };
  // In a process group of its own, so that it still answers while the worker winds down.
  const child = spawn(program, args, { stdio: ['ignore', log, log], env, detached: POSIX });
  closeSync(log);
  const guard = POSIX && child.pid ? killWhenWeDie(child.pid) : undefined;

  let running = true;
  const ended = new Promise<string>((done) => {
    child.once('error', (error) => done(error.message));
    child.once('exit', (code, signal) => done(signal ?? `exit code ${code}`));
  }).finally(() => {
    running = false;
    guard?.kill('SIGKILL');
  });
  return {
    ended,
    isRunning: () => running,
    async stop() {
      child.kill('SIGTERM');
      const killTimer = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
      await ended;
      clearTimeout(killTimer);
    },
  };
}

/** The shell's `read` returns when our end of its pipe closes, which even SIGKILL brings about. */
function killWhenWeDie(pid: number) {
  const script = 'read -r _; kill -9 "$1"';
  return spawn('/bin/sh', ['-c', script, 'unwind-guard', String(pid)], {
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
    detached: true,
  }).on('error', () => {
    // With no shell there is no guard, and the next server to start stops what is left.
  });
}
