import {
  configMap,
  deployment,
  manifest,
  namespace,
  rbac,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { toCached } from '../../../model/guard/cache.ts';
import { PLANNING_GRACE_SECONDS } from '../../../model/guard/exemptions.ts';
import { isGuardRefusal } from '../../../model/guard/verdict.ts';
import {
  bound,
  cacheOf,
  CLEANUP,
  deletionOf,
  operator,
  widget,
  WIDGETS,
} from '../../support/guard.ts';
import { ago, custom, objectOf, owner } from '../../support/planning.ts';

const ops = operator('ops/keeper');
const inUse = widget('shop/one');
const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
const LEASES = { apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['update'] };
const withMetadata = (plain, metadata) => ({
  ...plain,
  metadata: { ...plain.metadata, ...metadata },
});
const addedBy = (manager, finalizer = CLEANUP) => ({
  finalizers: [finalizer],
  managedFields: [
    { manager, fieldsV1: { 'f:metadata': { 'f:finalizers': { [`v:"${finalizer}"`]: {} } } } },
  ],
});

describe.each(Object.entries(ops))("an unknown operator's %s", (_name, part) => {
  test('is refused until the last finalizer is gone', () => {
    const guard = cacheOf(ops, inUse);
    expect(guard.outcome(part)).toBe('refused');
    expect(guard.text(part)).toContain(`Widget shop/one still carries the finalizer ${CLEANUP}.`);
    guard.set(widget('shop/one', { finalizers: ['foregroundDeletion'] }));
    expect(guard.verdict(part)).toMatchObject({ outcome: 'allowed', sentences: [] });
  });

  test('goes with the annotation, and only when it says true', () => {
    const annotated = (value) =>
      withMetadata(part, { annotations: { 'unwind/allow-delete': value } });
    const guard = cacheOf(ops, inUse);
    expect([guard.outcome(annotated('true')), guard.outcome(annotated('false'))]).toEqual([
      'allowed',
      'refused',
    ]);
  });

  test('is refused in a deletecollection and in a dry run', () => {
    const guard = cacheOf(ops, inUse);
    expect([guard.outcome(part, { name: '' }), guard.outcome(part, { dryRun: true })]).toEqual([
      'refused',
      'refused',
    ]);
  });

  test('goes during a hold, and not merely for being scaled to zero', () => {
    const outcome = (replicas, labels) =>
      cacheOf(operator('ops/keeper', { replicas, metadata: { labels } }), inUse).outcome(part);
    const held = { 'unwind/held': 'true' };
    expect([outcome(0, held), outcome(0, {}), outcome(1, held)]).toEqual([
      'warned',
      'refused',
      'refused',
    ]);
  });
});

test('a refusal names three objects, counts the rest, and gives the ways out', () => {
  const guard = cacheOf(ops, ...['a/1', 'a/2', 'b/3', 'b/4', 'c/5'].map((path) => widget(path)));
  expect(guard.verdict(ops.account).sentences).toEqual([
    'ServiceAccount ops/keeper is still in use, because Deployment ops/keeper needs it to remove its finalizers.',
    `Widget a/1, Widget a/2, Widget b/3 and 2 more still carry the finalizer ${CLEANUP}.`,
    expect.stringMatching(/Delete those objects first.*unwind down/),
    expect.stringContaining(
      'kubectl annotate serviceaccount keeper -n ops unwind/allow-delete=true',
    ),
  ]);
  expect(isGuardRefusal(guard.text(ops.account))).toBe(true);
  expect(isGuardRefusal('The volume is still in use')).toBe(false);
});

test('bystanders go in silence, in the namespace of the operator and in that of its objects', () => {
  const web = operator('ops/web', { rules: [LEASES] });
  const guard = cacheOf(ops, web, inUse, namespace('shop'));
  for (const part of [web.workload, web.account, web.role, web.binding, namespace('shop')])
    expect(guard.verdict(part)).toMatchObject({ outcome: 'allowed', sentences: [] });
});

test('a namespace that holds both the operator and its objects is refused, since it would hang', () => {
  const own = operator('pr-1/keeper', { local: true });
  expect(cacheOf(own, widget('pr-1/one')).outcome(own.home)).toBe('refused');
});

describe('what is never blocked', () => {
  const guard = cacheOf(ops, inUse);
  const byUid = { options: { preconditions: { uid: 'u' } } };

  test.each([
    'system:kube-controller-manager',
    'system:serviceaccount:kube-system:namespace-controller',
    'system:serviceaccount:kube-system:generic-garbage-collector',
  ])('%s', (username) =>
    expect(guard.outcome(ops.workload, { userInfo: { username } })).toBe('allowed'),
  );

  test('the garbage collector under another name, which deletes by UID what has an owner', () => {
    const owned = withMetadata(ops.workload, { ownerReferences: [{ uid: 'gone' }] });
    expect([
      guard.outcome(owned, byUid),
      guard.outcome(owned),
      guard.outcome(ops.workload, byUid),
    ]).toEqual(['warned', 'refused', 'refused']);
  });

  test('a namespace or CRD with an owner, unless that is known to stand', () => {
    const tenant = custom('Tenant', 'acme');
    const crd = manifest(
      'apiextensions.k8s.io/v1',
      'CustomResourceDefinition',
      'widgets.example.com',
    );
    const outcomes = (...others) => {
      const withOwner = cacheOf(ops, inUse, ...others);
      return [ops.home, crd]
        .map((part) => withOwner.outcome(withMetadata(part, owner(tenant)), byUid))
        .join();
    };
    expect([
      outcomes(tenant),
      outcomes(),
      outcomes(withMetadata(tenant, { deletionTimestamp: ago(1) })),
      outcomes(withMetadata(tenant, { uid: 'another' })),
    ]).toEqual(['refused,refused', 'warned,warned', 'warned,warned', 'warned,warned']);
  });

  test('anything in a Terminating namespace, and the roles of a controller there', () => {
    const going = cacheOf(ops, inUse, namespace('ops', { deletionTimestamp: ago(9) }));
    expect([ops.workload, ops.account, ops.role].map((part) => going.outcome(part))).toEqual([
      'allowed',
      'allowed',
      'warned',
    ]);
  });

  test('the dry run with which Unwind plans a teardown', () => {
    const options = { gracePeriodSeconds: PLANNING_GRACE_SECONDS };
    const requests = [{ options, dryRun: true }, { options }, { ...byUid, dryRun: true }];
    expect(requests.map((request) => guard.outcome(ops.home, request))).toEqual([
      'allowed',
      'refused',
      'refused',
    ]);
  });

  test('pods, ReplicaSets, updates and scaling', () => {
    expect([
      deletionOf(manifest('v1', 'Pod', 'ops/keeper')),
      deletionOf(manifest('apps/v1', 'ReplicaSet', 'ops/keeper')),
      deletionOf(ops.workload, { operation: 'UPDATE' }),
      deletionOf(ops.workload, { operation: 'UPDATE', subResource: 'scale' }),
    ]).toEqual([undefined, undefined, undefined, undefined]);
  });

  test('recreating a workload around its pods', () => {
    expect(guard.outcome(ops.workload, { options: { propagationPolicy: 'Orphan' } })).toBe(
      'warned',
    );
  });

  test('an upgrade that replaces a hook, unless that is the namespace', () => {
    const asHook = (part) => withMetadata(part, { annotations: { 'helm.sh/hook': 'pre-upgrade' } });
    expect([ops.binding, ops.home].map((part) => guard.outcome(asHook(part)))).toEqual([
      'warned',
      'refused',
    ]);
  });

  test('an upgrade that renames the workload, although the new one is not ready yet', () => {
    const annotations = {
      'meta.helm.sh/release-name': 'ops',
      'meta.helm.sh/release-namespace': 'ops',
    };
    const old = operator('ops/old', { metadata: { annotations, creationTimestamp: ago(900) } });
    const next = operator('ops/next', {
      ready: 0,
      metadata: { annotations, creationTimestamp: ago(1) },
    });
    expect(cacheOf(old, next, inUse).outcome(old.workload)).toBe('warned');
  });
});

describe('more than one candidate', () => {
  test('either of two running copies may go, and then the other may not', () => {
    const second = operator('spare/keeper');
    const guard = cacheOf(ops, second, inUse);
    expect(guard.text(ops.workload)).toContain('That is left to Deployment spare/keeper.');
    expect([ops.workload, second.workload].map((part) => guard.outcome(part))).toEqual([
      'warned',
      'warned',
    ]);
    guard.remove(ops.workload);
    expect(guard.outcome(second.workload)).toBe('refused');
  });

  test.each([
    ['scaled to zero', { replicas: 0 }],
    ['not ready', { ready: 0 }],
    ['confined to its own namespace', { local: true }],
    ['being deleted', { metadata: { deletionTimestamp: ago(1) } }],
  ])('a copy that is %s does not count', (_why, options) => {
    expect(cacheOf(ops, operator('spare/keeper', options), inUse).outcome(ops.workload)).toBe(
      'refused',
    );
  });

  test('two copies do not spare the account and the namespace that they share', () => {
    const twin = withMetadata(ops.workload, { name: 'twin' });
    const guard = cacheOf(ops, twin, inUse);
    expect([twin, ops.account, ops.home].map((part) => guard.outcome(part))).toEqual([
      'warned',
      'refused',
      'refused',
    ]);
  });

  test('an operator for each namespace answers only for its own', () => {
    const [one, two] = ['pr-1', 'pr-2'].map((home) =>
      operator(`${home}/widget-operator`, { local: true }),
    );
    const guard = cacheOf(one, two, widget('pr-2/one'));
    for (const part of Object.values(one))
      expect(guard.verdict(part)).toMatchObject({ outcome: 'allowed', sentences: [] });
    for (const part of Object.values(two)) expect(guard.outcome(part)).toBe('refused');
  });

  test("a tenant's own copy takes over in its namespace, and in no other", () => {
    const guard = cacheOf(ops, operator('shop/keeper', { local: true }), inUse);
    expect(guard.outcome(ops.workload)).toBe('warned');
    guard.set(widget('bank/two'));
    expect(guard.text(ops.workload)).toContain('Widget bank/two still carries');
    expect(guard.outcome(ops.workload)).toBe('refused');
  });

  test("of two that no name tells apart, the one that writes the kind's status is the controller", () => {
    const real = operator('ops/mill', {
      rules: [{ ...WIDGETS, resources: ['widgets', 'widgets/status'] }],
    });
    const pipeline = operator('shop/runner', { local: true });
    expect([ops, real].map((one) => cacheOf(one, pipeline, inUse).outcome(one.workload))).toEqual([
      'warned',
      'refused',
    ]);
  });

  test('a tool that may also update the kind is no copy, but a renamed copy is', () => {
    const real = operator('ops/widget-operator', { image: 'acme/mill:1' });
    const backup = operator('tools/backup', { image: 'acme/backup:1' });
    const guard = cacheOf(real, backup, inUse);
    expect([real, backup].map(({ workload }) => guard.outcome(workload))).toEqual([
      'refused',
      'warned',
    ]);
    const canary = operator('ops/widget-operator-canary', { image: 'acme/mill:2' });
    expect(cacheOf(real, canary, inUse).outcome(real.workload)).toBe('warned');
  });
});

describe('roles and bindings', () => {
  const outcomes = (extra, ...more) => {
    const guard = cacheOf(ops, extra, inUse, ...more);
    return [guard.outcome(extra.role), guard.outcome(extra.binding)];
  };

  test.each([
    ['ops/leader', 'refused'],
    ['kube-system/leader', 'refused'],
    ['shop/extra', 'refused'],
    ['elsewhere/extra', 'allowed'],
  ])('its further rights in %s are %s', (path, outcome) => {
    expect(outcomes(bound(path, 'ops/keeper', [LEASES]))).toEqual([outcome, outcome]);
  });

  test('one may go when another gives the same rights, and not when that gives fewer', () => {
    const same = bound('renamed', 'ops/keeper', [WIDGETS]);
    expect(cacheOf(ops, same, inUse).outcome(ops.binding)).toBe('allowed');
    for (const less of [{ verbs: ['patch'] }, { resourceNames: ['one'] }]) {
      const fewer = bound('renamed', 'ops/keeper', [{ ...WIDGETS, ...less }]);
      expect(cacheOf(ops, fewer, inUse).outcome(ops.binding)).toBe('refused');
    }
  });

  test('a part of an aggregated role counts only for rights on the kind itself', () => {
    const metadata = { labels: { part: 'yes' } };
    const parts = [WIDGETS, LEASES].map((rule, n) =>
      rbac('ClusterRole', `part-${n}`, { metadata, rules: [rule] }),
    );
    const role = {
      ...ops.role,
      rules: [WIDGETS, LEASES],
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: metadata.labels }] },
    };
    const guard = cacheOf({ ...ops, role }, ...parts, inUse);
    expect([...parts, role].map((part) => guard.outcome(part))).toEqual([
      'refused',
      'allowed',
      'refused',
    ]);
  });

  test('a binding for every ServiceAccount is not its own', () => {
    const everyone = bound('everyone', 'x/x', [LEASES]);
    everyone.binding.subjects = [{ kind: 'Group', name: 'system:serviceaccounts' }];
    expect(outcomes(everyone)).toEqual(['allowed', 'allowed']);
  });
});

describe('when it is unsure, it warns', () => {
  test('of a workload that may do anything, until something points to it', () => {
    const admin = operator('ops/robot', { rules: [EVERYTHING] });
    const guard = cacheOf(admin, inUse);
    expect(guard.outcome(admin.workload)).toBe('warned');
    guard.set(widget('shop/one', addedBy('robot')));
    expect(guard.outcome(admin.workload)).toBe('refused');
  });

  test('but not of such a workload when the controller is known to be another', () => {
    const admin = operator('ops/robot', { rules: [EVERYTHING] });
    expect(cacheOf(admin, ops, inUse).outcome(admin.workload)).toBe('allowed');
  });

  test('of rights that no known workload uses, and of a name alone', () => {
    const named = deployment('ops/widget-operator');
    const guard = cacheOf(ops.role, ops.binding, named, inUse);
    expect([ops.binding, ops.account, named].map((part) => guard.outcome(part))).toEqual([
      'warned',
      'warned',
      'warned',
    ]);
  });

  test.each([
    'widgets.example.com',
    'clusterroles.rbac.authorization.k8s.io',
    'deployments.apps',
    'namespaces',
  ])('while it cannot see %s', (name) => {
    const guard = cacheOf(ops, inUse);
    guard.cache.gaps.set(name, { reason: 'It is forbidden.', loading: false });
    expect(guard.outcome(ops.workload)).toBe('warned');
    guard.remove(inUse);
    expect(guard.text(ops.workload)).toContain('It is forbidden.');
  });

  test('but not for a kind that has nothing to do with it', () => {
    const guard = cacheOf(ops, inUse);
    guard.cache.gaps.set('secrets', { reason: 'It is forbidden.', loading: false });
    expect(guard.outcome(ops.workload)).toBe('refused');
  });
});

describe('forged finalizers', () => {
  test('a ConfigMap that the operator may not update holds nothing', () => {
    const real = operator('ops/widget-operator');
    const forged = configMap(
      'shop/forged',
      addedBy('widget-operator', 'widget.example.com/cleanup'),
    );
    expect(cacheOf(real, forged).outcome(real.workload)).toBe('allowed');
  });

  test('a controller of the catalogue is held by a Service, and not by a ConfigMap', () => {
    const controller = deployment('kube-system/aws-load-balancer-controller');
    const finalizers = ['service.k8s.aws/resources'];
    expect(cacheOf(controller, service('shop/web', { finalizers })).outcome(controller)).toBe(
      'refused',
    );
    expect(cacheOf(controller, configMap('shop/web', { finalizers })).outcome(controller)).toBe(
      'warned',
    );
  });

  test("a field manager's name does not pin a neighbour's workload that has no rights", () => {
    const web = deployment('bank/web');
    const outcome = (object) => cacheOf(web, object).outcome(web);
    expect([
      outcome(service('shop/forged', addedBy('web'))),
      outcome(service('bank/own', addedBy('web'))),
      outcome(widget('shop/one', addedBy('web'))),
    ]).toEqual(['warned', 'refused', 'refused']);
  });

  test('a finalizer that Unwind has put back does not make Unwind its controller', () => {
    const unwind = operator('unwind/unwind', { rules: [EVERYTHING] });
    expect(cacheOf(unwind, widget('shop/one', addedBy('unwind'))).outcome(unwind.home)).toBe(
      'warned',
    );
  });
});

test("parts that carry their own controller's finalizer do not block each other", () => {
  const own = operator('ops/keeper', { rules: [EVERYTHING] });
  const [account, role] = [own.account, own.role].map((part) =>
    withMetadata(part, addedBy('keeper')),
  );
  const guard = cacheOf({ ...own, account, role });
  expect([account, role, own.workload].map((part) => guard.outcome(part))).toEqual([
    'allowed',
    'allowed',
    'refused',
  ]);
});

test('a controller that puts its finalizer on every namespace, its own too, keeps its own', () => {
  const own = operator('ops/keeper', { rules: [EVERYTHING] });
  const [home, other] = [own.home, namespace('shop')].map((part) =>
    withMetadata(part, addedBy('keeper')),
  );
  const guard = cacheOf({ ...own, home }, other);
  expect([guard.outcome(home), guard.outcome(other)]).toEqual(['refused', 'allowed']);
  expect(guard.text(home)).toContain('Namespace shop');
  guard.remove(other);
  expect(guard.outcome(home)).toBe('allowed');
});

test.each([
  ['no instance', [], 'allowed'],
  ['an instance elsewhere', [widget('shop/one', { finalizers: [] })], 'refused'],
  ['a cluster-scoped instance', [widget('one', { finalizers: [] })], 'refused'],
  ['a plain instance beside its controller', [widget('ops/one', { finalizers: [] })], 'warned'],
  ['an instance with a finalizer beside its controller', [widget('ops/one')], 'refused'],
])('a CRD with %s', (_what, instances, outcome) => {
  const crd = manifest(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    'widgets.example.com',
  );
  expect(cacheOf(ops, ...instances).outcome(crd)).toBe(outcome);
});

test('the cache keeps no variable, annotation or plain Secret, and forgets what has gone', () => {
  const copy = { annotations: { note: 'hunter2' }, finalizers: [CLEANUP] };
  const workload = deployment('ops/web', copy, {
    containers: [{ image: 'web', args: ['hunter2'], env: [{ value: 'hunter2' }] }],
  });
  const kept = [workload, secret('ops/key', copy, 'hunter2')].map((plain) =>
    toCached(objectOf(plain)),
  );
  expect(JSON.stringify(kept)).toContain(CLEANUP);
  expect(JSON.stringify(kept)).not.toContain('hunter2');
  expect(toCached(objectOf(secret('ops/plain')))).toBeUndefined();

  const guard = cacheOf(ops, inUse);
  for (const plain of [...Object.values(ops), inUse]) guard.remove(plain);
  const { controllers, objects } = guard.cache;
  expect([controllers.size, objects.size, [...objects.finalized]]).toEqual([0, 0, []]);
});
