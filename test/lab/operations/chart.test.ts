import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, parseAllDocuments } from 'yaml';
import { projectRoot, tool } from '../../../infra/lab/process.ts';
import { readYaml } from '../../../model/input/yaml.ts';
import { Config } from '../../../worker/config.ts';
import { helm } from '../../support/installation.ts';

const infra = (path) => join(projectRoot, 'infra', path);
const example = parse(readFileSync(infra('examples/values.yaml'), 'utf8'));
const render = async (values) =>
  parseAllDocuments(await helm(['template', 'unwind'], { ...example, ...values })).map((one) =>
    one.toJS(),
  );

test("the example gives each half a valid config, and the workers' needs no token", async () => {
  const [api, worker] = (await render({})).filter(({ kind }) => kind === 'ConfigMap');
  const load = ({ data }, variables) =>
    readYaml(Config, {
      name: 'unwind.yaml',
      bytes: Buffer.from(data['unwind.yaml']),
      variables: { SIGNING_KEY: 'k'.repeat(32), ...variables },
    });
  expect(load(api, { ONCALL_TOKEN: 'token' })).toMatchObject({ listen: '0.0.0.0:8080' });
  expect(load(worker, {})).toMatchObject({
    workerListen: '0.0.0.0:9090',
    clusters: { preview: { inCluster: true, cloud: { account: 'dev' } } },
  });
});

test('the halves scale apart, and monitoring is there when asked for', async () => {
  const on = { enabled: true };
  const all = await render({
    api: { replicas: null },
    worker: { replicas: 7 },
    serviceMonitor: on,
    prometheusRule: on,
  });
  const specs = (wanted) => all.filter(({ kind }) => kind === wanted).map(({ spec }) => spec);
  expect(specs('Deployment').map(({ replicas }) => replicas)).toEqual([undefined, 7]);
  expect(specs('ServiceMonitor')).toHaveLength(1);
  expect(specs('PrometheusRule')).toEqual([
    parse(readFileSync(infra('alerts/rules.yaml'), 'utf8')),
  ]);
});

test('only the workers get the token for pull requests', async () => {
  const pullRequests = [{ provider: 'github', token: '${GITHUB_TOKEN}', repositories: ['acme/*'] }];
  const all = await render({ config: { ...example.config, pullRequests } });
  const configs = all.filter(({ kind }) => kind === 'ConfigMap');
  expect(configs.map(({ data }) => parse(data['unwind.yaml']).pullRequests)).toEqual([
    undefined,
    pullRequests,
  ]);
});

test('only the workers get hooks, and the right to create Jobs only if a hook is one', async () => {
  const job = { template: { spec: { containers: [{ image: 'sql', args: ['{{name}}'] }] } } };
  const hooks = [{ name: 'drop', when: 'after', job, env: { PASSWORD: '${DB_PASSWORD}' } }];
  const rbac = { helmHooks: false };
  const plain = await render({ rbac });
  const all = await render({ rbac, config: { ...example.config, hooks } });
  const configs = all.filter(({ kind }) => kind === 'ConfigMap');
  expect(configs.map(({ data }) => parse(data['unwind.yaml']).hooks)).toEqual([undefined, hooks]);
  const creatable = (objects) =>
    objects
      .find(({ kind }) => kind === 'ClusterRole')
      .rules.flatMap(({ verbs, resources }) => (verbs.includes('create') ? resources : []));
  expect([creatable(plain), creatable(all)]).toEqual([[], ['jobs']]);
});

test('with no local cluster, nobody gets rights or a token', async () => {
  const all = await render({ localCluster: '' });
  expect(all.filter(({ kind }) => kind.includes('Role'))).toEqual([]);
  const accounts = all.filter(({ kind }) => kind === 'ServiceAccount');
  expect(accounts.map((one) => one.automountServiceAccountToken)).toEqual([false, false]);
});

test('the guard gets no account or key, and can use a certificate of your own', async () => {
  const tls = { existingSecret: 'mine', caBundle: 'PEM' };
  const all = await render({ guard: { enabled: true, mode: 'warn', tls } });
  const guards = (wanted) =>
    all.find(({ kind, metadata }) => kind === wanted && metadata.name.endsWith('-guard'));
  expect(Object.keys(parse(guards('ConfigMap').data['unwind.yaml']))).toEqual([
    'clusters',
    'guard',
    'shutdownDelay',
  ]);
  expect(guards('ConfigMap').data['unwind.yaml']).toContain('mode: warn');
  expect(guards('Deployment').spec.template.spec.containers[0].envFrom).toBeUndefined();
  expect(guards('Secret')).toBeUndefined();
  expect(guards('ValidatingWebhookConfiguration').webhooks[0].clientConfig.caBundle).toBe(
    btoa('PEM'),
  );
  await expect(
    render({ guard: { enabled: true, tls: { existingSecret: 'mine' } } }),
  ).rejects.toThrow('needs guard.tls.caBundle');
});

test.each([
  [{ archive: '' }, 'config.archive is required'],
  [{ temporal: {} }, 'config.temporal.address is required'],
  [{ auth: {} }, 'config.auth is required'],
  [{ auth: { tokens: [{ token: 'in-plain-text' }] } }, 'in plain text'],
  [{ auth: { slack: { signingSecret: 'in-plain-text' } } }, 'in plain text'],
  [{ pullRequests: [{ token: 'in-plain-text' }] }, 'in plain text'],
  [{ hooks: [{ http: { headers: { Authorization: 'Bearer abc' } } }] }, 'in plain text'],
])('the config %j is refused', async (change, message) => {
  await expect(render({ config: { ...example.config, ...change } })).rejects.toThrow(message);
});

// Setup installs it wherever there is apt-get, and CI does not run without it.
const withPromtool = spawnSync(tool('promtool'), ['--version']).error ? test.skip : test;

withPromtool('promtool finds that each alert fires when it should', () => {
  const args = ['test', 'rules', infra('alerts/rules.test.yaml')];
  expect(execFileSync(tool('promtool'), args, { encoding: 'utf8' })).toContain('SUCCESS');
});
