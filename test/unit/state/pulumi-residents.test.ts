import { pruned } from '../../support/state/prune.ts';
import {
  component,
  eksCluster,
  ENCRYPTED,
  endpointOf,
  exportOf,
  integrityFaults,
  kubeconfig,
  kubeProvider,
  on,
  resource,
  via,
} from '../../support/state/pulumi.ts';

const [blue, green] = [eksCluster('blue'), eksCluster('green')];
const CONFIG_MAP = 'kubernetes:core/v1:ConfigMap';
const NODE_GROUP = 'aws:eks/nodeGroup:NodeGroup';

test('a cluster takes what lived in it, and what only depended on it is listed to destroy', () => {
  const [k8s, other] = [
    kubeProvider('k8s', kubeconfig('blue'), on(blue)),
    kubeProvider('other', kubeconfig('green'), on(green, blue)),
  ];
  const release = resource('kubernetes:helm.sh/v3:Release', 'web', via(k8s));
  const role = resource('aws:iam/role:Role', 'role', on(blue));
  const { removed, destroyNext, undecided, text } = pruned(
    exportOf([
      blue,
      green,
      k8s,
      other,
      release,
      role,
      resource(NODE_GROUP, 'nodes', { outputs: { clusterName: 'blue' } }),
      resource(NODE_GROUP, 'green-nodes', { outputs: { clusterName: 'green' } }),
      resource(CONFIG_MAP, 'in-green', via(other)),
      resource('aws:route53/record:Record', 'dns', on(release, role)),
      resource('aws:rds/instance:Instance', 'db', { parent: blue.urn }),
      resource('aws:s3/bucket:Bucket', 'retained', { ...on(blue), retainOnDelete: true }),
    ]),
    'blue',
  );
  expect(removed).toEqual(['blue', 'k8s', 'nodes', 'web']);
  expect(destroyNext).toEqual(['db', 'dns', 'role']);
  expect(undecided).toEqual([]);
  expect(integrityFaults(text)).toEqual([]);
});

const from = (...sources: { urn: string }[]) => ({
  propertyDependencies: { kubeconfig: sources.map(({ urn }) => urn) },
});
const shown = (text: string) => ({ ...ENCRYPTED, plaintext: JSON.stringify(text) });
const yaml = `clusters:\n- name: c\n  cluster:\n    server: ${endpointOf('blue').toLowerCase()}:443/`;
const secret = resource('kubernetes:core/v1:Secret', 'vcluster');
const inContext = (context: string) => ({
  inputs: { kubeconfig: kubeconfig('blue', 'green'), context },
});

test.each([
  ['names the endpoint, with no link', 'removed', kubeconfig('blue', 'green'), {}],
  ['is YAML', 'removed', yaml, {}],
  ['is a secret in plain text', 'removed', shown(kubeconfig('blue')), {}],
  ['is encrypted, and came from the cluster', 'removed', ENCRYPTED, from(blue)],
  ['is encrypted, with no record by property', 'removed', ENCRYPTED, on(blue)],
  ['holds the cluster but selects another', 'kept', kubeconfig('green', 'blue'), from(blue)],
  ['is overridden by a context', 'kept', '', inContext('green')],
  ['is encrypted, and came from another cluster', 'kept', ENCRYPTED, from(green)],
  ['is encrypted, and only ordered after it', 'undecided', ENCRYPTED, { ...on(blue), ...from() }],
  ['is encrypted, and came from two clusters', 'undecided', ENCRYPTED, from(blue, green)],
  ['came from an object as well', 'undecided', ENCRYPTED, from(blue, secret)],
  ['came from the cluster but names a proxy', 'undecided', kubeconfig('proxy'), from(blue)],
  ['is a path', 'undecided', '~/.kube/config', on(blue)],
  ['is the ambient one', 'undecided', undefined, on(blue)],
])('a provider whose kubeconfig %s is %s', (_, outcome, config, more) => {
  const k8s = kubeProvider('k8s', config, more);
  const input = exportOf([blue, green, secret, k8s, resource(CONFIG_MAP, 'map', via(k8s))]);
  const { removed, undecided } = pruned(input, 'blue');
  expect(removed).toEqual(outcome === 'removed' ? ['blue', 'k8s', 'map'] : ['blue']);
  expect(undecided).toEqual(outcome === 'undecided' ? ['k8s'] : []);
});

test('a provider takes its objects and their chart, and leaves the cluster', () => {
  const k8s = kubeProvider('k8s', kubeconfig('blue'), on(blue));
  const chart = component('kubernetes:helm.sh/v3:Chart', 'chart');
  const map = resource(CONFIG_MAP, 'map', { ...via(k8s), parent: chart.urn });
  const view = resource('x:index:View', 'view', { viewOf: map.urn });
  const { removed } = pruned(exportOf([blue, k8s, chart, map, view]), 'k8s');
  expect(removed).toEqual(['chart', 'k8s', 'map', 'view']);
});

test("the eks component takes its cluster and not its roles; another's cluster is a doubt", () => {
  const under = (parent: { urn: string }) => [
    eksCluster('blue', { parent: parent.urn }),
    resource('aws:iam/role:Role', 'role', { parent: parent.urn }),
  ];
  const [eks, own] = [component('eks:index:Cluster', 'env'), component('my:index:Env', 'env')];
  expect(pruned(exportOf([eks, ...under(eks)]), 'env').removed).toEqual(['blue', 'env']);
  expect(pruned(exportOf([own, ...under(own)]), 'env')).toMatchObject({
    removed: ['env'],
    undecided: ['blue'],
  });
});

test('a node group of a namesake in another region stays', () => {
  const nodes = (region: string) =>
    resource(NODE_GROUP, region, {
      outputs: {
        clusterName: 'blue',
        arn: `arn:aws:eks:${region}:123456789012:nodegroup/blue/n/1`,
      },
    });
  const input = exportOf([blue, nodes('us-east-1'), nodes('eu-west-1')]);
  expect(pruned(input, 'blue').removed).toEqual(['blue', 'us-east-1']);
});

test('an AKS cluster takes its pools, whatever the case of their ids', () => {
  const id =
    '/subscriptions/s/resourceGroups/RG/providers/Microsoft.ContainerService/managedClusters/a';
  const pool = (name: string, cluster: string) =>
    resource('azure-native:containerservice:AgentPool', name, { id: `${cluster}/agentPools/p` });
  const aks = resource('azure-native:containerservice/v20240101:ManagedCluster', 'aks', { id });
  const input = exportOf([aks, pool('own', id.toLowerCase()), pool('other', `${id}2`)]);
  expect(pruned(input, 'aks').removed).toEqual(['aks', 'own']);
});

test("a namespace takes its own objects, and not those of another cluster's namesake", () => {
  const [a, b] = [kubeProvider('a', kubeconfig('blue')), kubeProvider('b', kubeconfig('green'))];
  const within = (namespace: string) => ({ outputs: { metadata: { namespace } } });
  const input = exportOf([
    a,
    b,
    resource('kubernetes:core/v1:Namespace', 'ns', {
      ...via(a),
      outputs: { metadata: { name: 'pr-1' } },
    }),
    resource(CONFIG_MAP, 'inside', { ...via(a), ...within('pr-1') }),
    resource(CONFIG_MAP, 'beside', { ...via(a), ...within('pr-2') }),
    resource(CONFIG_MAP, 'elsewhere', { ...via(b), ...within('pr-1') }),
  ]);
  expect(pruned(input, 'ns')).toMatchObject({
    removed: ['inside', 'ns'],
    undecided: ['elsewhere'],
  });
});
