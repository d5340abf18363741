import { extname, join } from 'node:path';
import { execaNode } from 'execa';
import type { CommandRun } from '../../model/hooks/configured.ts';
import { HookFailure } from '../../model/hooks/hook.ts';
import { inheritedVariables } from '../../model/hooks/secrets.ts';
import { teardownVariables, type Attempt } from './attempt.ts';
import { keepEnd } from './output.ts';
import type { Ended, Order, Started } from './supervisor.ts';

const SUPERVISOR = join(import.meta.dirname, `supervisor${extname(import.meta.filename)}`);

export async function runCommand({ command, env }: CommandRun, attempt: Attempt): Promise<void> {
  const { config } = attempt.context;
  const order: Order = {
    command,
    cwd: config.source?.folder,
    env: { ...inheritedVariables(config, process.env), ...env, ...teardownVariables(attempt) },
  };
  attempt.signal.throwIfAborted();
  // In a session of its own, it outlives a signal to the worker's process group.
  const supervisor = execaNode(SUPERVISOR, {
    nodeOptions: [],
    detached: true,
    extendEnv: false,
    env: {},
    serialization: 'json',
    ipcInput: order as never,
    cancelSignal: attempt.signal,
    forceKillAfterDelay: false,
    buffer: { stdout: false, stderr: false, ipc: true },
    stdin: 'ignore',
    all: true,
    reject: false,
  });
  const output = keepEnd(supervisor.all);
  const reports = (await supervisor).ipcOutput as unknown as (Started | Ended)[];
  const started = reports.find((report) => 'group' in report);
  const ended = reports.find((report): report is Ended => report !== started);
  if (started && !ended) killGroup(started.group);
  if (ended?.exitCode !== 0)
    throw new HookFailure(describeEnd(`The command ${command[0]}`, ended), output());
}

/** Its supervisor was killed, and the next attempt must not meet it. */
function killGroup(group: number): void {
  try {
    process.kill(-group, 'SIGKILL');
  } catch {
    // It has ended.
  }
}

function describeEnd(subject: string, ended: Ended | undefined): string {
  if (!ended) return `${subject} has no result, because the process that watched it was killed.`;
  const { exitCode, signal, code } = ended;
  if (signal) return `${subject} was ended by ${signal}.`;
  if (exitCode !== undefined) return `${subject} exited with code ${exitCode}.`;
  return code === 'ENOENT'
    ? `${subject} was not found on the worker.`
    : `${subject} could not be started (${code}).`;
}
