import {
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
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

test.concurrent('a saved receipt prunes what it proves, and the report comes as JSON', async () => {
  const receipt = {
    id: 'td-1',
    endedAt: '2026-06-01T00:00:00Z',
    cluster: { name: 'blue' },
    deleted: [{ system: 'kubernetes', kind: 'Secret', name: 'login', uid: 'u1', by: 'unwind' }],
    kept: [],
    leftBehind: [],
  };
  const args = ['prune', 'in.json', '--receipt', '-', '-o', 'json'];
  const { stdout } = await folderWith().run(args, JSON.stringify(receipt));
  expect(JSON.parse(stdout)).toMatchObject({
    teardown: 'td-1',
    removed: [{ address: secret.urn, basis: 'receipt' }],
    destroyNext: [database.urn],
  });
});
