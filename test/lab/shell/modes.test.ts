// The two other ways to run: with no server at all, and as separate processes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster, type LabCluster } from '../../../infra/lab/kubernetes.ts';
import {
  answers,
  eventually,
  freePort,
  removeFolder,
  scratchFolder,
  startProgram,
  tool,
  type Program,
} from '../../../infra/lab/process.ts';
import { cliPath, labEnv, runCli } from '../../../infra/lab/unwind.ts';
import { processesWith } from '../../../worker/embedded/leftover.ts';
import { environment } from '../../support/shell.ts';

const folder = scratchFolder('modes');
const programs: Program[] = [];
let cluster: LabCluster;

beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(async () => {
  await Promise.all(programs.map((program) => program.stop()));
  await cluster?.stop();
  removeFolder(folder);
});

test.concurrent('with --context, a teardown pauses at an approval and resumes', async () => {
  const bystander = await environment(cluster, 'local-2');
  const object = await environment(cluster, 'local', true);
  const state = join(folder, 'state');
  const env = { XDG_STATE_HOME: state, KUBECONFIG: `${folder}/absent:${cluster.kubeconfig}` };
  const cli = async (...args: string[]) => {
    const result = await runCli([...args, '--context', cluster.context, '-o', 'json'], { env });
    if (!result.stdout) throw new Error(result.stderr);
    return { code: result.code, ...JSON.parse(result.stdout) };
  };
  const down = () => cli('down', 'local', '--finalizer-timeout', '1s', '--yes');

  const first = await down();
  expect(first).toMatchObject({ code: 4, state: 'awaiting-approval' });
  expect((await cluster.admin.get(object))?.metadata.finalizers).toHaveLength(1);
  expect(processesWith(state)).toEqual([]);

  // Two at once: one runs the server, and the other uses it or takes over.
  const [again, status] = await Promise.all([down(), cli('status', 'local')]);
  expect(again).toMatchObject({ code: 4, id: first.id });
  expect(status).toMatchObject({ code: 0, id: first.id, approvals: [{ state: 'pending' }] });

  const approved = await cli('approve', first.id, '--reason', 'checked');
  expect(approved).toMatchObject({ code: 0, state: 'completed' });
  expect(await cluster.admin.get(object)).toBeUndefined();
  expect(await cluster.admin.intact(bystander)).toBe(true);
  expect(processesWith(state)).toEqual([]);
});

test.concurrent('api and worker run apart, and down outlasts a restart of the API', async () => {
  const bystander = await environment(cluster, 'apart-2');
  const object = await environment(cluster, 'apart');
  const [port, httpPort, listen] = [
    await freePort(),
    await freePort(),
    `127.0.0.1:${await freePort()}`,
  ];
  const start = async (name: string, command: string, args: string[], ready: () => unknown) => {
    const log = join(folder, `${name}.log`);
    const program = await startProgram(command, args, { log, ready, env: labEnv() });
    programs.push(program);
    return program;
  };
  const flags = `--ip 127.0.0.1 --port ${port} --http-port ${httpPort} --headless -n team`;
  await start('temporal', tool('temporal'), `server start-dev ${flags}`.split(' '), () =>
    answers(`http://127.0.0.1:${httpPort}/api/v1/namespaces/team`),
  );
  const config = join(folder, 'unwind.yaml');
  const temporal = { address: `127.0.0.1:${port}`, namespace: 'team' };
  const lab = { kubeconfig: cluster.kubeconfig, context: cluster.context };
  writeFileSync(config, JSON.stringify({ listen, temporal, clusters: { lab } }));
  const half = (name: string) =>
    start(name, process.execPath, [cliPath(), name, '--config', config], () =>
      answers(`http://${listen}/readyz`),
    );
  const env = { UNWIND_URL: `http://${listen}` };

  const api = await half('api');
  const down = await startProgram(process.execPath, [cliPath(), 'down', 'apart', '--yes'], {
    log: join(folder, 'down.log'),
    env: labEnv(env),
    ready: () => true,
  });
  programs.push(down);
  await eventually('the teardown to start', () => down.output().includes('has started'));
  expect((await runCli(['status', 'apart'], { env })).stdout).toContain('No worker is answering');

  await api.stop('SIGKILL');
  await eventually('down to notice', () => down.output().includes('Trying again'));
  await Promise.all([half('api'), half('worker')]);
  await eventually('down to end', () => down.output().includes('The full receipt'));
  expect(down.output()).toMatch(/Connected again.*: completed/s);
  expect(await cluster.admin.get(object)).toBeUndefined();
  expect(await cluster.admin.intact(bystander)).toBe(true);
});
