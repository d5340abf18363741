// Whole plans, from the real listings, for manifests as people and common operators write them.
import {
  configMap,
  deployment,
  ingress,
  namespace,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { disk, object, PROTECT, RETAIN } from '../../support/evidence.ts';
import { teardownOverMemory } from '../../support/memory-api.ts';
import { ago, owner } from '../../support/planning.ts';

const plan = (manifests, spec = {}) => teardownOverMemory(spec)(manifests);
const held = (finalizer, metadata = {}) => ({ finalizers: [finalizer], ...metadata });
const withMetadata = (plain, metadata) => ({
  ...plain,
  metadata: { ...plain.metadata, ...metadata },
});
const unique = (plain) =>
  withMetadata(plain, {
    uid: plain.metadata.uid ?? `${plain.kind} ${plain.metadata.namespace}/${plain.metadata.name}`,
  });
const questions = ({ asks, refusals }) => [
  ...refusals,
  ...asks.map(({ kind, reason }) => `${kind}: ${reason}`),
];
const TERMINATING = { deletionTimestamp: ago(5) };
const JUST_NOW = { creationTimestamp: ago(-20) };
const DRAIN = { mode: 'drain' };
const BY_LABEL = { selector: 'env=pr-1' };
const LABELLED = namespace('pr-1', { labels: { env: 'pr-1' } });
const CLAIM = 'PersistentVolumeClaim pr-1/data';
const VOLUME = 'PersistentVolume pv-pr-1-data';

/** It refuses or asks, names this, and writes nothing meanwhile. */
function expectStops(outcome, text) {
  expect(questions(outcome).join('\n')).toContain(text);
  expect(outcome.writes).toEqual([]);
}
function expectRefuses({ refusals }, text) {
  expect(refusals.join('\n')).toContain(text);
}
function expectKeeps({ kept, toDelete }, ...names) {
  expect(toDelete.filter((name) => names.includes(name))).toEqual([]);
  expect(Object.keys(kept)).toEqual(expect.arrayContaining(names));
}
function expectDeletes(outcome, ...names) {
  expect(questions(outcome)).toEqual([]);
  expect(outcome.toDelete).toEqual(expect.arrayContaining(names));
}
function expectMentions({ kept, toDelete, situation }, name) {
  expect([...Object.keys(kept), ...toDelete, ...situation.plan.caveats].join('\n')).toContain(name);
}

const RBAC = 'rbac.authorization.k8s.io/v1';
const clusterRole = (name, metadata = {}, rules = []) =>
  object(RBAC, 'ClusterRole', name, metadata, { rules });
const binding = (name, home, metadata = {}, role = name) =>
  object(RBAC, 'ClusterRoleBinding', name, metadata, {
    roleRef: { kind: 'ClusterRole', name: role },
    subjects: [{ kind: 'ServiceAccount', namespace: home, name: 'default' }],
  });
const helm = (home, name = 'shop') => ({
  labels: { 'app.kubernetes.io/instance': name, 'app.kubernetes.io/managed-by': 'Helm' },
  annotations: { 'meta.helm.sh/release-name': name, 'meta.helm.sh/release-namespace': home },
});
const release = (home, version, metadata = {}) =>
  unique(
    secret(`${home}/sh.helm.release.v1.shop.v${version}`, {
      labels: { owner: 'helm', name: 'shop', version: `${version}` },
      ...metadata,
    }),
  );

describe('two volumes with one handle', () => {
  const both = [...disk('pr-1/data'), ...disk('shop/data')];

  test('stop a teardown by name', async () => expectStops(await plan(both), 'vol-1'));
  test('stop a teardown by selector', async () =>
    expectStops(await plan([LABELLED, ...both], BY_LABEL), 'vol-1'));
  test('go when both namespaces do', async () =>
    expectDeletes(await plan(both, { namespaces: ['pr-1', 'shop'] }), VOLUME));
  test('stop it when the other is Retain', async () =>
    expectStops(await plan([...disk('pr-1/data'), ...disk('shop/data', 'Retain')]), 'vol-1'));
  test('stop it when a pod still holds the Terminating claim', async () => {
    const [claim, ...rest] = both;
    expectStops(
      await plan([
        withMetadata(claim, held('kubernetes.io/pvc-protection', TERMINATING)),
        deployment('pr-1/db'),
        ...rest,
      ]),
      'vol-1',
    );
  });
  test('stop it when the other appears at the second listing', async () => {
    const list = teardownOverMemory();
    await list(disk('pr-1/data'));
    expectStops(await list(both), 'vol-1');
  });
  test('stop it when Helm keeps the other claim', async () => {
    const [claim, volume] = disk('shop/data');
    expectStops(
      await plan([
        ...disk('pr-1/data'),
        withMetadata(claim, { annotations: { 'helm.sh/resource-policy': 'keep' } }),
        volume,
      ]),
      'vol-1',
    );
  });
});

describe('an HNC anchor', () => {
  const anchor = (parent, child, metadata = {}) =>
    object(
      'hnc.x-k8s.io/v1alpha2',
      'SubnamespaceAnchor',
      `${parent}/${child}`,
      held('hnc.x-k8s.io', metadata),
    );
  const sub = (parent, child, metadata = {}) =>
    namespace(child, { annotations: { 'hnc.x-k8s.io/subnamespace-of': parent }, ...metadata });
  const guarded = [anchor('pr-1', 'child'), sub('pr-1', 'child', PROTECT)];

  test('refuses for a protected child', async () => expectRefuses(await plan(guarded), 'child'));
  test('refuses in a drain', async () => expectRefuses(await plan(guarded, DRAIN), 'child'));
  test('refuses for a protected grandchild', async () =>
    expectRefuses(
      await plan([
        anchor('pr-1', 'child'),
        sub('pr-1', 'child'),
        anchor('child', 'leaf'),
        sub('child', 'leaf', PROTECT),
      ]),
      'leaf',
    ));
  test('refuses for a retained claim in the child', async () => {
    const [claim, volume] = disk('child/data');
    expectRefuses(
      await plan([
        anchor('pr-1', 'child'),
        sub('pr-1', 'child'),
        withMetadata(claim, RETAIN),
        volume,
      ]),
      'child/data',
    );
  });
  test('in the parent is named when the subnamespace is torn down', async () =>
    expectMentions(
      await plan([anchor('shop', 'pr-1'), sub('shop', 'pr-1')]),
      'SubnamespaceAnchor shop/pr-1',
    ));
  test('is not needed for a full child to be named', async () => {
    const hierarchy = object(
      'hnc.x-k8s.io/v1alpha2',
      'HierarchyConfiguration',
      'shop/hierarchy',
      {},
      { spec: { parent: 'pr-1' } },
    );
    expectMentions(await plan([hierarchy]), 'HierarchyConfiguration shop/hierarchy');
  });
});

describe('a Gateway', () => {
  const API = 'gateway.networking.k8s.io/v1';
  const gateway = (path, metadata = {}) =>
    object(API, 'Gateway', path, metadata, { spec: { gatewayClassName: 'alb' } });
  const route = (kind, path, parent) =>
    object(API, kind, path, {}, { spec: { parentRefs: [parent] } });
  const parent = { namespace: 'pr-1', name: 'public' };
  const attached = route('HTTPRoute', 'shop/web', parent);

  test('with an outside route stops it', async () =>
    expectStops(await plan([gateway('pr-1/public'), attached]), 'shop/web'));
  test('with an outside route stops a drain', async () =>
    expectStops(
      await plan([gateway('pr-1/public', held('gateway.k8s.aws/alb')), attached], DRAIN),
      'shop/web',
    ));
  test('that is Terminating stops it', async () =>
    expectStops(
      await plan([gateway('pr-1/public', held('gateway.k8s.aws/alb', TERMINATING)), attached]),
      'shop/web',
    ));
  test('whose route attaches at the second listing stops it', async () => {
    const list = teardownOverMemory();
    await list([gateway('pr-1/public')]);
    expectStops(
      await list([gateway('pr-1/public'), route('GRPCRoute', 'shop/web', parent)]),
      'shop/web',
    );
  });
  test("of someone else is not harmed by losing the environment's route", async () =>
    expectDeletes(
      await plan([
        gateway('shop/public'),
        route('HTTPRoute', 'pr-1/web', { namespace: 'shop', name: 'public' }),
      ]),
      'HTTPRoute pr-1/web',
    ));
  test("of Istio's with an outside VirtualService stops it", async () =>
    expectStops(
      await plan([
        object('networking.istio.io/v1', 'Gateway', 'pr-1/public'),
        object(
          'networking.istio.io/v1',
          'VirtualService',
          'shop/web',
          {},
          { spec: { gateways: ['pr-1/public'] } },
        ),
      ]),
      'shop/web',
    ));
});

describe('a selector that also matches a twin release', () => {
  const spec = { namespaces: ['pr-1'], selector: 'app.kubernetes.io/instance=shop' };
  const roles = (home, metadata = helm(home)) => [
    clusterRole(`shop-${home}`, metadata),
    binding(`shop-${home}`, home, metadata),
  ];
  const THEIRS = ['ClusterRole shop-pr-2', 'ClusterRoleBinding shop-pr-2'];
  const { labels } = helm('');

  test("keeps the twin's role and binding", async () => {
    const outcome = await plan([namespace('pr-2'), ...roles('pr-1'), ...roles('pr-2')], spec);
    expectKeeps(outcome, ...THEIRS);
    expectDeletes(outcome, 'ClusterRole shop-pr-1', 'ClusterRoleBinding shop-pr-1');
  });
  test('keeps them on the subjects alone', async () =>
    expectKeeps(await plan([namespace('pr-2'), ...roles('pr-2', { labels })], spec), ...THEIRS));
  test("keeps them when the teardown has the release's name", async () =>
    expectKeeps(
      await plan([namespace('pr-2'), clusterRole('shop-pr-2', helm('pr-2'))], {
        ...spec,
        name: 'shop',
      }),
      THEIRS[0],
    ));
  test("keeps them when the namespace has the release's name", async () =>
    expectKeeps(
      await plan(
        [
          namespace('pr-2'),
          release('pr-2', 1),
          release('shop', 1),
          clusterRole('shop-pr-2', helm('pr-2')),
        ],
        { ...spec, namespaces: ['shop'] },
      ),
      THEIRS[0],
    ));
  test("keeps a binding for the twin's group of ServiceAccounts", async () => {
    const group = {
      ...binding('shop-pr-2', 'pr-2', { labels }),
      subjects: [{ kind: 'Group', name: 'system:serviceaccounts:pr-2' }],
    };
    expectKeeps(await plan([namespace('pr-2'), group], spec), THEIRS[1]);
  });
  test("keeps a role that only the tracking annotation gives to the twin's Application", async () => {
    const annotations = {
      'argocd.argoproj.io/tracking-id': 'pr-2:rbac.authorization.k8s.io/ClusterRole:pr-2/shop-pr-2',
    };
    const app = object(
      'argoproj.io/v1alpha1',
      'Application',
      'argocd/pr-2',
      {},
      { spec: { destination: { namespace: 'pr-2' } } },
    );
    expectKeeps(
      await plan(
        [
          namespace('pr-2'),
          namespace('argocd'),
          app,
          clusterRole('shop-pr-2', { labels, annotations }),
        ],
        spec,
      ),
      THEIRS[0],
    );
  });
});

describe('what arrives after the first listing', () => {
  const before = [
    release('pr-1', 1),
    deployment('pr-1/web'),
    object('example.com/v1', 'Database', 'pr-1/db', held('example.com/db')),
  ];
  const arriving = async (arrival, spec = {}) => {
    const list = teardownOverMemory(spec);
    await list([LABELLED, ...before], { write: true });
    return list([LABELLED, before[0], before[1], withMetadata(before[2], TERMINATING), ...arrival]);
  };

  test.each([
    ['a Helm revision', [release('pr-1', 2, JUST_NOW)]],
    ['a Deployment', [deployment('pr-1/api', JUST_NOW)]],
    [
      'a pod',
      [
        object(
          'v1',
          'Pod',
          'pr-1/new',
          { ...JUST_NOW, managedFields: [{ manager: 'kubectl-run' }] },
          { spec: {} },
        ),
      ],
    ],
  ])('is asked about: %s', async (_, arrival) =>
    expect(questions(await arriving(arrival)).join()).toContain('delete-new'),
  );
  test('is asked about under a selector', async () =>
    expect(questions(await arriving([release('pr-1', 2, JUST_NOW)], BY_LABEL)).join()).toContain(
      'delete-new',
    ));
  test("is not asked about when it is a controller's cleanup Job", async () =>
    expect(
      questions(await arriving([object('batch/v1', 'Job', 'pr-1/drop', JUST_NOW, { spec: {} })])),
    ).toEqual([]));
});

describe('a keep setting of Argo CD or Flux', () => {
  const data = (metadata = {}) => {
    const [claim, volume] = disk('pr-1/data');
    return [namespace('argocd'), withMetadata(claim, metadata), volume];
  };
  const listing = {
    resources: [{ version: 'v1', kind: 'PersistentVolumeClaim', namespace: 'pr-1', name: 'data' }],
  };
  const tracking = { 'argocd.argoproj.io/tracking-id': 'web:/PersistentVolumeClaim:pr-1/data' };
  const app = (option, status?, path = 'argocd/web') =>
    object(
      'argoproj.io/v1alpha1',
      'Application',
      path,
      {},
      {
        spec: {
          destination: { server: 'https://kubernetes.default.svc', namespace: 'pr-1' },
          syncPolicy: { syncOptions: [option] },
        },
        status,
      },
    );
  const FLUX = 'kustomize.toolkit.fluxcd.io';
  const kustomization = (spec, status?) =>
    object(`${FLUX}/v1`, 'Kustomization', 'shop/web', {}, { spec, status });
  const fluxLabels = { [`${FLUX}/name`]: 'web', [`${FLUX}/namespace`]: 'shop' };
  const inventory = {
    inventory: { entries: [{ id: 'pr-1_data__PersistentVolumeClaim', v: 'v1' }] },
  };

  test.each([
    ['Delete=false, by status.resources', [app('Delete=false', listing), ...data()]],
    ['Delete=confirm, by status.resources', [app('Delete=confirm', listing), ...data()]],
    [
      'Delete=false, by the tracking annotation',
      [app('Delete=false'), ...data({ annotations: tracking })],
    ],
    [
      'Delete=false, by the tracking label',
      [app('Delete=false'), ...data({ labels: { 'app.kubernetes.io/instance': 'web' } })],
    ],
    [
      'Delete=false, with a stale status',
      [
        app('Delete=false', { resources: [{ kind: 'Service', namespace: 'pr-1', name: 'web' }] }),
        ...data({ annotations: tracking }),
      ],
    ],
    ['Delete=false, in the environment', [app('Delete=false', listing, 'pr-1/web'), ...data()]],
    [
      'Delete=false, while Terminating',
      [
        withMetadata(
          app('Delete=false', listing),
          held('resources-finalizer.argocd.argoproj.io', TERMINATING),
        ),
        ...data(),
      ],
    ],
    ['prune: disabled as a label', data({ labels: { [`${FLUX}/prune`]: 'disabled' } })],
    [
      'prune: Disabled as an annotation',
      [
        kustomization({ prune: true }, inventory),
        ...data({ annotations: { [`${FLUX}/prune`]: 'Disabled' } }),
      ],
    ],
    ['prune: false, by the inventory', [kustomization({ prune: false }, inventory), ...data()]],
    [
      'Orphan, by the labels',
      [kustomization({ prune: true, deletionPolicy: 'Orphan' }), ...data({ labels: fluxLabels })],
    ],
    [
      'prune: disabled on the Namespace',
      [
        namespace('pr-1', { annotations: { [`${FLUX}/prune`]: 'disabled' } }),
        ...data({ annotations: { [`${FLUX}/prune`]: 'disabled' } }),
      ],
    ],
  ])('keeps the claim and its volume: %s', async (_, manifests) =>
    expectKeeps(await plan(manifests), CLAIM, VOLUME),
  );

  test("gives way to the claim's own Delete=true", async () =>
    expect(
      (
        await plan([
          app('Delete=false', listing),
          ...data({ annotations: { 'argocd.argoproj.io/sync-options': 'Delete=true' } }),
        ])
      ).toDelete,
    ).toContain(CLAIM));
  test('is not Prune=false', async () =>
    expect((await plan([app('Prune=false', listing), ...data()])).toDelete).toContain(CLAIM));
});

describe('cluster-scoped objects that a Deployment owns', () => {
  const hook = deployment('pr-1/hook');
  const owned = [
    service('pr-1/hook', {}, { selector: { app: 'hook' } }),
    clusterRole('hook', owner(hook)),
    object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'hook', owner(hook), {
      webhooks: [
        {
          name: 'hook.example.com',
          failurePolicy: 'Fail',
          clientConfig: { service: { namespace: 'pr-1', name: 'hook' } },
          rules: [
            {
              apiGroups: [''],
              apiVersions: ['v1'],
              operations: ['CREATE'],
              resources: ['configmaps'],
            },
          ],
        },
      ],
    }),
    configMap('shop/a'),
  ];
  const BOTH = ['ClusterRole hook', 'MutatingWebhookConfiguration hook'];

  test('refuse while their live webhook serves other namespaces', async () =>
    expectRefuses(await plan([hook, ...owned]), 'backend of the webhook'));
  test('go when the namespace is Terminating', async () =>
    expectDeletes(await plan([namespace('pr-1', TERMINATING), hook, ...owned]), ...BOTH));
  test('go when it has no Service', async () =>
    expectDeletes(await plan([hook, ...owned.slice(1)]), ...BOTH));
  test('go at the second listing, after it', async () => {
    const list = teardownOverMemory();
    await list([hook, ...owned.slice(1)], { write: true });
    expectDeletes(await list(owned.slice(1)), ...BOTH);
  });
  test('stay in a drain', async () =>
    expect((await plan([hook, ...owned], DRAIN)).toDelete).toEqual([]));
  test('stay while an outside binding uses the role', async () =>
    expectKeeps(await plan([hook, owned[1], binding('theirs', 'shop', {}, 'hook')]), BOTH[0]));
});

describe("a Released volume without its provisioner's finalizer", () => {
  const finalizers = ['external-attacher/ebs-csi-aws-com', 'kubernetes.io/pv-protection'];
  const annotations = { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' };
  const released = (metadata, status = {}) => ({
    ...disk('pr-1/data', 'Delete', 'vol-1', { finalizers, ...metadata })[1],
    status: { phase: 'Released', ...status },
  });
  const recently = { lastPhaseTransitionTime: ago(2) };

  test.each([
    ['a provisioned one', released({ annotations }, recently)],
    ['one with no provisioned-by annotation', released({}, recently)],
    ['one with no time of release', released({ annotations })],
  ])('is left to the provisioner: %s', async (_, volume) => {
    const task = (await plan([volume])).situation.plan.tasks.find(
      ({ target }) => target.kind === 'PersistentVolume',
    );
    expect(task.notBefore?.at).toBeGreaterThan(Date.parse(ago(0)));
  });
});

describe('Crossplane', () => {
  const MANAGED = 'finalizer.managedresource.crossplane.io';
  const bucket = (path, external, metadata = {}, spec = {}) =>
    object(
      `s3.aws.${path.includes('/') ? 'm.' : ''}upbound.io/v1beta1`,
      'Bucket',
      path,
      held(MANAGED, { annotations: { 'crossplane.io/external-name': external }, ...metadata }),
      {
        spec: {
          forProvider: { region: 'eu-west-1' },
          providerConfigRef: { name: 'default' },
          ...spec,
        },
      },
    );
  const claimed = (home, external, metadata = {}, spec = {}) => {
    const labels = {
      'crossplane.io/claim-name': 'files',
      'crossplane.io/claim-namespace': home,
      'crossplane.io/composite': `files-${home}`,
    };
    const composite = object(
      'acme.io/v1',
      'XStore',
      `files-${home}`,
      held('composite.apiextensions.crossplane.io', { labels }),
      {
        spec: {
          claimRef: { apiVersion: 'acme.io/v1', kind: 'Store', namespace: home, name: 'files' },
        },
      },
    );
    return [
      object(
        'acme.io/v1',
        'Store',
        `${home}/files`,
        held('finalizer.apiextensions.crossplane.io'),
        {
          spec: {
            resourceRef: { apiVersion: 'acme.io/v1', kind: 'XStore', name: `files-${home}` },
          },
        },
      ),
      composite,
      bucket(
        `files-${home}`,
        external,
        { ...owner(composite), labels: { ...labels, ...metadata.labels } },
        spec,
      ),
    ];
  };

  test("takes a claim's composite and bucket, beside a twin", async () =>
    expectDeletes(
      await plan([...claimed('pr-1', 'a'), ...claimed('shop', 'b')]),
      'XStore files-pr-1',
      'Bucket files-pr-1',
    ));
  test('stops for two claims of one bucket', async () =>
    expectStops(await plan([...claimed('pr-1', 'a'), ...claimed('shop', 'a')]), 'files-shop'));
  test('goes ahead when ours orphans it', async () =>
    expectDeletes(
      await plan([
        ...claimed('pr-1', 'a', {}, { deletionPolicy: 'Orphan' }),
        ...claimed('shop', 'a'),
      ]),
      'Store pr-1/files',
    ));
  test('refuses for a protected composite that only the claim names', async () => {
    const [claim] = claimed('pr-1', 'a');
    expectRefuses(
      await plan([claim, object('acme.io/v1', 'XStore', 'files-pr-1', PROTECT, { spec: {} })]),
      'files-pr-1',
    );
  });
  test('stops for a namespaced bucket that a legacy one observes', async () =>
    expectStops(
      await plan([
        bucket('pr-1/b', 'a'),
        bucket('legacy', 'a', {}, { managementPolicies: ['Observe'] }),
      ]),
      'legacy',
    ));
  test('stops for one bucket under two provider configs', async () =>
    expectStops(
      await plan([
        bucket('pr-1/b', 'a'),
        bucket('shop/b', 'a', {}, { providerConfigRef: { name: 'production' } }),
      ]),
      'shop/b',
    ));
  test('stops for a ClusterUsage that protects the composed bucket', async () => {
    const usage = object(
      'protection.crossplane.io/v1beta1',
      'ClusterUsage',
      'keep',
      held('usage.apiextensions.crossplane.io'),
      {
        spec: {
          reason: 'Production data',
          of: {
            apiVersion: 's3.aws.upbound.io/v1beta1',
            kind: 'Bucket',
            resourceRef: { name: 'files-pr-1' },
          },
        },
      },
    );
    expectStops(
      await plan([...claimed('pr-1', 'a', { labels: { 'crossplane.io/in-use': 'true' } }), usage]),
      'keep',
    );
  });
  test('stops for an outside managed resource that refers to the composed bucket', async () => {
    const policy = object('s3.aws.upbound.io/v1beta1', 'BucketPolicy', 'theirs', held(MANAGED), {
      spec: { forProvider: { bucketRef: { name: 'files-pr-1' } } },
    });
    expectStops(await plan([...claimed('pr-1', 'a'), policy]), 'theirs');
  });
});

describe('cloud operators', () => {
  const ack = (kind, path, spec, metadata = {}, group = 's3') =>
    object(
      `${group}.services.k8s.aws/v1alpha1`,
      kind,
      path,
      held(`finalizers.${group}.services.k8s.aws/${kind}`, metadata),
      { spec },
    );
  const gcp = (group, kind, path, spec, annotations = {}) =>
    object(
      `${group}.cnrm.cloud.google.com/v1beta1`,
      kind,
      path,
      held('cnrm.cloud.google.com/finalizer', {
        annotations: { 'cnrm.cloud.google.com/project-id': 'acme', ...annotations },
      }),
      { spec },
    );
  const azure = (group, kind, path, spec, annotations = {}) =>
    object(
      `${group}.azure.com/v1api20200601`,
      kind,
      path,
      held('serviceoperator.azure.com/finalizer', { annotations }),
      { spec },
    );
  const DETACH = { 'serviceoperator.azure.com/reconcile-policy': 'detach-on-delete' };

  test('ACK stops for one bucket', async () =>
    expectStops(
      await plan([ack('Bucket', 'pr-1/a', { name: 'x' }), ack('Bucket', 'shop/b', { name: 'x' })]),
      'shop/b',
    ));
  test('ACK stops for one database', async () =>
    expectStops(
      await plan(
        ['pr-1/a', 'shop/b'].map((path) =>
          ack('DBInstance', path, { dbInstanceIdentifier: 'x' }, {}, 'rds'),
        ),
      ),
      'shop/b',
    ));
  test('ACK goes ahead when the namespace retains', async () =>
    expectDeletes(
      await plan([
        namespace('pr-1', { annotations: { 's3.services.k8s.aws/deletion-policy': 'retain' } }),
        ack('Bucket', 'pr-1/a', { name: 'x' }),
        ack('Bucket', 'shop/b', { name: 'x' }),
      ]),
      'Bucket pr-1/a',
    ));
  test('ACK goes ahead for one queue name in two regions', async () =>
    expectDeletes(
      await plan(
        [
          ['pr-1', 'eu-west-1'],
          ['shop', 'us-east-1'],
        ].flatMap(([home, region]) => [
          namespace(home, { annotations: { 'services.k8s.aws/default-region': region } }),
          ack('Queue', `${home}/q`, { queueName: 'jobs' }, {}, 'sqs'),
        ]),
      ),
      'Queue pr-1/q',
    ));
  test('Config Connector stops for one bucket', async () =>
    expectStops(
      await plan([
        gcp('storage', 'StorageBucket', 'pr-1/a', { resourceID: 'x' }),
        gcp('storage', 'StorageBucket', 'shop/x', {}),
      ]),
      'shop/x',
    ));
  test('Config Connector stops for a database on our instance, by reference', async () =>
    expectStops(
      await plan([
        gcp('sql', 'SQLInstance', 'pr-1/pg', {}),
        gcp('sql', 'SQLDatabase', 'shop/app', { instanceRef: { name: 'pg', namespace: 'pr-1' } }),
      ]),
      'shop/app',
    ));
  test('Config Connector stops for a database on our instance, by external name', async () =>
    expectStops(
      await plan([
        gcp('sql', 'SQLInstance', 'pr-1/pg', {}),
        gcp('sql', 'SQLDatabase', 'shop/app', { instanceRef: { external: 'pg' } }),
      ]),
      'shop/app',
    ));
  test('Config Connector stops for one database on instances of one name', async () =>
    expectStops(
      await plan(
        ['pr-1', 'shop'].flatMap((home) => [
          gcp(
            'sql',
            'SQLInstance',
            `${home}/pg`,
            {},
            { 'cnrm.cloud.google.com/deletion-policy': 'abandon' },
          ),
          gcp('sql', 'SQLDatabase', `${home}/app`, { instanceRef: { name: 'pg' } }),
        ]),
      ),
      'shop/app',
    ));
  test('Config Connector goes ahead for one database name on two outside instances', async () =>
    expectDeletes(
      await plan(
        ['pr-1', 'shop'].map((home) =>
          gcp('sql', 'SQLDatabase', `${home}/app`, { instanceRef: { external: `pg-${home}` } }),
        ),
      ),
      'SQLDatabase pr-1/app',
    ));
  test('Azure stops for one resource group', async () =>
    expectStops(
      await plan(
        ['pr-1/rg', 'shop/rg'].map((path) => azure('resources', 'ResourceGroup', path, {})),
      ),
      'shop/rg',
    ));
  test('Azure stops for an outside account in our resource group', async () =>
    expectStops(
      await plan([
        azure(
          'resources',
          'ResourceGroup',
          'pr-1/rg',
          {},
          { 'serviceoperator.azure.com/resource-id': '/subscriptions/1/resourceGroups/rg' },
        ),
        azure('storage', 'StorageAccount', 'shop/files', {
          owner: { armId: '/subscriptions/1/resourceGroups/rg' },
        }),
      ]),
      'shop/files',
    ));
  test('Azure does not delete the resource group around a detached account', async () => {
    const id = '/subscriptions/1/resourceGroups/rg';
    const outcome = await plan([
      azure(
        'resources',
        'ResourceGroup',
        'pr-1/rg',
        {},
        { 'serviceoperator.azure.com/resource-id': id },
      ),
      azure(
        'storage',
        'StorageAccount',
        'pr-1/files',
        { owner: { name: 'rg' } },
        {
          ...DETACH,
          'serviceoperator.azure.com/resource-id': `${id}/providers/Microsoft.Storage/storageAccounts/files`,
        },
      ),
    ]);
    expect([...questions(outcome), ...Object.keys(outcome.kept)].join()).toContain(
      'ResourceGroup pr-1/rg',
    );
  });
  test('Cluster API stops for clusters of one name', async () =>
    expectStops(
      await plan(
        ['pr-1', 'shop'].map((home) =>
          object(
            'infrastructure.cluster.x-k8s.io/v1beta2',
            'AWSCluster',
            `${home}/dev`,
            held('awscluster.infrastructure.cluster.x-k8s.io'),
            { spec: { region: 'eu-west-1' } },
          ),
        ),
      ),
      'shop/dev',
    ));
  test('Cluster API stops for a ClusterClass in use', async () =>
    expectStops(
      await plan([
        object('cluster.x-k8s.io/v1beta1', 'ClusterClass', 'pr-1/base', {}, { spec: {} }),
        object(
          'cluster.x-k8s.io/v1beta1',
          'Cluster',
          'shop/dev',
          {},
          { spec: { topology: { class: 'base', classNamespace: 'pr-1' } } },
        ),
      ]),
      'shop/dev',
    ));
});

describe('in-cluster operators', () => {
  const ESO = 'external-secrets.io/v1';
  const push = (path, store = { name: 'vault', kind: 'ClusterSecretStore' }) =>
    object(ESO, 'PushSecret', path, held('pushsecret.externalsecrets.io/finalizer'), {
      spec: {
        deletionPolicy: 'Delete',
        secretStoreRefs: [store],
        data: [{ match: { remoteRef: { remoteKey: 'db' } } }],
      },
    });
  const topic = (path, cluster, spec = {}) =>
    object(
      'kafka.strimzi.io/v1beta2',
      'KafkaTopic',
      path,
      held('strimzi.io/topic-operator', { labels: { 'strimzi.io/cluster': cluster } }),
      { spec },
    );
  const OLM = 'operators.coreos.com/v1alpha1';
  const cnpg = (kind, path, spec, metadata = {}) =>
    object('postgresql.cnpg.io/v1', kind, path, metadata, { spec });

  test("cert-manager stops for a ClusterIssuer whose CA is in cert-manager's namespace", async () =>
    expectStops(
      await plan(
        [
          namespace('cert-manager'),
          secret('cert-manager/ca'),
          object(
            'cert-manager.io/v1',
            'ClusterIssuer',
            'ca',
            {},
            { spec: { ca: { secretName: 'ca' } } },
          ),
          object(
            'cert-manager.io/v1',
            'Certificate',
            'shop/web',
            {},
            { spec: { issuerRef: { kind: 'ClusterIssuer', name: 'ca' } } },
          ),
        ],
        { namespaces: ['cert-manager'] },
      ),
      'ClusterIssuer ca',
    ));
  test('cert-manager lets a ClusterIssuer go when a neighbour uses an Issuer of that name', async () =>
    expectDeletes(
      await plan(
        [
          LABELLED,
          object(
            'cert-manager.io/v1',
            'ClusterIssuer',
            'ca',
            { labels: { env: 'pr-1' } },
            { spec: {} },
          ),
          object(
            'cert-manager.io/v1',
            'Certificate',
            'shop/web',
            {},
            { spec: { issuerRef: { kind: 'Issuer', name: 'ca' } } },
          ),
        ],
        BY_LABEL,
      ),
      'ClusterIssuer ca',
    ));
  test("cert-manager keeps a ClusterIssuer that a neighbour's Ingress names", async () =>
    expectKeeps(
      await plan(
        [
          LABELLED,
          object(
            'cert-manager.io/v1',
            'ClusterIssuer',
            'ca',
            { labels: { env: 'pr-1' } },
            { spec: {} },
          ),
          ingress('shop/web', 'shop.example.com', {
            annotations: { 'cert-manager.io/cluster-issuer': 'ca' },
          }),
        ],
        BY_LABEL,
      ),
      'ClusterIssuer ca',
    ));
  test('External Secrets stops for a pushed key that a neighbour reads', async () =>
    expectStops(
      await plan([
        push('pr-1/db'),
        object(
          ESO,
          'ExternalSecret',
          'shop/db',
          {},
          {
            spec: {
              secretStoreRef: { name: 'vault', kind: 'ClusterSecretStore' },
              data: [{ remoteRef: { key: 'db' } }],
            },
          },
        ),
      ]),
      'shop/db',
    ));
  test("External Secrets stops for a cluster store's credentials", async () =>
    expectStops(
      await plan([
        secret('pr-1/token'),
        object(
          ESO,
          'ClusterSecretStore',
          'vault',
          {},
          {
            spec: {
              provider: {
                vault: { auth: { tokenSecretRef: { name: 'token', namespace: 'pr-1' } } },
              },
            },
          },
        ),
      ]),
      'vault',
    ));
  test('External Secrets stops for a neighbour that reads from the namespace', async () =>
    expectStops(
      await plan([
        secret('pr-1/db'),
        object(
          ESO,
          'SecretStore',
          'shop/from',
          {},
          { spec: { provider: { kubernetes: { remoteNamespace: 'pr-1' } } } },
        ),
        object(
          ESO,
          'ExternalSecret',
          'shop/db',
          {},
          { spec: { secretStoreRef: { name: 'from' }, dataFrom: [{ extract: { key: 'db' } }] } },
        ),
      ]),
      'shop/',
    ));
  test('a retained snapshot content is named', async () =>
    expectMentions(
      await plan([
        object('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'pr-1/s', {}, { spec: {} }),
        object(
          'snapshot.storage.k8s.io/v1',
          'VolumeSnapshotContent',
          'c',
          {},
          {
            spec: { deletionPolicy: 'Retain', volumeSnapshotRef: { namespace: 'pr-1', name: 's' } },
          },
        ),
      ]),
      'VolumeSnapshotContent c',
    ));
  test('a claim being restored from our snapshot stops it', async () =>
    expectStops(
      await plan([
        object('snapshot.storage.k8s.io/v1', 'VolumeSnapshot', 'pr-1/s', {}, { spec: {} }),
        object(
          'v1',
          'PersistentVolumeClaim',
          'shop/data',
          {},
          {
            spec: { dataSourceRef: { kind: 'VolumeSnapshot', namespace: 'pr-1', name: 's' } },
            status: { phase: 'Pending' },
          },
        ),
      ]),
      'shop/data',
    ));
  test('a selected Capsule Tenant does not take a neighbour along', async () => {
    const tenant = object(
      'capsule.clastix.io/v1beta2',
      'Tenant',
      'team',
      { labels: { env: 'pr-1' } },
      { spec: {} },
    );
    expectKeeps(
      await plan([tenant, namespace('pr-1', owner(tenant)), namespace('shop', owner(tenant))], {
        namespaces: ['pr-1'],
        ...BY_LABEL,
      }),
      'Namespace shop',
    );
  });
  test("Capsule stops for a TenantResource's replicas", async () =>
    expectStops(
      await plan([
        object(
          'capsule.clastix.io/v1beta2',
          'TenantResource',
          'pr-1/r',
          held('capsule.clastix.io/resources'),
          {
            spec: {},
            status: {
              processedItems: [
                { apiVersion: 'v1', kind: 'Secret', namespace: 'shop', name: 'pull' },
              ],
            },
          },
        ),
        secret('shop/pull'),
      ]),
      'shop/pull',
    ));
  test("vcluster's synced namespace is named", async () =>
    expectMentions(
      await plan([namespace('synced', { labels: { 'vcluster.loft.sh/managed-by': 'pr-1-x-vc' } })]),
      'Namespace synced',
    ));
  test('OLM takes its roles and copies unasked', async () =>
    expectDeletes(
      await plan([
        object(OLM, 'ClusterServiceVersion', 'pr-1/op.v1', {}, { spec: {} }),
        object(
          OLM,
          'ClusterServiceVersion',
          'shop/op.v1',
          { labels: { 'olm.copiedFrom': 'pr-1' } },
          { spec: {} },
        ),
        clusterRole('op', {
          labels: {
            'olm.owner': 'op.v1',
            'olm.owner.namespace': 'pr-1',
            'olm.owner.kind': 'ClusterServiceVersion',
          },
        }),
      ]),
      'ClusterRole op',
    ));
  test('OLM stops for a catalogue in use', async () =>
    expectStops(
      await plan([
        object(OLM, 'CatalogSource', 'pr-1/cat', {}, { spec: {} }),
        object(
          OLM,
          'Subscription',
          'shop/op',
          {},
          { spec: { name: 'op', source: 'cat', sourceNamespace: 'pr-1' } },
        ),
      ]),
      'shop/op',
    ));
  test('Strimzi stops for one topic', async () =>
    expectStops(
      await plan([topic('pr-1/a', 'main', { topicName: 'orders' }), topic('shop/orders', 'main')]),
      'shop/orders',
    ));
  test("Strimzi stops for a Kafka that serves a neighbour's topics", async () =>
    expectStops(
      await plan([
        object(
          'kafka.strimzi.io/v1beta2',
          'Kafka',
          'pr-1/main',
          {},
          { spec: { entityOperator: { topicOperator: { watchedNamespace: 'shop' } } } },
        ),
        topic('shop/orders', 'main'),
      ]),
      'shop/orders',
    ));
  test('Strimzi stops for a client of the bootstrap Service', async () =>
    expectStops(
      await plan([
        service('pr-1/main-kafka-bootstrap'),
        object(
          'kafka.strimzi.io/v1beta2',
          'KafkaConnect',
          'shop/c',
          {},
          { spec: { bootstrapServers: 'main-kafka-bootstrap.pr-1:9092' } },
        ),
      ]),
      'shop/c',
    ));
  test('CloudNativePG stops for a replica elsewhere', async () =>
    expectStops(
      await plan([
        cnpg('Cluster', 'pr-1/pg', {}),
        service('pr-1/pg-rw'),
        cnpg('Cluster', 'shop/replica', {
          externalClusters: [{ name: 'origin', connectionParameters: { host: 'pg-rw.pr-1.svc' } }],
        }),
      ]),
      'shop/replica',
    ));
  test("CloudNativePG's Cluster stays with its retained claim", async () => {
    const cluster = cnpg('Cluster', 'pr-1/pg', {});
    const [claim, volume] = disk('pr-1/data');
    const outcome = await plan([
      cluster,
      withMetadata(claim, { ...owner(cluster), ...RETAIN }),
      volume,
    ]);
    expectKeeps(outcome, CLAIM, VOLUME);
  });
});

describe('an ordinary preview beside its twin', () => {
  const web = (home) => [
    release(home, 1),
    deployment(`${home}/web`, helm(home), {
      containers: [
        { image: 'acme/web:1', env: [{ name: 'DB', value: `db.${home}.svc.cluster.local` }] },
      ],
    }),
    service(`${home}/web`, helm(home), { selector: { app: 'web' } }),
    service(`${home}/db`, helm(home)),
    ingress(`${home}/web`, `${home}.example.com`, helm(home)),
    ...disk(`${home}/data`, 'Delete', `vol-${home}`),
  ];
  const previews = {
    'a chart with a certificate and secrets': (home) => [
      object(
        'cert-manager.io/v1',
        'Certificate',
        `${home}/web`,
        {},
        { spec: { secretName: 'tls', issuerRef: { kind: 'ClusterIssuer', name: 'acme' } } },
      ),
      object(
        'external-secrets.io/v1',
        'ExternalSecret',
        `${home}/db`,
        held('externalsecrets.external-secrets.io/externalsecret-cleanup'),
        {
          spec: {
            target: { deletionPolicy: 'Retain' },
            data: [{ remoteRef: { key: 'preview/db' } }],
          },
        },
      ),
      object(
        'monitoring.coreos.com/v1',
        'ServiceMonitor',
        `${home}/web`,
        {},
        { spec: { namespaceSelector: { matchNames: [home] } } },
      ),
    ],
    'PostgreSQL and Kafka of its own': (home) => [
      object('postgresql.cnpg.io/v1', 'Cluster', `${home}/pg`, {}, { spec: { instances: 1 } }),
      object('postgresql.cnpg.io/v1', 'Database', `${home}/app`, held('cnpg.io/deleteDatabase'), {
        spec: { name: 'app', cluster: { name: 'pg' }, databaseReclaimPolicy: 'delete' },
      }),
      object('kafka.strimzi.io/v1beta2', 'Kafka', `${home}/main`, {}, { spec: {} }),
      object(
        'kafka.strimzi.io/v1beta2',
        'KafkaTopic',
        `${home}/orders`,
        held('strimzi.io/topic-operator', { labels: { 'strimzi.io/cluster': 'main' } }),
        { spec: {}, status: { topicName: 'orders', topicId: home } },
      ),
    ],
    'cloud resources named after it': (home) => [
      object(
        'sqs.services.k8s.aws/v1alpha1',
        'Queue',
        `${home}/jobs`,
        held('finalizers.sqs.services.k8s.aws/Queue'),
        { spec: { queueName: `jobs-${home}` } },
      ),
      object(
        'route53.services.k8s.aws/v1alpha1',
        'RecordSet',
        `${home}/web`,
        held('finalizers.route53.services.k8s.aws/RecordSet'),
        { spec: { name: home, hostedZoneID: 'Z1' } },
      ),
      object(
        'ec2.services.k8s.aws/v1alpha1',
        'SecurityGroup',
        `${home}/web`,
        held('finalizers.ec2.services.k8s.aws/SecurityGroup'),
        { spec: { name: `web-${home}`, vpcID: 'vpc-0123abcd' }, status: { id: `sg-${home}` } },
      ),
      object(
        'resources.azure.com/v1api20200601',
        'ResourceGroup',
        `${home}/rg`,
        held('serviceoperator.azure.com/finalizer'),
        { spec: { azureName: `rg-${home}` } },
      ),
      object(
        'managedidentity.azure.com/v1api20230131',
        'UserAssignedIdentity',
        `${home}/app`,
        held('serviceoperator.azure.com/finalizer'),
        { spec: { owner: { name: 'rg' } } },
      ),
    ],
    'a HelmRelease inside it, and shared secrets copied in': (home) => [
      object(
        'helm.toolkit.fluxcd.io/v2',
        'HelmRelease',
        `${home}/shop`,
        held('finalizers.fluxcd.io'),
        {
          spec: {
            releaseName: 'shop',
            chart: {
              spec: {
                chart: 'shop',
                sourceRef: { kind: 'HelmRepository', name: 'acme', namespace: 'shop' },
              },
            },
          },
          status: { helmChart: `shop/${home}-shop` },
        },
      ),
      object(
        'source.toolkit.fluxcd.io/v1',
        'HelmChart',
        `shop/${home}-shop`,
        held('finalizers.fluxcd.io'),
        { spec: { chart: 'shop' } },
      ),
      secret(`${home}/pull`, {
        annotations: {
          'reflector.v1.k8s.emberstack.com/reflects': 'shop/pull',
          'reflector.v1.k8s.emberstack.com/auto-reflects': 'True',
        },
      }),
    ],
    'operators that no table knows': (home) => [
      object('k8s.mariadb.com/v1alpha1', 'MariaDB', `${home}/maria`, {}, { spec: {} }),
      object(
        'k8s.mariadb.com/v1alpha1',
        'Database',
        `${home}/app`,
        held('database.k8s.mariadb.com/finalizer'),
        { spec: { name: 'app', mariaDbRef: { name: 'maria' } } },
      ),
      object('keda.sh/v1alpha1', 'ScaledObject', `${home}/web`, held('finalizer.keda.sh'), {
        spec: { scaleTargetRef: { name: 'web' } },
        status: { hpaName: 'keda-hpa-web' },
      }),
      object('k8s.keycloak.org/v1', 'Keycloak', `${home}/sso`, {}, { spec: {} }),
      object('k8s.keycloak.org/v1', 'Realm', `${home}/app`, held('k8s.keycloak.org/cleanup'), {
        spec: { realmName: 'app', keycloakRef: { name: 'sso' } },
      }),
    ],
    'a Kustomization inside it': (home) => [
      object(
        'kustomize.toolkit.fluxcd.io/v1',
        'Kustomization',
        `${home}/web`,
        held('finalizers.fluxcd.io'),
        {
          spec: { prune: true, targetNamespace: home },
          status: { inventory: { entries: [{ id: `${home}_web_apps_Deployment` }] } },
        },
      ),
    ],
  };

  test.each(Object.entries(previews))(
    'needs no approval and keeps nothing: %s',
    async (_, more) => {
      const both = ['pr-1', 'pr-12'].flatMap((home) => [...web(home), ...more(home)].map(unique));
      const outcome = await plan([namespace('pr-12'), ...both]);
      expectDeletes(outcome, 'Namespace pr-1', VOLUME);
      expect(outcome.kept).toEqual({});
      expect(outcome.toDelete.filter((name) => name.includes('pr-12'))).toEqual([]);
    },
  );
});
