// Environments whose reach does not end at their namespace.
import {
  boundVolume,
  claim,
  configMap,
  deployment,
  ingress,
  manifest,
  namespace,
  rbac,
  service,
} from '../../../infra/lab/manifests.ts';
import { Catalogue } from '../../../model/controllers/finalizers.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { planHold } from '../../../model/hold.ts';
import { decideKept } from '../../../model/planning/keeping.ts';
import { buildPlan } from '../../../model/planning/planner.ts';
import { isRegenerated } from '../../../model/snapshot/restorable.ts';
import {
  ago,
  custom,
  environmentOf,
  HELD,
  NOW,
  objectOf,
  owner,
  situationOf,
  uidOf,
  uids,
} from '../../support/planning.ts';

const RETAIN = { annotations: { 'unwind/retain': 'true' } };
const OURS = { labels: { env: 'pr-1' } };
const SELECTING = { spec: { namespaces: ['pr-1'], selector: 'env=pr-1' } };
const HELM = {
  annotations: { 'meta.helm.sh/release-namespace': 'pr-1', 'meta.helm.sh/release-name': 'app' },
};
const situation = (manifests, options?) =>
  situationOf([namespace('pr-1'), namespace('pr-12'), ...manifests], options);
const planOf = (manifests, options?) => situation(manifests, options).plan;
const refusalsOf = (...args) => planOf(...args).refusals.map(({ reason }) => reason);
const steps = ({ tasks }) => tasks.map(({ id }) => id);

/** A Deployment whose ServiceAccount may change these resources in the whole cluster. */
function controller(path, group, resource, { metadata = {}, access = {}, pod = {} } = {}) {
  const [home, name] = path.split('/');
  return [
    deployment(path, metadata, { serviceAccountName: name, ...pod }),
    manifest('v1', 'ServiceAccount', path),
    rbac('ClusterRole', name, {
      metadata: access,
      rules: [{ apiGroups: [group], resources: [resource], verbs: ['update'] }],
    }),
    rbac('ClusterRoleBinding', name, {
      metadata: access,
      roleRef: { kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', name, namespace: home }],
    }),
  ];
}
const operator = (options?) => controller('pr-1/manager', 'example.com', 'widgets', options);
const theirWidget = custom('Widget', 'pr-12/w', HELD);

describe('a controller that others use', () => {
  test('is refused even when retained by itself, and only a retained namespace lifts that', () => {
    const retained = operator({ metadata: RETAIN, access: OURS });
    expect(refusalsOf([...retained, theirWidget], SELECTING)).toEqual([
      expect.stringContaining('only controller for Widget pr-12/w'),
    ]);
    const whole = [namespace('pr-1', RETAIN), ...operator({ access: OURS }), theirWidget];
    expect(situationOf(whole, SELECTING).plan).toMatchObject({ refusals: [], tasks: [] });
  });

  test('is refused when its users cannot be listed', () => {
    const env = environmentOf([namespace('pr-1'), ...operator(), custom('Widget', 'pr-1/own')]);
    env.inventory.gaps.push({ what: 'Widget.example.com', cause: 'forbidden', inScope: false });
    expect(buildPlan(env, decideKept(env)).refusals).toMatchObject([
      { reason: expect.stringContaining('cannot be listed') },
    ]);
  });

  test('is refused by a drain that would take it along with its owner, and by no other', () => {
    const drain = { spec: { mode: 'drain' } };
    const parent = custom('Package', 'pr-1/p', HELD);
    const owned = operator({ metadata: owner(parent) });
    expect(refusalsOf([parent, ...owned, theirWidget], drain)).toHaveLength(1);
    expect(refusalsOf([...operator(), theirWidget], drain)).toEqual([]);
  });

  test.each([
    ['its Helm release', { metadata: HELM }],
    ['a variable', { pod: { containers: [{ env: [{ value: 'example.com/proxy' }] }] } }],
  ])('is known to serve a class by %s', (_, options) => {
    const manifests = [
      ...controller('pr-1/proxy', 'networking.k8s.io', 'ingresses/status', options),
      manifest('networking.k8s.io/v1', 'IngressClass', 'proxy', {
        metadata: HELM,
        spec: { controller: 'example.com/proxy' },
      }),
    ];
    const theirs = ingress('pr-12/web', 'example.com', {}, { ingressClassName: 'proxy' });
    expect(refusalsOf(manifests)).toEqual([]);
    expect(refusalsOf([...manifests, theirs])).toEqual([expect.stringContaining('pr-12/web')]);
  });
});

test('a retained object keeps the operator that holds its finalizer, with its rights', () => {
  const widget = custom('Widget', 'pr-1/w', { ...HELD, ...RETAIN });
  const manifests = [...operator({ access: OURS }), widget, configMap('pr-1/plain')];
  expect(steps(planOf(manifests, SELECTING))).toEqual(['delete:ConfigMap/plain']);
});

test.each([
  ['whose finalizer could delete its child outside', HELD, (it) => [owner(it), {}]],
  ['that something outside names', {}, () => [{}, { spec: { templateRef: { name: 'base' } } }]],
])('a selected object %s is kept', (_, metadata, tie) => {
  const selected = custom('Template', 'base', { ...OURS, ...metadata });
  const theirs = custom('Widget', 'pr-12/w', ...tie(selected));
  expect(steps(planOf([selected], SELECTING))).toContain('delete:Template/base');
  expect(steps(planOf([selected, theirs], SELECTING))).toEqual(['delete:Namespace/pr-1']);
});

test("a tenant's namespace goes when it is named, and not when a selector merely finds it", () => {
  const tenant = custom('Tenant', 'team');
  const manifests = [
    tenant,
    namespace('pr-1', { ...OURS, ...owner(tenant) }),
    configMap('pr-1/quota', owner(tenant)),
  ];
  expect(steps(situationOf(manifests).plan)).toEqual(['delete:Namespace/pr-1']);
  const found = situationOf(manifests, { spec: { selector: 'env=pr-1' } }).plan;
  expect([steps(found), uids(found.kept)]).toEqual([[], ['Namespace/pr-1', 'ConfigMap/quota']]);
});

test("a Helm release's cluster-scoped objects are reported as kept", () => {
  expect(uids(planOf(operator({ access: HELM })).kept)).toEqual([
    'ClusterRole/manager',
    'ClusterRoleBinding/manager',
  ]);
});

test('a volume goes before the namespace that its provisioner runs in', () => {
  const data = claim('pr-1/data');
  const volume = boundVolume({ metadata: { ...data.metadata, uid: uidOf(data) } }, 'Delete', 'v', {
    finalizers: ['external-provisioner.volume.kubernetes.io/finalizer'],
  });
  const order = (home) => steps(planOf([data, volume, deployment(`${home}/nfs-csi-controller`)]));
  const [ofVolume, ofNamespace] = [`delete:${uidOf(volume)}`, 'delete:Namespace/pr-1'];
  expect(order('pr-1')).toEqual(['delete:PersistentVolumeClaim/data', ofVolume, ofNamespace]);
  expect(order('pr-12')).toEqual([ofNamespace, ofVolume]);
});

describe("what Crossplane made for an environment's claim", () => {
  const request = custom('Db', 'pr-1/db', {
    finalizers: ['finalizer.apiextensions.crossplane.io'],
  });
  const instance = (metadata = {}, home = 'pr-1') =>
    custom('Instance', 'db-x1', {
      finalizers: ['finalizer.managedresource.crossplane.io'],
      labels: { 'crossplane.io/claim-namespace': home, 'crossplane.io/claim-name': 'db' },
      ...metadata,
    });

  test('is never deleted directly, but is waited for once it is going', () => {
    const going = { deletionTimestamp: ago(5) };
    expect(steps(planOf([instance()]))).toEqual(['delete:Namespace/pr-1']);
    expect(steps(planOf([instance(going, 'pr-12')]))).toEqual(['delete:Namespace/pr-1']);
    expect(steps(planOf([instance(going)]))[0]).toBe('delete:Instance/db-x1');
    expect(uids(situationOf([instance()]).plan.kept)).toEqual(['Instance/db-x1']);
  });

  test('protects or retains its claim', () => {
    const protect = { annotations: { 'unwind/protect': 'true' } };
    expect(refusalsOf([request, instance(protect)])).toEqual([expect.stringContaining('db-x1')]);
    expect(steps(planOf([request, instance(RETAIN)]))).toEqual([]);
  });
});

describe('GitOps', () => {
  const application = (name, destination, resources) =>
    custom(
      'Application',
      `argocd/${name}`,
      {},
      { spec: { destination, syncPolicy: { automated: {} } }, status: { resources } },
      'argoproj.io/v1alpha1',
    );
  const web = { kind: 'Service', namespace: 'pr-1', name: 'web' };
  const tracked = service('pr-1/web', {
    annotations: { 'argocd.argoproj.io/tracking-id': 'app:/Service:pr-1/web' },
  });

  test('an Application that knows this cluster by a name is recognised by its tracking annotation', () => {
    const byName = application('app', { name: 'preview', namespace: 'pr-1' }, [web]);
    expect(steps(planOf([byName, tracked]))).toContain('stop:Application/app');
    expect(steps(planOf([byName, service('pr-1/web')]))).toEqual(['delete:Namespace/pr-1']);
  });

  test('an Application in another cluster is reported', () => {
    expect(planOf([tracked]).caveats).toEqual([expect.stringContaining('Application app')]);
  });

  test('an app of apps that has let its last child go is left alone', () => {
    const child = { group: 'argoproj.io', kind: 'Application', namespace: 'argocd', name: 'app' };
    const plan = planOf([
      application('previews', { namespace: 'argocd' }, [{ ...child, requiresPruning: true }]),
      application('app', { namespace: 'pr-1' }, [web]),
    ]);
    expect(steps(plan).filter((id) => id.includes('previews'))).toEqual([]);
    expect(uids(plan.kept)).toEqual(['Application/previews']);
  });
});

describe('a child that comes back under a generated name', () => {
  const set = custom('MachineSet', 'pr-1/set', HELD);
  const after = (rounds, metadata) => {
    const machine = (n) => custom('Machine', `pr-1/set-${n}`, { ...HELD, ...metadata });
    const journal = Array.from({ length: rounds }, (_, n) => objectOf(machine(n))).map(
      (target) => ({
        at: NOW,
        seen: [target],
        acts: [{ id: `delete:${target.uid}`, type: 'delete', target }],
      }),
    );
    return situation([set, machine(rounds)], { journal });
  };

  test('makes its owner go first', () => {
    const next = (rounds) => nextActions(after(rounds, owner(set))).actions.map(({ id }) => id);
    expect([next(0), next(1)]).toEqual([['delete:Machine/set-0'], ['delete:MachineSet/set']]);
  });

  test('is given up on when it has no owner', () => {
    const blocked = (rounds) => after(rounds, {}).plan.tasks.flatMap((task) => task.blocked ?? []);
    expect([blocked(3), blocked(11)]).toEqual([[], [expect.stringContaining('11 times')]]);
  });
});

test('a hold stops the controller, and no other workload whose name fits its pattern', () => {
  const { inventory } = environmentOf([
    ...controller('system/provider-aws', 'example.com', 'buckets'),
    deployment('shop/payment-provider-api'),
    custom('Bucket', 'b', { finalizers: ['finalizer.managedresource.crossplane.io'] }),
    deployment('system/ack-s3-controller'),
  ]);
  const stopped = (name) => uids(planHold(inventory, new Catalogue(), name).workloads);
  expect(stopped('crossplane-provider')).toEqual(['Deployment/provider-aws']);
  expect(stopped('ack-s3-controller')).toEqual(['Deployment/ack-s3-controller']);
});

test('a snapshot leaves out only what Kubernetes makes again', () => {
  const web = deployment('pr-1/web');
  const { inventory } = environmentOf([
    web,
    configMap('pr-1/settings', owner(web)),
    manifest('apps/v1', 'ReplicaSet', 'pr-1/web-1', { metadata: owner(web) }),
  ]);
  expect(uids(inventory.all.filter((object) => isRegenerated(object, inventory)))).toEqual([
    'ReplicaSet/web-1',
  ]);
});
