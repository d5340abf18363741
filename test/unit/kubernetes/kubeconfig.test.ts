// Each kubeconfig goes to the real kubectl and to Unwind, and a server says who it was shown.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { jest } from '@jest/globals';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { findContext } from '../../../cli/local/kubeconfig.ts';
import { Clusters } from '../../../activities/kubernetes/access.ts';
import { loopbackCertificate } from '../../../infra/lab/certificate.ts';
import {
  eventually,
  projectRoot,
  removeFolder,
  scratchFolder,
  tool,
} from '../../../infra/lab/process.ts';
import { BadInput } from '../../../model/errors.ts';

const folder = scratchFolder('kubeconfig');
const { cert, key } = loopbackCertificate(folder, ['api.internal']);
const API_VERSION = 'client.authentication.k8s.io/v1';
const tunnels = [];

function answer({ headersDistinct, socket }, response) {
  const headers = Object.entries(headersDistinct).filter(([name]) =>
    /^(authorization|impersonate-)/.test(name),
  );
  const shown = {
    ...Object.fromEntries(headers.map(([name, values]) => [name, values.join(' + ')])),
    ...(socket.getPeerCertificate?.().subject && { certificate: true }),
    ...(socket.servername && { servername: socket.servername }),
    ...(tunnels.some(({ localPort }) => localPort === socket.remotePort) && { proxied: true }),
  };
  response.writeHead(shown.authorization === 'Bearer revoked' ? 401 : 200);
  response.end(JSON.stringify(shown));
}
const secure = createServer(
  { cert, key, ca: cert, requestCert: true, rejectUnauthorized: false },
  answer,
);
const plain = createPlainServer(answer).on('connect', ({ url }, client) => {
  if (url.endsWith(':1')) return void tunnels.push(client.on('error', () => {}));
  const tunnel = connect(secure.address().port, '127.0.0.1', () => {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(tunnel).pipe(client);
  });
  for (const socket of [client, tunnel]) socket.on('error', () => {});
  tunnels.push(tunnel, client);
});
for (const server of [secure, plain]) await once(server.listen(0, '127.0.0.1'), 'listening');
const [SECURE, PLAIN] = [secure, plain].map((it) => `127.0.0.1:${it.address().port}`);
afterAll(() => {
  for (const tunnel of tunnels) tunnel.destroy();
  for (const server of [secure, plain]) server.close().closeAllConnections();
  removeFolder(folder);
});

let files = 0;
function write(text, name = `file-${files++}`) {
  writeFileSync(join(folder, name), text, { mode: 0o700 });
  return join(folder, name);
}
const CLUSTER = { server: `https://${SECURE}`, 'certificate-authority': 'tls.crt' };
const CONTEXT = { name: 'lab', context: { cluster: 'lab', user: 'lab' } };
const document = (user, cluster = {}) => ({
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name: 'lab', cluster: { ...CLUSTER, ...cluster } }],
  users: [{ name: 'lab', user }],
  contexts: [CONTEXT],
});
const kubeconfig = (user, cluster) => write(stringify(document(user, cluster)));
const reply = (status) =>
  JSON.stringify({ apiVersion: API_VERSION, kind: 'ExecCredential', status });
function plugin(script, more = {}) {
  const name = `plugin-${files++}`;
  write(`#!/bin/sh\n${script}\n`, name);
  const exec = { apiVersion: API_VERSION, command: `./${name}`, interactiveMode: 'IfAvailable' };
  return { exec: { ...exec, args: null, env: null, ...more } };
}
const printing = (token) => `echo '${reply({ token: '@' }).replace('@', `'"${token}"'`)}'`;

const open = (path, options) =>
  new Clusters(options).connect({ kubeconfig: path, context: 'lab' }, new AbortController().signal);
const unwind = async (path, options) => (await open(path, options)).call('/who');
async function kubectl(path, variables) {
  const options = {
    env: { KUBECONFIG: path, HOME: folder, ...variables },
    extendEnv: false,
    stdin: 'ignore',
  };
  const args = ['--context', 'lab', 'get', '--raw', '/who'];
  return JSON.parse((await execa(tool('kubectl'), args, options)).stdout);
}

const bearer = (token, more) => ({ authorization: `Bearer ${token}`, ...more });
const TOKEN = { token: 't' };
write('from-file\n', 'token');
mkdirSync(join(folder, 'other'));
write('other', 'other/token');

test.each([
  ['a token', kubeconfig(TOKEN), bearer('t')],
  ['a relative tokenFile', kubeconfig({ tokenFile: 'token' }), bearer('from-file')],
  ['a token and a tokenFile', kubeconfig({ ...TOKEN, tokenFile: 'token' }), bearer('from-file')],
  ['a password', kubeconfig({ username: 'a', password: 'b' }), { authorization: 'Basic YTpi' }],
  [
    'certificate files',
    kubeconfig({ 'client-certificate': 'tls.crt', 'client-key': 'tls.key' }),
    { certificate: true },
  ],
  [
    'certificate data',
    kubeconfig(
      { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) },
      { 'certificate-authority': '', 'certificate-authority-data': btoa(cert) },
    ),
    { certificate: true },
  ],
  [
    'impersonation',
    kubeconfig({
      ...TOKEN,
      as: 'ci',
      'as-uid': '7',
      'as-groups': ['a', 'b'],
      'as-user-extra': { 'acme.com/team': ['shop'] },
    }),
    bearer('t', {
      'impersonate-user': 'ci',
      'impersonate-uid': '7',
      'impersonate-group': 'a + b',
      'impersonate-extra-acme.com%2fteam': 'shop',
    }),
  ],
  ['a server with no scheme', kubeconfig(TOKEN, { server: PLAIN }), {}],
  ['plain HTTP', kubeconfig(TOKEN, { server: `http://${PLAIN}` }), {}],
  [
    'a server name',
    kubeconfig(TOKEN, { 'tls-server-name': 'api.internal' }),
    bearer('t', { servername: 'api.internal' }),
  ],
  [
    'a proxy',
    kubeconfig(TOKEN, { 'proxy-url': `http://${PLAIN}` }),
    bearer('t', { proxied: true }),
  ],
  [
    'YAML 1.1',
    write(`
apiVersion: v1
kind: Config
users: [{ name: first, user: &user { token: t } }, { name: lab, user: { <<: *user } }]
clusters: [{ name: lab, cluster: { server: "https://${SECURE}", insecure-skip-tls-verify: yes } }]
contexts: [${JSON.stringify(CONTEXT)}]`),
    bearer('t'),
  ],
  [
    'broken entries that are not used',
    write(
      JSON.stringify({
        ...document(TOKEN),
        clusters: [{ name: 'old', cluster: { server: '' } }, ...document().clusters],
        contexts: [{ name: 'old', context: { cluster: '', user: '' } }, CONTEXT],
      }),
    ),
    bearer('t'),
  ],
  [
    'several files, each with its own folder',
    [
      write(''),
      join(folder, 'missing'),
      write(stringify({ ...document({ tokenFile: 'token' }), clusters: null }), 'other/config'),
      kubeconfig(TOKEN),
    ].join(delimiter),
    bearer('other'),
  ],
  [
    'a plugin beside the file, with arguments and variables',
    kubeconfig(plugin(printing('$1-$TEAM'), { args: ['a'], env: [{ name: 'TEAM', value: 'b' }] })),
    bearer('a-b'),
  ],
  [
    'a plugin that gives a certificate',
    kubeconfig(
      plugin(`/bin/cat ${write(reply({ clientCertificateData: cert, clientKeyData: key }))}`),
    ),
    { certificate: true },
  ],
  [
    'a repeated key, and a second document',
    write(`${stringify(document(TOKEN))}kind: Config\n---\nkind: Config\n`),
    bearer('t'),
  ],
  ['a token beside a plugin', kubeconfig({ ...plugin('exit 1'), ...TOKEN }), bearer('t')],
])('Unwind and kubectl agree on %s', async (_name, path, shown) => {
  expect(await kubectl(path)).toEqual(shown);
  expect(await unwind(path)).toEqual(shown);
  expect(findContext('lab', path).context).toBe('lab');
});

describe('with HTTPS_PROXY', () => {
  const variables = { HTTPS_PROXY: `http://${PLAIN}`, NO_PROXY: '10.0.0.0/8' };
  beforeEach(() => void jest.replaceProperty(process, 'env', variables));
  afterEach(() => void jest.restoreAllMocks());

  test.each([
    ['https://api.internal', bearer('t', { servername: 'api.internal', proxied: true })],
    [`https://${SECURE}`, bearer('t')],
  ])('Unwind and kubectl agree on %s', async (server, shown) => {
    const path = kubeconfig(TOKEN, { server });
    expect(await kubectl(path, variables)).toEqual(shown);
    expect(await unwind(path)).toEqual(shown);
  });
});

test('a proxy that never answers holds no request past its deadline, and is named', async () => {
  const silent = { server: 'https://127.0.0.1:1', 'proxy-url': `http://me:s3cret@${PLAIN}` };
  const api = await open(kubeconfig(TOKEN, silent));
  const deadline = jest.spyOn(AbortSignal, 'timeout').mockReturnValue(AbortSignal.timeout(300));

  await expect(api.call('/who').finally(() => deadline.mockRestore())).rejects.toThrow(
    `through the proxy ${PLAIN}, does not answer`,
  );
});

test("`unwind gke-token` gives the token of the pod's Google identity", async () => {
  const metadata = createPlainServer(({ url }, response) => {
    const token = { access_token: url.includes('userinfo.email') && 'google', expires_in: 3600 };
    response.setHeader('Metadata-Flavor', 'Google').end(JSON.stringify(token));
  });
  await once(metadata.listen(0, '127.0.0.1'), 'listening');
  const env = Object.entries({
    GCE_METADATA_IP: `127.0.0.1:${metadata.address().port}`,
    GOOGLE_APPLICATION_CREDENTIALS: '',
    CLOUDSDK_CONFIG: folder,
    HOME: folder,
  }).map(([name, value]) => ({ name, value }));
  const command = `${process.execPath} ${join(projectRoot, 'cli/main.ts')} gke-token`;

  const shown = await kubectl(kubeconfig(plugin(command, { env }))).finally(() => metadata.close());

  expect(shown).toEqual(bearer('google'));
});

test('a plugin is told what kubectl tells it', async () => {
  const told = join(folder, 'told');
  const path = kubeconfig(
    plugin(`printf %s "$KUBERNETES_EXEC_INFO" > ${told}\n${printing('t')}`, {
      provideClusterInfo: true,
    }),
    { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }] },
  );
  const infoFrom = async (client) => (await client(path), JSON.parse(readFileSync(told, 'utf8')));

  const expected = await infoFrom(kubectl);

  expect(expected.spec).toMatchObject({
    interactive: false,
    cluster: { config: { audience: 'a' } },
  });
  expect(await infoFrom(unwind)).toEqual(expected);
});

test('a plugin runs once for many requests, and again when its token is rejected', async () => {
  const runs = join(folder, 'runs');
  const script = `[ -e ${runs} ] && token=fresh || token=revoked\necho >> ${runs}\n${printing('$token')}`;
  const api = await open(kubeconfig(plugin(script)));

  await expect(api.call('/who')).rejects.toMatchObject({ status: 401 });
  const shown = await Promise.all([1, 2, 3].map(() => api.call('/who')));

  expect(shown).toEqual([1, 2, 3].map(() => bearer('fresh')));
  expect(readFileSync(runs, 'utf8')).toBe('\n\n');
});

test('a plugin may leave a helper running, as one that starts an agent does', async () => {
  const path = kubeconfig(plugin(`sleep 5 >/dev/null &\n${printing('t')}`));
  expect(await unwind(path, { timeoutMs: 2000 })).toEqual(bearer('t'));
});

test('a plugin that hangs is stopped with its children, and what it said is shown', async () => {
  const pidFile = join(folder, 'pid');
  const script = `echo Enter the code AB12 >&2\nsleep 600 &\necho $! > ${pidFile}\nwait`;

  await expect(unwind(kubeconfig(plugin(script)), { timeoutMs: 2000 })).rejects.toThrow(
    /plugin .* gave no answer within 2 s.* It said: Enter the code AB12$/,
  );

  const status = `/proc/${readFileSync(pidFile, 'utf8').trim()}/status`;
  await eventually(
    'the child to end',
    () => !existsSync(status) || /zombie/.test(readFileSync(status, 'utf8')),
  );
});

test.each([
  ['prompts', plugin('echo MFA code: >&2; read code || exit 3'), /code 3\. It said: MFA code:$/],
  [
    'prints no credential',
    plugin('echo s3cret'),
    /printed no ExecCredential with .*certificate\.$/,
  ],
  [
    'repeats its secrets',
    plugin('echo "$2 $API_TOKEN" >&2; exit 1', {
      args: ['--client-secret', 's3cret'],
      env: [{ name: 'API_TOKEN', value: 'hunter2' }],
    }),
    /It said: \*\*\* \*\*\*$/,
  ],
  ['needs a terminal', plugin('', { interactiveMode: 'Always' }), /nobody is there to answer/],
  ["is Google's", plugin('', { command: './gke-gcloud-auth-plugin' }), /`unwind gke-token`/],
  [
    'is missing',
    plugin('', { command: './missing/aws', installHint: 'See the\nwiki.' }),
    /aws is not installed\. With cloud\.managed and no kubeconfig, .* See the wiki\.$/,
  ],
])('the error names the cause when a plugin %s', async (_name, user, message) => {
  await expect(unwind(kubeconfig(user))).rejects.toThrow(message);
});

test.each([
  [kubeconfig({ tokenFile: 'missing' }), /its tokenFile cannot be read: .*ENOENT/],
  [
    kubeconfig(TOKEN, { server: '' }),
    /lab in clusters cannot be used: server is missing or invalid/,
  ],
  [
    write('users:\n- user: { token: s3cret\n- a'),
    /is not a kubeconfig: line \d: is indented wrongly, or a bracket before it is not closed$/,
  ],
  [write('users:\n\t- user: { token: s3cret }'), /line 2: is indented with a tab; use spaces$/],
  [write('users:\n- user: { token: *s3cret }'), /quote any value that starts with \*$/],
  [write('s3cret'), /is not a kubeconfig: it is not a mapping$/],
  [write(stringify({ ...document(TOKEN), clusters: [] })), /no usable context named lab/],
])('a kubeconfig that cannot work is bad input, and is not quoted (%#)', async (path, message) => {
  const error = await unwind(path).catch((it) => it);
  expect(error).toBeInstanceOf(BadInput);
  expect(error.message).toMatch(message);
});
