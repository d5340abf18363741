import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { answers, eventually, freePort, tool } from '../../../infra/lab/process.ts';
import { runCli, startUnwind, type LabServer } from '../../../infra/lab/unwind.ts';
import { signatureOf } from '../../../worker/embedded/launch.ts';
import { processesWith } from '../../../worker/embedded/leftover.ts';
import { send } from '../../support/shell.ts';

let server: LabServer;
let neighbour: LabServer;

beforeAll(async () => {
  [server, neighbour] = await Promise.all([startUnwind({}), startUnwind({ auth: undefined })]);
});
afterAll(() => Promise.all([server?.stop(), neighbour?.stop()]));

const temporalsOf = ({ folder }: LabServer) =>
  processesWith(`--db-filename ${realpathSync(folder)}`);

test('servers that start at once each get a Temporal and a UI of their own', async () => {
  expect(server.temporal().address).not.toBe(neighbour.temporal().address);
  for (const one of [server, neighbour]) {
    expect(temporalsOf(one)).toHaveLength(1);
    expect(await answers(`${one.temporal().uiUrl}/`)).toBe(true);
  }
});

test('a second server on the same dataDir is turned away, and harms nothing', async () => {
  const before = temporalsOf(server);
  const config = join(server.folder, 'second.yaml');
  writeFileSync(config, `listen: 127.0.0.1:${await freePort()}\ndataDir: data`);
  const second = await runCli(['serve', '--config', config]);
  expect(second).toMatchObject({ code: 1, stderr: expect.stringContaining('another Unwind') });
  expect(temporalsOf(server)).toEqual(before);
});

test('without auth, other web pages are refused and the user is not', async () => {
  const url = `${neighbour.url}/v1/teardowns`;
  const body = { name: 'pr-1', cluster: 'none' };
  const foreign = await send(url, 'POST', { body, headers: { origin: 'https://page.example' } });
  expect(foreign.status).toBe(403);
  expect(foreign.headers).not.toHaveProperty('access-control-allow-origin');
  expect((await send(url, 'GET', { headers: { host: 'rebound.example' } })).status).toBe(403);
  const form = { 'content-type': 'text/plain' };
  expect((await send(url, 'POST', { body, headers: form })).status).toBe(415);
  expect((await send(url, 'GET')).json).toEqual({ items: [], next: null });
});

test('a Temporal that dies is started again', async () => {
  const [first] = temporalsOf(server);
  process.kill(first as number, 'SIGKILL');
  await eventually('a new Temporal', () => temporalsOf(server).some((pid) => pid !== first));
  await eventually('the server to be ready', () => answers(`${server.url}/readyz`));
  expect(temporalsOf(server)).toHaveLength(1);
});

test("a killed server's Temporal ends with it, and one that does not is never doubled", async () => {
  const bystanders = temporalsOf(neighbour);
  const folder = join(realpathSync(server.dataDir), 'temporal');
  const signature = signatureOf({ program: '', folder, id: server.temporal().taskQueue });
  await server.kill();
  await eventually('its Temporal to end', () => temporalsOf(server).length === 0);

  const address = ['--ip', '127.0.0.1', '--port', String(await freePort()), '--headless'];
  const leftover = spawn(tool('temporal'), [...signature, ...address], { stdio: 'ignore' });
  try {
    await once(leftover, 'spawn');
    await server.restart();
    expect(temporalsOf(server)).toHaveLength(1);
    expect(temporalsOf(server)).not.toContain(leftover.pid);
    expect(temporalsOf(neighbour)).toEqual(bystanders);
  } finally {
    leftover.kill('SIGKILL');
  }
});

test('Ctrl-C leaves no process behind', async () => {
  const [temporal] = temporalsOf(neighbour);
  await neighbour.kill('SIGINT');
  expect(neighbour.output()).toContain('Stopping');
  expect(temporalsOf(neighbour)).toEqual([]);
  await eventually('the guard to end', () => !processesWith(`unwind-guard ${temporal} `).length);
});
