// Each rule must get its inputs from the listings, the first and every later one.
import { KubeError } from '../../../activities/kubernetes/api.ts';
import { configMap, deployment, namespace, service } from '../../../infra/lab/manifests.ts';
import {
  disk,
  expectAsks,
  expectGoesAhead,
  object,
  PROTECT,
  RETAIN,
} from '../../support/evidence.ts';
import { memoryApi, teardownOverMemory } from '../../support/memory-api.ts';
import { ago, answered, HELD, owner } from '../../support/planning.ts';

const once = (manifests, options?) => teardownOverMemory()(manifests, options);
const podTemplate = (container) => ({ template: { spec: { containers: [container] } } });
const usingDb = { env: [{ value: 'db.pr-1.svc' }] };
const ROLE = 'arn:aws:iam::111111111111:role/app';
const snapshots = 'snapshot.storage.k8s.io/v1';
const content = (home) =>
  object(snapshots, 'VolumeSnapshotContent', `of-${home}`, HELD, {
    spec: { deletionPolicy: 'Delete', volumeSnapshotRef: { namespace: home, name: 's' } },
    status: { snapshotHandle: 'snap-1' },
  });

test.each([
  ['a Deployment', [service('pr-1/db'), deployment('shop/web', {}, { containers: [usingDb] })]],
  [
    'a CronJob',
    [
      service('pr-1/db'),
      object(
        'batch/v1',
        'CronJob',
        'shop/j',
        {},
        { spec: { jobTemplate: { spec: podTemplate(usingDb) } } },
      ),
    ],
  ],
  [
    "a KEDA trigger's metadata",
    [
      service('pr-1/db'),
      object(
        'keda.sh/v1',
        'ScaledObject',
        'shop/s',
        {},
        { spec: { triggers: [{ metadata: { address: 'db.pr-1.svc:6379' } }] } },
      ),
    ],
  ],
  [
    "a ServiceAccount's role annotation",
    [
      object('iam.services.k8s.aws/v1', 'Role', 'pr-1/app', HELD, {
        status: { ackResourceMetadata: { arn: ROLE } },
      }),
      object('v1', 'ServiceAccount', 'shop/app', {
        annotations: { 'eks.amazonaws.com/role-arn': ROLE },
      }),
    ],
  ],
  ['an object that the namespace owns', [configMap('shop/a', owner(namespace('pr-1')))]],
  [
    "a snapshot's twin, while the namespace is Terminating",
    [
      namespace('pr-1', { deletionTimestamp: ago(1) }),
      object(snapshots, 'VolumeSnapshot', 'pr-1/s', HELD, { spec: {} }),
      content('pr-1'),
      content('shop'),
    ],
  ],
])('every listing finds %s', async (_, manifests) => {
  const list = teardownOverMemory();
  expectAsks(await list(manifests), 'delete-shared', '');
  expectAsks(await list(manifests), 'delete-shared', '');
});

test('every listing keeps a claim whose connection Secret is retained', async () => {
  const labels = { 'crossplane.io/claim-namespace': 'pr-1', 'crossplane.io/claim-name': 'db' };
  const composite = object('acme.io/v1', 'XDb', 'db-x', { labels });
  const manifests = [
    configMap('pr-1/a'),
    object('acme.io/v1', 'Db', 'pr-1/db', {
      finalizers: ['finalizer.apiextensions.crossplane.io'],
    }),
    composite,
    object('v1', 'Secret', 'shop/conn', { ...owner(composite), ...RETAIN }),
  ];
  const list = teardownOverMemory();
  expect((await list(manifests)).writes).toEqual(['ConfigMap pr-1/a']);
  expect((await list(manifests)).writes).toEqual(['ConfigMap pr-1/a']);
});

describe('OpenShift serves some objects under a second kind, with the same UID', () => {
  test('a Project does not hide its Namespace', async () => {
    const project = object('project.openshift.io/v1', 'Project', 'pr-1', { uid: 'Namespace/pr-1' });
    expect((await once([project, configMap('pr-1/a')])).writes).toEqual(['Namespace pr-1']);
  });

  test('a role that a neighbour uses is still kept', async () => {
    const rbac = 'rbac.authorization.k8s.io/v1';
    const roles = [rbac, 'authorization.openshift.io/v1'].map((api) =>
      object(api, 'ClusterRole', 'reader', { labels: { env: 'pr-1' } }),
    );
    const binding = object(
      rbac,
      'RoleBinding',
      'shop/b',
      {},
      { roleRef: { kind: 'ClusterRole', name: 'reader' } },
    );
    const list = teardownOverMemory({ namespaces: ['pr-1'], selector: 'env=pr-1' });
    expect((await list([...roles, binding])).toDelete).toEqual(['Namespace pr-1']);
  });
});

describe("a tenant's link to a neighbour's namespace", () => {
  const link = (metadata = HELD, name = 'o') =>
    object('kubernetes.m.crossplane.io/v1', 'Object', `pr-1/${name}`, metadata, {
      spec: { forProvider: { manifest: { kind: 'Namespace', metadata: { name: 'shop' } } } },
    });
  const theirs = [object('v1', 'Secret', 'shop/prod'), ...disk('shop/data')];

  test.each([
    ['is live', HELD],
    ['is going already', { deletionTimestamp: ago(5), finalizers: ['foregroundDeletion'] }],
  ])('brings nothing of it into the snapshot when the link %s', async (_, metadata) => {
    const other = object('kubernetes.m.crossplane.io/v1', 'Object', 'pr-1/other', HELD);
    const { toDelete } = await once([link(metadata), other, ...theirs]);
    expect(toDelete.filter((name) => name.includes('shop'))).toEqual([]);
  });

  test('does once a person has approved', async () => {
    const list = teardownOverMemory();
    const asked = [answered((await list([link(), ...theirs])).asks[0], 'approved')];
    expect((await list([link(), ...theirs], { asked })).toDelete).toEqual(
      expect.arrayContaining([
        'Namespace shop',
        'Secret shop/prod',
        'PersistentVolume pv-shop-data',
      ]),
    );
  });

  test('is forgotten once it is withdrawn, even if someone then deletes that namespace', async () => {
    const list = teardownOverMemory();
    await list([link(), ...theirs]);
    await list(theirs, { write: true });
    const last = await list([namespace('shop', { deletionTimestamp: ago(1) }), ...theirs]);
    expect(last.toDelete).toEqual(['Namespace pr-1']);
  });
});

test('a Rollout that starts a new image is a new deploy', async () => {
  const rollout = object('argoproj.io/v1', 'Rollout', 'pr-1/web');
  const set = (image) =>
    object('apps/v1', 'ReplicaSet', `pr-1/web-${image}`, owner(rollout), {
      spec: podTemplate({ image }),
    });
  const list = teardownOverMemory();
  expectGoesAhead(await list([rollout, set('a'), set('b')]));
  expectGoesAhead(await list([rollout, set('b')]));
  expectAsks(await list([rollout, set('b'), set('c')]), 'delete-new', 'updated to run c');
});

const helm = {
  annotations: { 'meta.helm.sh/release-name': 'app', 'meta.helm.sh/release-namespace': 'pr-1' },
};
const both = (make) => ['pr-1', 'shop'].flatMap(make);
const inProject = { annotations: { 'cnrm.cloud.google.com/project-id': 'acme' } };
let deep = {};
for (let depth = 0; depth < 9000; depth++) deep = [deep];

test.each([
  [
    'its release has a dashboard in a protected namespace',
    [namespace('shop', PROTECT), service('pr-1/app', helm), configMap('shop/dashboard', helm)],
  ],
  [
    'k3s runs its load balancer elsewhere',
    [
      service('pr-1/web', { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] }),
      object('apps/v1', 'DaemonSet', 'shop/svclb-web', {
        labels: {
          'svccontroller.k3s.cattle.io/svcname': 'web',
          'svccontroller.k3s.cattle.io/svcnamespace': 'pr-1',
        },
        annotations: {
          'objectset.rio.cattle.io/owner-name': 'web',
          'objectset.rio.cattle.io/owner-namespace': 'pr-1',
        },
      }),
    ],
  ],
  [
    "an address pool records its pods' addresses",
    [
      object('v1', 'Pod', 'pr-1/web-1'),
      object(
        'example.com/v1',
        'Pool',
        'shop/p',
        {},
        { spec: { allocations: [{ podref: 'pr-1/web-1' }] } },
      ),
    ],
  ],
  [
    'every namespace has a ConfigConnectorContext of one name',
    both((home) => [
      namespace(home, inProject),
      object('core.cnrm.cloud.google.com/v1', 'ConfigConnectorContext', `${home}/context`, HELD),
    ]),
  ],
  [
    'every namespace applies the same manifest to itself',
    both((home) =>
      object('kubernetes.m.crossplane.io/v1', 'Object', `${home}/o`, HELD, {
        spec: { forProvider: { manifest: { kind: 'ConfigMap', metadata: { name: 'settings' } } } },
      }),
    ),
  ],
  [
    'stages of one name belong to different APIs',
    both((home) =>
      object('apigatewayv2.services.k8s.aws/v1', 'Stage', `${home}/s`, HELD, {
        spec: { stageName: '$default', apiID: home },
      }),
    ),
  ],
  [
    'a neighbour has a very deep object',
    [object('acme.io/v1', 'Thing', 'shop/x', {}, { spec: { deep } })],
  ],
])('a preview needs nobody when %s', async (_, manifests) =>
  expectGoesAhead(await once(manifests)),
);

test('a reference to a topic of its own does not make a subscription its own', async () => {
  const api = 'pubsub.cnrm.cloud.google.com/v1';
  const manifests = both((home) => [
    object(api, 'PubSubTopic', `${home}/of-${home}`, { ...HELD, ...inProject }),
    object(
      api,
      'PubSubSubscription',
      `${home}/s`,
      { ...HELD, ...inProject },
      {
        spec: { resourceID: 'orders', topicRef: { name: `of-${home}` } },
      },
    ),
  ]);
  expectAsks(await once(manifests), 'delete-shared', 'orders');
});

describe('a kind that cannot be listed across the cluster', () => {
  const failing = (status, message) => ({
    onRequest(path) {
      if (path === '/apis/acme.io/v1/things') throw new KubeError(status, message);
    },
  });
  const manifests = [object('acme.io/v1', 'Thing', 'shop/x')];

  test.each([
    [403, 'forbidden'],
    [500, 'conversion webhook for things failed'],
  ])('is named when the cause lasts (%i)', async (status, message) => {
    const { situation } = await once(manifests, failing(status, message));
    expect(situation.plan.caveats).toEqual([expect.stringContaining('Thing.acme.io')]);
  });

  test('is waited for when the cause may pass, and never taken for empty', async () => {
    await expect(once(manifests, failing(500, 'etcd is busy'))).rejects.toThrow(
      'Listing things in every namespace failed: etcd is busy',
    );
  });
});

test('only the first listing reads the built-in kinds of other namespaces', async () => {
  const list = teardownOverMemory();
  const paths = async () => {
    const seen = [];
    await list([configMap('pr-1/a')], { onRequest: (path) => seen.push(path) });
    return seen.filter((path) => path.endsWith('configmaps'));
  };
  expect(await paths()).toEqual(['/api/v1/configmaps']);
  expect(await paths()).toEqual(['/api/v1/namespaces/pr-1/configmaps']);
});

describe('a kind that Kubernetes makes for each node or Service', () => {
  const address = (name, metadata?) => object('networking.k8s.io/v1', 'IPAddress', name, metadata);
  const listsAgain = async (manifests, spec?) => {
    const list = teardownOverMemory(spec);
    await list(manifests);
    const paths = [];
    const { toDelete } = await list(manifests, { onRequest: (path) => paths.push(path) });
    return { listed: paths.some((path) => path.includes('/ipaddress')), toDelete };
  };
  const others = [namespace('pr-1'), address('10.0.0.2')];

  test('is not listed again when planning found none that matters', async () => {
    expect(await listsAgain(others)).toEqual({ listed: false, toDelete: ['Namespace pr-1'] });
  });

  test("is listed again when one is the environment's", async () => {
    const { toDelete } = await listsAgain([...others, address('10.0.0.1', owner(others[0]))]);
    expect(toDelete.toSorted()).toEqual(['IPAddress 10.0.0.1', 'Namespace pr-1']);
  });

  test('is listed again for a selector, which could match a new one', async () => {
    const spec = { namespaces: ['pr-1'], selector: 'env=pr-1' };
    expect(await listsAgain(others, spec)).toMatchObject({ listed: true });
  });
});

test.each([1, 11])(
  'one of %i namespaces that is made anew during a listing fails it',
  async (n) => {
    const names = Array.from({ length: n }, (_, index) => `pr-${index + 1}`);
    const before = [...names.map((name) => namespace(name)), configMap('pr-1/a')];
    const after = memoryApi([namespace('pr-1', { uid: 'new' }), ...before.slice(1)]);
    let current = memoryApi(before, (path) => path.endsWith('configmaps') && (current = after));
    const api = { ...current, call: (path) => current.call(path) };

    await expect(teardownOverMemory({ namespaces: names })([], { api })).rejects.toThrow(
      'The namespace pr-1 was created while it was being read.',
    );
  },
);
