// What outside an environment uses it, claims its objects, or still refers to it afterwards.
import {
  configMap,
  deployment,
  ingress,
  manifest,
  namespace,
  rbac,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import {
  expectAsks,
  expectGoesAhead,
  judge,
  object,
  OURS,
  PROTECT,
  SELECTING,
} from '../../support/evidence.ts';
import { ago, HELD, owner } from '../../support/planning.ts';

const gatewayApi = (kind, path, more = {}, metadata = {}) =>
  object('gateway.networking.k8s.io/v1', kind, path, metadata, more);
const theirs = (apiVersion, kind, spec, path = 'shop/user') =>
  object(apiVersion, kind, path, {}, { spec });
const inOurs = (name) => ({ name, namespace: 'pr-1' });
const PREVIEW = [
  gatewayApi('Gateway', 'pr-1/web'),
  object('networking.istio.io/v1', 'Gateway', 'pr-1/mesh'),
  object('operators.coreos.com/v1', 'CatalogSource', 'pr-1/catalog'),
  service('pr-1/web'),
  deployment('pr-1/web'),
  secret('pr-1/tls'),
];
const attached = { spec: { parentRefs: [inOurs('web')] } };
const withEnv = (value) =>
  deployment('shop/user', {}, { containers: [{ env: [{ name: 'API', value }] }] });

test.each([
  ['Gateway pr-1/web', gatewayApi('HTTPRoute', 'shop/user', attached)],
  [
    'Service pr-1/web',
    gatewayApi('HTTPRoute', 'shop/user', { spec: { rules: [{ backendRefs: [inOurs('web')] }] } }),
  ],
  [
    'Secret pr-1/tls',
    gatewayApi('Gateway', 'shop/user', {
      spec: { listeners: [{ tls: { certificateRefs: [inOurs('tls')] } }] },
    }),
  ],
  [
    'Gateway pr-1/mesh',
    theirs('networking.istio.io/v1', 'VirtualService', { gateways: ['pr-1/mesh'] }),
  ],
  ['Service pr-1/web', service('shop/user', {}, { externalName: 'web.pr-1.svc.cluster.local' })],
  ['Service pr-1/web', withEnv('postgres://app@web.pr-1:5432/app')],
  [
    'Secret pr-1/tls',
    deployment('shop/user', {}, { containers: [{ args: ['--default-ssl-certificate=pr-1/tls'] }] }),
  ],
  [
    'Secret pr-1/tls',
    ingress('shop/user', 'a.example.com', {
      annotations: { 'nginx.ingress.kubernetes.io/auth-secret': 'pr-1/tls' },
    }),
  ],
  [
    'Secret pr-1/tls',
    theirs(
      'external-secrets.io/v1',
      'ClusterSecretStore',
      { tokenSecretRef: inOurs('tls') },
      'user',
    ),
  ],
  [
    'Secret pr-1/tls',
    manifest('storage.k8s.io/v1', 'StorageClass', 'user', {
      parameters: {
        'csi.storage.k8s.io/provisioner-secret-name': 'tls',
        'csi.storage.k8s.io/provisioner-secret-namespace': 'pr-1',
      },
    }),
  ],
  [
    'Service pr-1/web',
    manifest('v1', 'PersistentVolume', 'user', { spec: { nfs: { server: 'web.pr-1.svc' } } }),
  ],
  [
    'CatalogSource pr-1/catalog',
    theirs('operators.coreos.com/v1', 'Subscription', {
      source: 'catalog',
      sourceNamespace: 'pr-1',
    }),
  ],
  [
    'Deployment pr-1/web',
    theirs('protection.crossplane.io/v1', 'Usage', {
      of: { kind: 'Deployment', resourceRef: inOurs('web') },
    }),
  ],
])('a neighbour that uses %s is asked about (case %#)', (used, user) => {
  const result = judge([...PREVIEW, user]);
  expectAsks(result, 'delete-shared', `user uses ${used} (`);
  expect(result.asks[0].targets).toHaveLength(1);
});

test.each([
  [
    'its own route is attached to a shared Gateway',
    gatewayApi('HTTPRoute', 'pr-1/web', {
      spec: { parentRefs: [{ name: 'x', namespace: 'shop' }] },
    }),
  ],
  [
    'a neighbour has objects of the same names',
    gatewayApi('HTTPRoute', 'shop/web', { spec: { parentRefs: [{ name: 'web' }] } }),
  ],
  ['a neighbour uses a namespace whose name begins alike', withEnv('http://web.pr-12.svc')],
  [
    'an image has the name of one of its objects',
    deployment('shop/a', {}, { containers: [{ image: 'pr-1/web' }] }),
  ],
  [
    'something only monitors it',
    theirs('monitoring.coreos.com/v1', 'Probe', { url: 'web.pr-1.svc' }),
  ],
  [
    'a finished test run names it',
    object(
      'tekton.dev/v1',
      'PipelineRun',
      'shop/e2e',
      {},
      {
        spec: { url: 'http://web.pr-1.svc' },
        status: { completionTime: ago(60) },
      },
    ),
  ],
  [
    'its user is going too',
    gatewayApi('HTTPRoute', 'shop/a', attached, { deletionTimestamp: ago(1) }),
  ],
  [
    'its Gateway has turned the route away',
    gatewayApi('HTTPRoute', 'shop/a', {
      ...attached,
      status: {
        parents: [
          {
            parentRef: inOurs('web'),
            conditions: [{ type: 'Accepted', status: 'False', reason: 'NotAllowedByListeners' }],
          },
        ],
      },
    }),
  ],
])('a preview needs nobody when %s', (_, other) => expectGoesAhead(judge([...PREVIEW, other])));

test('a protected user refuses the teardown', () => {
  expect(
    judge([...PREVIEW, gatewayApi('HTTPRoute', 'shop/a', attached, PROTECT)]).refusals,
  ).toEqual([expect.stringContaining('HTTPRoute shop/a is marked unwind/protect')]);
});

test('a Gateway that is Terminating is still asked about, since its balancer would be removed', () => {
  const going = { deletionTimestamp: ago(600), finalizers: ['gateway.k8s.aws/alb'] };
  const { asks } = judge([
    gatewayApi('Gateway', 'pr-1/web', {}, going),
    gatewayApi('HTTPRoute', 'shop/a', attached),
  ]);
  expect(asks[0].kind).toBe('delete-shared');
});

test("a conversion webhook's Service is in use while a neighbour has instances", () => {
  const crd = manifest(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    'widgets.example.com',
    {
      spec: { conversion: { webhook: { clientConfig: { service: inOurs('web') } } } },
    },
  );
  const widget = (path) => object('example.com/v1', 'Widget', path);
  expectAsks(judge([...PREVIEW, crd, widget('shop/w')]), 'delete-shared', 'Service pr-1/web');
  expectGoesAhead(judge([...PREVIEW, crd, widget('pr-1/w')]));
});

const binding = (name, home, metadata = {}, kind = 'ClusterRoleBinding') =>
  rbac(kind, name, {
    metadata,
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: home, name: 'app' }],
  });
const annotated = (annotations) => ({ ...OURS, annotations });
const release = (home, name = 'app') =>
  annotated({ 'meta.helm.sh/release-namespace': home, 'meta.helm.sh/release-name': name });

describe('what a selector matches', () => {
  const role = (metadata) => rbac('ClusterRole', 'app', { metadata });
  const deployedBy = (home) =>
    object(
      'argoproj.io/v1alpha1',
      'Application',
      'argocd/app',
      {},
      {
        spec: { destination: { namespace: home }, syncPolicy: { automated: {} } },
        status: {
          resources: [
            { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'app' },
            { kind: 'Service', namespace: home, name: 'web' },
          ],
        },
      },
    );

  test.each([
    ['Helm release', (home) => [role(release(home))]],
    ['OLM owner', (home) => [role({ labels: { env: 'pr-1', 'olm.owner.namespace': home } })]],
    [
      'owner annotation',
      (home) => [role(annotated({ 'operator-sdk/primary-resource': `${home}/x` }))],
    ],
    ['Argo CD Application', (home) => [role(OURS), deployedBy(home)]],
    ["binding's subject", (home) => [role(OURS), binding('app', home, OURS)]],
  ])("stays if its %s is a neighbour's, and goes if that is ours", (_, make) => {
    const result = judge(make('shop'), SELECTING);
    expectGoesAhead(result);
    expect(result.toDelete).toEqual(['Namespace pr-1']);
    expect(result.kept).toHaveProperty(['ClusterRole app']);
    expect(result.situation.env.recreated).toEqual([]);
    expect(judge(make('pr-1'), SELECTING).toDelete).toContain('ClusterRole app');
  });

  test("goes if a release elsewhere has the environment's name, and made its namespace", () => {
    const made = [role(release('ci', 'pr-1')), namespace('pr-1', release('ci', 'pr-1'))];
    expect(judge(made, SELECTING).toDelete).toContain('ClusterRole app');
    expect(judge([made[0]], SELECTING).toDelete).not.toContain('ClusterRole app');
  });

  test("stays if it is a neighbour's namespace, made by another release", () => {
    const result = judge([namespace('shop', release('shop')), configMap('shop/a')], SELECTING);
    expect(result.toDelete).toEqual(['Namespace pr-1']);
    expect(result.kept['Namespace shop']).toContain('Helm release app in the namespace shop');
    expect(result.situation.env.recreated).toEqual([]);
  });

  test("stays if it is a webhook that a neighbour's Service serves for others", () => {
    const hook = (namespaces) =>
      webhookConfiguration('hook', {
        clientConfig: { service: { namespace: 'shop', name: 'hook' } },
        resources: ['gadgets'],
        namespaces,
        ...OURS,
      });
    const labelled = ['pr-1', 'shop'].map((name) =>
      namespace(name, { labels: { 'kubernetes.io/metadata.name': name } }),
    );
    const keptOf = (namespaces) =>
      judge([...labelled, hook(namespaces), service('shop/hook')], SELECTING).kept;
    expect(Object.values(keptOf(undefined))).toEqual(['It is still used by Service shop/hook.']);
    expect(keptOf(['pr-1'])).toEqual({});
  });
});

test.each([
  ['ClusterRoleBinding app', binding('app', 'pr-1'), 'ServiceAccount pr-1/app'],
  [
    'RoleBinding shop/app',
    binding('shop/app', 'pr-1', {}, 'RoleBinding'),
    'ServiceAccount pr-1/app',
  ],
  [
    'ServiceMonitor shop/user',
    theirs('monitoring.coreos.com/v1', 'ServiceMonitor', {
      namespaceSelector: { matchNames: ['pr-1'] },
    }),
    'named the namespace pr-1',
  ],
  [
    'PersistentVolume spare',
    manifest('v1', 'PersistentVolume', 'spare', { spec: { claimRef: inOurs('data') } }),
    'named data in the namespace pr-1',
  ],
  [
    'PriorityClass synced',
    manifest('scheduling.k8s.io/v1', 'PriorityClass', 'synced', {
      metadata: { labels: { 'vcluster.loft.sh/managed-by': 'pr-1-x-vc' } },
    }),
    'made for the namespace pr-1',
  ],
  [
    'ConfigMap shop/a',
    configMap('shop/a', { annotations: release('pr-1').annotations }),
    'Helm release app',
  ],
  [
    'ClusterRole both',
    rbac('ClusterRole', 'both', {
      metadata: { ownerReferences: [...owner(PREVIEW[4]).ownerReferences, { uid: 'unlisted' }] },
    }),
    'one of its owners',
  ],
])('%s is named, and left, when it still refers to the environment', (name, other, text) => {
  const result = judge([...PREVIEW, other, configMap('shop/bystander', HELD)]);
  expectGoesAhead(result);
  expect(result.kept).toEqual({ [name]: expect.stringContaining(text) });
  expect(result.toDelete).not.toContain(name);
});
