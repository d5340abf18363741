import { once } from 'node:events';
import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { freePort, removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { runCli, type CliOptions } from '../../../infra/lab/unwind.ts';
import * as pulumi from '../../support/state/pulumi.ts';

const SECRET = 'hunter2';
const cluster = pulumi.eksCluster('blue');
const provider = pulumi.kubeProvider('k8s', pulumi.kubeconfig('blue'), pulumi.on(cluster));
const secret = pulumi.resource('kubernetes:core/v1:Secret', 'login', {
  ...pulumi.via(provider),
  outputs: { metadata: { uid: 'u1' }, data: SECRET },
});
const database = pulumi.resource('aws:rds/instance:Instance', 'db', {
  ...pulumi.on(secret),
  outputs: { password: `${SECRET}é` },
  protect: true,
});
const STATE = pulumi.exportOf([cluster, provider, secret, database]);
const PRUNE = ['prune', 'in.json', '--gone', 'blue'];

const folders: string[] = [];
afterAll(() => folders.forEach(removeFolder));

function folderWith(content: string | Uint8Array = STATE) {
  const cwd = scratchFolder('state');
  folders.push(cwd);
  writeFileSync(join(cwd, 'in.json'), content);
  return {
    cwd,
    path: (name: string) => join(cwd, name),
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    run: async (args: string[], input?: CliOptions['input']) => {
      const result = await runCli(['state', ...args], { cwd, input });
      expect(result.stdout + result.stderr).not.toMatch(/hunter|example\.com/i);
      return result;
    },
  };
}

test.concurrent('dependents prints one address a line, itself last', async () => {
  const { stdout } = await folderWith().run(['dependents', '-', 'blue'], STATE);
  expect(stdout).toBe([database, secret, provider, cluster].map(({ urn }) => `${urn}\n`).join(''));
});

test.concurrent('prune only shows the change until it gets --out, which is private', async () => {
  const { cwd, run, read, path } = folderWith();
  expect((await run(PRUNE)).stdout).toMatch(/your word[^]*Would remove 3 entries[^]*::db\n/);
  expect(readdirSync(cwd)).toEqual(['in.json']);

  writeFileSync(path("it's.json"), 'earlier', { mode: 0o644 });
  const { stdout } = await run([...PRUNE, '--out', "it's.json"]);
  expect(stdout).toContain(`pulumi stack import --file 'it'\\''s.json' --stack dev\n`);
  expect(statSync(path("it's.json")).mode & 0o777).toBe(0o600);
  expect(pulumi.resourcesIn(read("it's.json"))).toEqual([
    pulumi.STACK,
    { ...database, dependencies: [] },
  ]);
  expect(read('in.json')).toBe(STATE);
});

test.concurrent.each([
  ['UTF-16 with CRLF', Buffer.from(`\uFEFF${STATE.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ['gzip', gzipSync(STATE)],
])('%s reads as a clean file does', async (_, bytes) => {
  const { run, read } = folderWith();
  await run(['prune', '-', '--gone', 'blue', '--out', 'out.json'], bytes);
  expect(pulumi.resourcesIn(read('out.json'))[1]?.outputs).toEqual(database.outputs);
});

test.concurrent.each([
  ['truncated', 2, STATE.slice(0, STATE.indexOf(SECRET) + 6), ['--gone', 'blue']],
  ['not in the state', 2, STATE, ['--gone', 'blue', '--gone', 'red']],
  ['Say what is gone', 2, STATE, []],
  ['not a receipt', 2, STATE, ['--receipt', 'in.json']],
  ['--allow-protected', 3, STATE, ['--gone', 'db']],
])('"%s" ends with exit %d and no file', async (cause, code, content, flags) => {
  const { run, path } = folderWith(content);
  const result = await run(['prune', 'in.json', ...flags, '--out', 'out.json']);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(cause) });
  expect(existsSync(path('out.json'))).toBe(false);
});

test.concurrent("neither the input nor a backend's file is ever written", async () => {
  const { run, read, path } = folderWith();
  symlinkSync('in.json', path('link.json'));
  writeFileSync(path('terraform.tfstate'), STATE);
  for (const out of ['link.json', 'terraform.tfstate']) {
    expect((await run([...PRUNE, '--out', out])).code).toBe(2);
    expect(read(out)).toBe(STATE);
  }
});

const RECEIPT = JSON.stringify({
  id: 'td-1',
  endedAt: '2026-06-01T00:00:00Z',
  cluster: { name: 'blue' },
  deleted: [{ system: 'kubernetes', kind: 'Secret', name: 'login', uid: 'u1', by: 'unwind' }],
  kept: [],
  leftBehind: [],
});

test.concurrent('a saved receipt prunes what it proves, and the report comes as JSON', async () => {
  const args = ['prune', 'in.json', '--receipt', '-', '-o', 'json'];
  const { stdout } = await folderWith().run(args, RECEIPT);
  expect(JSON.parse(stdout)).toMatchObject({
    teardown: 'td-1',
    removed: [{ address: secret.urn, basis: 'receipt' }],
    destroyNext: [database.urn],
  });
});

test.concurrent("--teardown sends the server nothing but the teardown's id", async () => {
  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url} ${request.headers['content-length'] ?? 0}`);
    response.setHeader('content-type', 'application/json').end(RECEIPT);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const { stdout } = await runCli(['state', 'prune', '-', '--teardown', 'td-1'], {
    input: STATE,
    env: { UNWIND_URL: `http://127.0.0.1:${port}` },
  });
  server.close();
  expect(stdout).toContain(`Would remove 1 entry from the state:\n  - ${secret.urn}\n`);
  expect(requests).toEqual(['GET /v1/teardowns/td-1/receipt 0']);
});
