import * as fc from 'fast-check';
import { manifest, namespace } from '../../../infra/lab/manifests.ts';
import {
  expectAsks,
  expectGoesAhead,
  object,
  OURS,
  RETAIN,
  SELECTING,
} from '../../support/evidence.ts';
import { hook, installedBy, job, RBAC, record } from '../../support/helm.ts';
import { teardownOverMemory } from '../../support/memory-api.ts';
import { ago } from '../../support/planning.ts';

const judge = (hooks, others = [], spec?) =>
  teardownOverMemory(spec)([record({ hooks }), ...others]);
const steps = ({ situation }) =>
  situation.plan.tasks.map(({ action, target }) => `${action} ${target.name}`);
const POST = { events: ['post-delete'] };

const rule = (resource, verb, group = '') => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [verb],
});
const role = (...rules) => manifest(RBAC, 'Role', 'cleanup', { rules });
const ACCOUNT = { kind: 'ServiceAccount', name: 'cleanup', namespace: 'pr-1' };
const grant = (kind, name, subject = ACCOUNT) => ({ roleRef: { kind, name }, subjects: [subject] });
const binding = (...args) => manifest(RBAC, 'RoleBinding', 'binding', grant(...args));
const container = (more) => job('cleanup', { containers: [{ name: 'main', ...more }] });
const ADMIN = object(RBAC, 'ClusterRole', 'cluster-admin', {}, { rules: [rule('*', '*', '*')] });
const APP = object('apps/v1', 'Deployment', 'pr-1/web', installedBy());

test("hooks run by weight and then by name, around the release's objects", async () => {
  const hooks = [
    hook(job('last'), POST),
    hook(job('b'), { weight: 10 }),
    hook(job('a'), { weight: 10 }),
    hook(job('z'), { weight: -1 }),
    hook(job('c'), { weight: 9, events: ['pre-delete', 'post-delete'] }),
    hook(job('never'), { events: ['post-install', 'test'] }),
  ];
  const outcome = await judge(hooks, [APP]);
  expect(steps(outcome).join()).toBe(
    'run z,run c,run a,run b,delete web,run last,run c,delete pr-1',
  );
  expect(outcome.writes).toEqual(['Job hook pr-1/z']);
});

test('the usual ServiceAccount, Role, RoleBinding and Job need nobody', async () => {
  const plain = [
    manifest('v1', 'ServiceAccount', 'cleanup'),
    role(
      rule('configmaps', '*'),
      rule('widgets', 'delete', 'example.com'),
      rule('deployments/scale', 'patch', 'apps'),
      rule('deployments', 'delete', '*'),
    ),
    binding('Role', 'cleanup'),
    job('job', {
      serviceAccountName: 'cleanup',
      hostNetwork: false,
      securityContext: { runAsUser: 0 },
    }),
  ];
  const outcome = await judge(
    plain.map((each, index) => hook(each, { weight: Math.floor(index / 3) })),
  );
  expectGoesAhead(outcome);
  expect(outcome.writes).toEqual(['Role hook pr-1/cleanup']);
});

test.each([
  ['another namespace', [job('shop/cleanup')], 'shop is not part of the environment'],
  ['a cluster-scoped kind', [manifest(RBAC, 'ClusterRole', 'a')], 'cluster-scoped'],
  [
    'a custom kind',
    [manifest('argoproj.io/v1alpha1', 'Application', 'a')],
    'creates no Application',
  ],
  ['a look-alike kind', [manifest('example.com/v1', 'Job', 'a')], 'creates no Job'],
  ['a List', [{ ...manifest('v1', 'List', 'a'), items: [ADMIN] }], 'creates no List'],
  ['a path for a version', [manifest('../../apis/v1', 'Pod', 'a')], 'not one Kubernetes object'],
  ['the host network', [job('a', { hostNetwork: true })], 'hostNetwork'],
  ['a host path', [job('a', { volumes: [{ hostPath: { path: '/' } }] })], 'hostPath'],
  ['a privileged container', [container({ securityContext: { privileged: true } })], 'privileged'],
  [
    'a capability',
    [container({ securityContext: { capabilities: { add: ['SYS_ADMIN'] } } })],
    'capabilities',
  ],
  [
    'a Pod on a node of its choice',
    [manifest('v1', 'Pod', 'a', { spec: { nodeName: 'cp' } })],
    'nodeName',
  ],
  [
    'a token',
    [manifest('v1', 'Secret', 'a', { type: 'kubernetes.io/service-account-token' })],
    'token',
  ],
  ['every right', [role(rule('*', '*', '*'))], '* on *.*'],
  ['every read', [role(rule('*', 'get'))], 'get on *'],
  ['writes in every group', [role(rule('configmaps', 'create', '*'))], 'configmaps.*'],
  ['exec', [role(rule('pods/exec', 'get'))], 'pods/exec'],
  ['the making of pods', [role(rule('pods', 'create'))], 'create on pods'],
  ['escalation', [role(rule('roles', 'escalate', 'rbac.authorization.k8s.io'))], 'escalate'],
  ['impersonation', [role(rule('serviceaccounts', '*'))], '* on serviceaccounts'],
  ["its namespace's labels", [role(rule('namespaces', 'patch'))], 'patch on namespaces'],
  ['the end of its quota', [role(rule('resourcequotas', 'delete'))], 'resourcequotas'],
  [
    'cluster-admin',
    [binding('ClusterRole', 'cluster-admin')],
    'binds the ClusterRole cluster-admin',
  ],
  ['a role that is yet to be made', [binding('Role', 'later')], 'will not be there'],
  [
    'rights for a person',
    [role(), binding('Role', 'cleanup', { kind: 'User', name: 'x' })],
    'User x',
  ],
  [
    "rights for a neighbour's account",
    [role(), binding('Role', 'cleanup', { ...ACCOUNT, namespace: 'shop' })],
    'own namespace',
  ],
])('a hook that asks for %s is not run, and nothing starts', async (_, plain, reason) => {
  expectAsks(
    await judge(
      plain.map((each) => hook(each, POST)),
      [ADMIN],
    ),
    'skip-hook',
    reason,
  );
});

test("the record's own word on a hook's kind counts for nothing", async () => {
  const disguised = hook(manifest(RBAC, 'ClusterRoleBinding', 'a'), { kind: 'ConfigMap' });
  expectAsks(await judge([disguised]), 'skip-hook', 'ClusterRoleBinding hook');
});

test('a Job is not run without its rights, and one approval covers both', async () => {
  const plain = [
    manifest(RBAC, 'ClusterRoleBinding', 'a', grant('ClusterRole', 'view')),
    job('b', { serviceAccountName: 'cleanup' }),
    job('c'),
  ];
  const { asks } = await judge(plain.map((each) => hook(each)));
  expect(asks).toMatchObject([{ targets: [{ name: 'a' }, { name: 'b' }] }]);
});

test("a Job may use the release's own rights, and not those that someone else gave an account", async () => {
  const hooks = [
    hook(job('a', { serviceAccountName: 'cleanup' })),
    hook(role(rule('pods', 'create'))),
  ];
  const bound = (metadata) => [
    ADMIN,
    object(RBAC, 'ClusterRoleBinding', 'b', metadata, grant('ClusterRole', 'cluster-admin')),
  ];
  expectGoesAhead(await judge(hooks, bound(installedBy())));
  expectAsks(await judge(hooks, bound({})), 'skip-hook', 'ClusterRoleBinding b gives rights');
  for (const going of [OURS, installedBy('pr-1', 'operator')]) {
    const outcome = await judge(hooks.slice(0, 1), bound(going), SELECTING.spec);
    expectAsks(outcome, 'skip-hook', 'ClusterRoleBinding b gives rights');
  }
});

test("a hook's Role does not vouch for the stronger one whose name it has", async () => {
  const leftover = { annotations: { 'helm.sh/hook': 'pre-install' } };
  const strong = object(RBAC, 'Role', 'pr-1/cleanup', leftover, { rules: ADMIN.rules });
  const outcome = await judge([hook(role()), hook(binding('Role', 'cleanup'))], [strong]);
  expectAsks(outcome, 'skip-hook', 'binds the Role cleanup, which grants');
});

test('only a record in a Secret shows that its writer may write Secrets', async () => {
  const hooks = [hook(role(rule('secrets', 'create')))];
  expectGoesAhead(await judge(hooks));
  expectAsks(
    await teardownOverMemory()([record({ hooks, kind: 'ConfigMap' })]),
    'skip-hook',
    'secrets',
  );
});

test.each([
  ['replace what is retained', manifest('v1', 'ConfigMap', 'data'), RETAIN, 'which is kept'],
  [
    "replace another release's object",
    manifest('v1', 'ConfigMap', 'data'),
    installedBy('pr-1', 'other'),
    "not the release's",
  ],
  [
    'replace what a controller must finalize',
    manifest('v1', 'ConfigMap', 'data'),
    { finalizers: ['example.com/cleanup'] },
    "not the release's",
  ],
  [
    'delete what is retained',
    role(rule('configmaps', 'delete')),
    RETAIN,
    'could delete ConfigMap pr-1/data',
  ],
])('a hook may not %s', async (_, plain, metadata, reason) => {
  expectAsks(
    await judge([hook(plain)], [object('v1', 'ConfigMap', 'pr-1/data', metadata)]),
    'skip-hook',
    reason,
  );
});

test('before-hook-creation replaces a plain object that goes anyway, but no account', async () => {
  const stale = object('batch/v1', 'Job', 'pr-1/cleanup');
  expectGoesAhead(await judge([hook(job())], [stale]));
  const once = hook(job(), { delete_policies: ['hook-succeeded'] });
  expectAsks(await judge([once], [stale]), 'skip-hook', "not the release's");
  const account = object('v1', 'ServiceAccount', 'pr-1/cleanup');
  expectAsks(await judge([hook(account)], [account]), 'skip-hook', "not the release's");
});

test('a second namespace takes a hook if the spec names both, and not if a selector joins them', async () => {
  const args = [[hook(job('shop/cleanup'))], [namespace('pr-1', OURS), namespace('shop', OURS)]];
  expectGoesAhead(await judge(...args, { namespaces: ['pr-1', 'shop'] }));
  expectAsks(await judge(...args, { selector: 'env=pr-1' }), 'skip-hook', 'Only a selector');
});

test("a hook's object gets nothing that would change the plan", async () => {
  const metadata = {
    generateName: 'cleanup-',
    finalizers: ['example.com/x'],
    ownerReferences: [{ uid: 'x' }],
    labels: { 'unwind/protect': 'true', 'egress-policy': 'open' },
    annotations: installedBy('shop', 'app', { 'helm.sh/resource-policy': 'keep' }).annotations,
  };
  const { actions } = await judge([
    hook({ ...job(), metadata, spec: { ttlSecondsAfterFinished: 0 } }),
  ]);
  expect(actions[0].task.work.hook.run.object.manifest).toEqual({
    ...job(),
    metadata: {
      name: 'cleanup-unwind',
      namespace: 'pr-1',
      labels: { 'egress-policy': 'open' },
      annotations: { 'helm.sh/hook': 'pre-delete' },
    },
    spec: { ttlSecondsAfterFinished: 600 },
  });
});

test('an empty label and a long generateName give a Job that the API server accepts', async () => {
  const metadata = { generateName: `${'a'.repeat(62)}-`, labels: { version: null } };
  const { actions } = await judge([hook({ ...job(), metadata })]);
  const { name, labels } = actions[0].task.work.hook.run.object.manifest.metadata;
  expect([name.length, labels]).toEqual([63, { version: '' }]);
});

test('no manifest breaks planning, or is run outside the namespace', async () => {
  const kinds = [job(), role(), binding('Role', 'cleanup'), manifest('v1', 'Pod', 'a')];
  const keys = fc.constantFrom(
    'spec',
    'rules',
    'roleRef',
    'subjects',
    'template',
    'name',
    'namespace',
    'labels',
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.jsonValue({ maxDepth: 1 }),
      fc.dictionary(keys, tie('value')),
    ),
  }));
  const fields = fc.dictionary(keys, value, { maxKeys: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...kinds), fields, fields, async (plain, body, metadata) => {
      const forged = { ...plain, ...body, metadata: { ...plain.metadata, ...metadata } };
      const { actions } = await judge([hook(plain, { manifest: JSON.stringify(forged) })]);
      for (const { task } of actions) expect(task.work.hook.run.object.namespace).toBe('pr-1');
    }),
    { seed: 12, numRuns: 150 },
  );
});

describe('no hook is run', () => {
  const hooks = [hook(job()), hook(job(), POST)];
  test.each([
    ['with helmHooks: false', [], { helmHooks: false }, 'the spec turns them off'],
    [
      'in a Terminating namespace',
      [namespace('pr-1', { deletionTimestamp: ago(1) })],
      {},
      'already being deleted',
    ],
  ])('%s, and the plan says so', async (_, others, spec, reason) => {
    const outcome = await judge(hooks, [APP, ...others], spec);
    expect([steps(outcome), outcome.asks]).toEqual([['delete pr-1'], []]);
    expect(outcome.situation.plan.caveats).toEqual([expect.stringContaining(reason)]);
  });

  test('once someone deletes the namespace midway, and only then does the receipt name it', async () => {
    const post = record({ hooks: [hook(job('farewell'), POST)] });
    const list = teardownOverMemory();
    await list([post, APP], { write: true });
    const going = [post, namespace('pr-1', { deletionTimestamp: ago(1) })];
    const { plan, ledger } = (await list(going)).situation;
    expect(plan.caveats).toEqual([expect.stringContaining('Job hook pr-1/farewell')]);

    const target = { uid: 'hook:helm:pr-1/app:post-delete:Job:pr-1/farewell:1' };
    ledger.apply({ hooks: [{ target, state: 'succeeded' }] });
    expect((await list(going)).situation.plan.caveats).toEqual([]);
  });

  test('in a retained namespace, in a drain, or once Helm has uninstalled it', async () => {
    expect(steps(await judge(hooks, [namespace('pr-1', RETAIN)]))).toEqual([]);
    expect(steps(await judge(hooks, [], { mode: 'drain' }))).toEqual([]);
    const uninstalled = record({ hooks, status: 'uninstalled' });
    expect(steps(await teardownOverMemory()([uninstalled]))).toEqual(['delete pr-1']);
  });

  test('from an older revision, even once the newest has gone', async () => {
    const list = teardownOverMemory();
    const older = record({ hooks, revision: 9 });
    expect(steps(await list([older, record({ revision: 10 })]))).toEqual(['delete pr-1']);
    expect(steps(await list([older]))).toEqual(['delete pr-1']);
  });
});

describe("a release that Flux's HelmRelease manages", () => {
  const flux = (spec = {}, finalizers = ['finalizers.fluxcd.io']) =>
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'pr-1/app', { finalizers }, { spec });
  const suspension = ({ situation }) =>
    situation.plan.tasks.find(({ work }) => work.first).work.first[0].value;
  const hooks = [hook(job())];
  const labels = {
    'helm.toolkit.fluxcd.io/name': 'app',
    'helm.toolkit.fluxcd.io/namespace': 'pr-1',
  };
  const spilled = object('v1', 'ConfigMap', 'shop/theirs', { labels });

  test('has its hooks run by Flux alone', async () => {
    const outcome = await judge(hooks, [flux()]);
    expect([steps(outcome), suspension(outcome)]).toEqual([
      ['stop app', 'delete app', 'delete pr-1'],
      false,
    ]);
  });

  test('is not uninstalled by Flux when hooks are off', async () => {
    const outcome = await judge(hooks, [flux()], { helmHooks: false });
    expect([steps(outcome), suspension(outcome)]).toEqual([
      ['stop app', 'delete app', 'delete pr-1'],
      true,
    ]);
  });

  test.each([
    ['its uninstall would go too far', [flux(), spilled]],
    ['it has no finalizer', [flux({}, [])]],
    ['it manages another release', [flux({ releaseName: 'other' })]],
  ])('has them run by Unwind when %s', async (_, others) => {
    expect(steps(await judge(hooks, others)).slice(0, 2)).toEqual(['stop app', 'run cleanup']);
  });

  test('that turns hooks off outlasts the record, which would otherwise bring them back', async () => {
    const outcome = await judge(hooks, [flux({ uninstall: { disableHooks: true } }), spilled]);
    expect(steps(outcome)).toEqual(['stop app', 'delete pr-1', 'delete app']);
  });
});
