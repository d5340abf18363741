import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { openArchive } from '../../../activities/archive/open.ts';
import { findContext } from '../../../cli/local/kubeconfig.ts';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { messageOf } from '../../../model/errors.ts';
import { loadConfig } from '../../../worker/config.ts';
import { findProgram } from '../../../worker/embedded/program.ts';

const folder = scratchFolder('config');
afterAll(() => removeFolder(folder));

function file(name: string, text: string, mode?: number): string {
  writeFileSync(join(folder, name), text, { mode });
  return join(folder, name);
}

const load = (text: string, variables = {}, podFile = join(folder, 'absent')) =>
  loadConfig(file('unwind.yaml', text), variables, podFile);

function errorOf(text: string): string {
  try {
    return `accepted: ${load(text).listen}`;
  } catch (error) {
    return messageOf(error);
  }
}

const AWS = 'accounts: { dev: { provider: aws, accountId: 012345678901, region: us-east-1 } }\n';
const tokens = (...values: string[]) =>
  `auth:\n  tokens:\n${values.map((value) => `  - { name: a, roles: [viewer], ${value} }\n`).join('')}`;

test('an unquoted account id keeps its leading zero', () => {
  expect(load(AWS).accounts.dev).toMatchObject({ accountId: '012345678901' });
});

test('paths resolve against the config file and the home folder', () => {
  const config = load(`
archive: ../kept
temporal: { address: "t:7233", tls: { caFile: ca.pem } }
clusters: { a: { kubeconfig: "~/.kube/config:more", context: a } }`);
  expect(config).toMatchObject({
    dataDir: join(folder, '.unwind'),
    archive: join(folder, '../kept'),
    temporal: { namespace: 'default', tls: { caFile: join(folder, 'ca.pem') } },
    clusters: { a: { kubeconfig: `${homedir()}/.kube/config:${folder}/more` } },
  });
});

test("Unwind's own namespace comes from the config, the pod's file or POD_NAMESPACE", () => {
  const mounted = file('namespace', 'mounted\n');
  const variables = { POD_NAMESPACE: 'variable' };
  expect(load('ownNamespace: set', variables, mounted).ownNamespace).toBe('set');
  expect(load('{}', variables, mounted).ownNamespace).toBe('mounted');
  expect(load('{}', variables).ownNamespace).toBe('variable');
});

test.each([
  ['listen: 8080', 'listen: must be host:port'],
  [
    'accounts: { a: { provider: AWS } }',
    'accounts.a.provider: must be one of aws, azure, cloudflare and gcp',
  ],
  ['auth:', 'auth: has no value'],
  ['auth: { tokens: [] }', 'auth.tokens: must not be empty'],
  [tokens('token: " "'), 'auth.tokens[0].token: must not be empty'],
  [tokens('token: x', 'token: x'), 'auth.tokens[1].token: is the same as auth.tokens[0].token'],
  ['temporal: { address: "t:1", tls: { certFile: a } }', 'needs both certFile and keyFile'],
  [
    'clusters: { a: { inCluster: true, dns: { account: dev, ownerId: a, zones: [z] } } }',
    'clusters.a.dns.account: dev is not under accounts',
  ],
  [
    `${AWS}clusters: { a: { cloud: { account: dev, clusterName: a, managed: aks, resourceGroup: g } } }`,
    'clusters.a.cloud.managed: needs an azure account',
  ],
])('%j is rejected, naming the field', (text, message) => {
  expect(errorOf(text)).toContain(message);
});

test.each([
  tokens('token: hunter2', 'token: hunter2'),
  tokens('token: *hunter2'),
  tokens('token: !hunter2'),
  tokens('token: "hunter2'),
  tokens('token: "hunter2 x"'),
  tokens('token:hunter2'),
  tokens('token: a,hunter2'),
  tokens('token: [hunter2]'),
  'auth:\n  tokens:\n  - token: |hunter2',
])('the error for %j does not show the token', (text) => {
  expect(errorOf(text)).toContain('unwind.yaml: ');
  expect(errorOf(text)).not.toContain('hunter2');
});

test('an archive URL is not mistaken for a folder', () => {
  expect(() => openArchive(load('archive: gs://bucket/x'))).toThrow('archive: gs://');
});

describe('the temporal program', () => {
  const download = () => Promise.reject(new Error('no network'));

  test('is taken from the first folder that has it, with no download', async () => {
    const program = file('temporal', '', 0o755);
    expect(await findProgram({ folders: [join(folder, 'absent'), folder], download })).toBe(
      program,
    );
  });

  test('is not looked for elsewhere when the configured one is missing', async () => {
    const search = { configured: join(folder, 'absent'), folders: [folder], download };
    await expect(findProgram(search)).rejects.toThrow('embeddedTemporal.program: ');
  });

  test('says what to do when it cannot be downloaded', async () => {
    await expect(findProgram({ folders: [], download })).rejects.toThrow(/no network.*Install/s);
  });
});

describe('a kube context', () => {
  const cluster = (server: string) => `clusters: [{ name: c, cluster: { server: "${server}" } }]\n`;
  const first = file('first', `${cluster('https://one')}current-context: dev`);
  const second = file(
    'second',
    `${cluster('https://two')}contexts: [{ name: dev, context: { cluster: c } }]`,
  );

  test('is merged from several files, of which the first wins', () => {
    expect(findContext('dev', `${first}:${folder}/absent:${second}`)).toEqual({
      context: 'dev',
      kubeconfig: `${first}:${second}`,
      server: 'https://one',
    });
  });

  test.each(['prod', ''])('%j is never replaced by the current one', (name) => {
    expect(() => findContext(name, `${first}:${second}`)).toThrow('(it has dev)');
  });
});
