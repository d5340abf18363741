// These start real processes.
import { spawn } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../../../activities/hooks/command.ts';
import {
  eventually,
  projectRoot,
  removeFolder,
  scratchFolder,
} from '../../../infra/lab/process.ts';
import { Config } from '../../../worker/config.ts';

const folder = realpathSync(scratchFolder('hook'));
afterAll(() => removeFolder(folder));

const TOKEN = 'a-token-of-unwind-itself';
const auth = { tokens: [{ name: 'ci', roles: ['requester'], token: TOKEN }] };
const config = { ...Config.parse({ auth }), source: { folder, variables: [] } };
const request = { id: 'td-1', spec: { name: 'pr-1', cluster: 'preview' } };
const run = (command: string[], signal = new AbortController().signal, env = {}) =>
  runCommand({ type: 'command', command, env }, { context: { config }, request, hook: {}, signal });
const sh = (script: string, signal?, env?) => run(['sh', '-c', script], signal, env);

const read = (name: string) => readFileSync(join(folder, name), 'utf8').trim();
const pidIn = (name: string) => eventually(name, () => Number(read(name)), 20_000);
function isRunning(pid: number) {
  if (existsSync('/proc/self/stat'))
    return existsSync(`/proc/${pid}`) && !/\) Z/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test.concurrent(
  "it runs from the config's folder, with the teardown's variables and none of Unwind's tokens",
  async () => {
    Object.assign(process.env, { CI_TOKEN: TOKEN, UNWIND_TOKEN: 'another', AWS_PROFILE: 'dev' });
    await sh('env > env.txt', undefined, { TF_WORKSPACE: 'pr-1', UNWIND_CLUSTER: 'forged' });

    const variables = read('env.txt').split('\n');
    expect(variables).toEqual(
      expect.arrayContaining([
        'UNWIND_ENVIRONMENT=pr-1',
        'UNWIND_CLUSTER=preview',
        'UNWIND_TEARDOWN_ID=td-1',
        'TF_WORKSPACE=pr-1',
        'AWS_PROFILE=dev',
      ]),
    );
    expect(variables.filter((line) => /^(CI_TOKEN|UNWIND_TOKEN|NODE_CHANNEL)/.test(line))).toEqual(
      [],
    );
  },
);

test.concurrent('no shell reads its arguments', async () => {
  await expect(
    run(['sh', '-c', 'printf "%s|" "$@"; exit 1', 'sh', 'a b', '$HOME; ls', '']),
  ).rejects.toMatchObject({ output: 'a b|$HOME; ls||' });
});

test.concurrent.each([
  [['sh', '-c', 'exit 7'], 'The command sh exited with code 7.'],
  [['sh', '-c', 'kill -9 $$'], 'The command sh was ended by SIGKILL.'],
  [['no-such-program'], 'The command no-such-program was not found on the worker.'],
  [['/'], 'The command / could not be started (EACCES).'],
])('%j fails with its cause', (command, message) => expect(run(command)).rejects.toThrow(message));

test.concurrent('only the end of a long output is kept, standard error included', async () => {
  const error = await sh(
    'yes 0123456789 | head -c 5000000; sleep 0.2; echo the end >&2; exit 1',
  ).catch((it) => it);
  expect(error.output).toMatch(/the end\n$/);
  expect(error.output.length).toBeLessThan(600_000);
});

test.concurrent(
  'a command that reads its input does not hang, and one that succeeds leaves nothing running',
  async () => {
    await sh('cat; sleep 300 & echo $! > left.pid');
    expect(isRunning(await pidIn('left.pid'))).toBe(false);
  },
);

test.concurrent(
  'a stop reaches its children, and is no success even if it then exits with 0',
  async () => {
    const stop = new AbortController();
    const result = sh(
      'trap "echo saved; exit 0" TERM; sleep 300 & echo $! > child.pid; wait',
      stop.signal,
    );
    const child = await pidIn('child.pid');
    stop.abort();
    await expect(result).rejects.toMatchObject({ output: expect.stringContaining('saved') });
    expect(isRunning(child)).toBe(false);
  },
);

(process.platform === 'linux' ? test.concurrent : test.skip)(
  'a descendant that has left the group and ignores SIGTERM is killed',
  async () => {
    const stop = new AbortController();
    const result = sh(
      `setsid sh -c 'trap "" TERM; echo $$ > deaf.pid; exec sleep 300' & wait`,
      stop.signal,
    );
    const deaf = await pidIn('deaf.pid');
    stop.abort();
    await expect(result).rejects.toThrow('SIGTERM');
    await eventually('it to end', () => !isRunning(deaf), 5000);
  },
);

test.concurrent(
  'when the worker is killed, the command is asked to stop, and may still print',
  async () => {
    const script =
      'trap "echo a; sleep 0.2; echo b; echo yes > clean.txt; exit" TERM; echo $$ > orphan.pid; while :; do echo working; sleep 0.1; done';
    const attempt = JSON.stringify({ context: { config }, request, hook: {} });
    const worker = spawn(process.execPath, [
      '--input-type=module',
      '-e',
      `
    import { runCommand } from ${JSON.stringify(join(projectRoot, 'activities/hooks/command.ts'))};
    const run = { command: ['sh', '-c', ${JSON.stringify(script)}], env: {} };
    await runCommand(run, { ...${attempt}, signal: new AbortController().signal });`,
    ]);
    const orphan = await pidIn('orphan.pid');
    worker.kill('SIGKILL');
    await eventually('it to end', () => !isRunning(orphan), 8000);
    expect(read('clean.txt')).toBe('yes');
  },
);

test.concurrent('a command does not outlive a supervisor that is killed', async () => {
  const result = sh('echo $PPID > supervisor.pid; sleep 0.5; echo $$ > alone.pid; exec sleep 300');
  const [supervisor, alone] = [await pidIn('supervisor.pid'), await pidIn('alone.pid')];
  process.kill(supervisor, 'SIGKILL');
  await expect(result).rejects.toThrow('has no result');
  await eventually('it to end', () => !isRunning(alone), 5000);
});
