// A process between the worker and a hook's command. It stops the command and all that it started
// when asked to, and also when the worker is killed, so that a second attempt never meets the first.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Order {
  command: string[];
  cwd?: string;
  env: Record<string, string | undefined>;
}

export interface Started {
  group: number;
}

export interface Ended {
  exitCode?: number;
  signal?: string;
  /** Why it could not be started, such as ENOENT. */
  code?: string;
}

/** For OpenTofu to save its state and unlock it. Temporal gives a dead worker's step away after 15s. */
const GRACE_MS = 10_000;
/** Descendants inherit it, which finds those that have left the process group. */
const MARKER = { name: 'UNWIND_HOOK_ATTEMPT', value: randomUUID() };

const stop = Promise.withResolvers<'stop'>();
for (const event of ['disconnect', 'SIGTERM', 'SIGINT', 'SIGHUP'])
  process.on(event, () => stop.resolve('stop'));
// With the worker gone, the command's output is dropped, so that it does not die of a broken pipe.
process.stdout.on('error', () => {});

const order = await Promise.race([once(process, 'message') as Promise<[Order]>, stop.promise]);
if (order === 'stop') process.exit();

const [{ command, cwd, env }] = order;
const child = spawn(command[0] ?? '', command.slice(1), {
  cwd,
  env: { ...env, [MARKER.name]: MARKER.value },
  detached: true,
  stdio: ['ignore', 'pipe', 'pipe'],
});
if (child.pid && process.connected) process.send?.({ group: child.pid } satisfies Started);
for (const stream of [child.stdout, child.stderr]) {
  stream.on('data', (chunk: Buffer) => {
    if (!process.connected) return;
    stream.pause();
    process.stdout.write(chunk, () => stream.resume());
  });
}
const closed = new Promise((done) => child.on('close', done));
const exited = once(child, 'exit').then(
  ([exitCode, signal]) => ({ exitCode: exitCode ?? undefined, signal: signal ?? undefined }),
  ({ code }: NodeJS.ErrnoException) => ({ code }),
);

const first = await Promise.race([exited, stop.promise]);
// Even a command that has succeeded leaves nothing running.
if (child.pid) await stopAll(child.pid);
await Promise.race([closed, sleep(1000)]);
// Once it has been told to stop, even an exit code of 0 does not show that it had finished.
const ended: Ended = first === 'stop' ? { signal: 'SIGTERM' } : first;
await new Promise((done) => process.stdout.write('', done));
await new Promise((done) => (process.connected ? process.send?.(ended, done) : done(undefined)));
process.exit();

async function stopAll(group: number): Promise<void> {
  // A second SIGTERM would make OpenTofu exit at once, so each process gets only one.
  for (const pid of survivors(group)) send(pid, 'SIGTERM');
  const deadline = Date.now() + GRACE_MS;
  while (survivors(group).length > 0 && Date.now() < deadline) await sleep(100);
  for (const pid of survivors(group)) send(pid, 'SIGKILL');
}

/** The group, as a negative id, and each descendant outside it. Only Linux can show the latter. */
function survivors(group: number): number[] {
  if (!existsSync('/proc/self/stat')) return send(-group, 0) ? [-group] : [];
  const found = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const [state, , itsGroup] = readProc(pid, 'stat').split(') ').at(-1)?.split(' ') ?? [];
      // A zombie has ended, but stays in a container whose first process reaps none.
      if (state === 'Z') return [];
      if (Number(itsGroup) === group) return [-group];
      return readProc(pid, 'environ').includes(MARKER.value) ? [Number(pid)] : [];
    });
  return [...new Set(found)];
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'latin1');
  } catch {
    // It has ended, or is another user's.
    return '';
  }
}

function send(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}
