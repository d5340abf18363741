import type { Proof } from '../../../model/state/receipt/proof.ts';
import { pruned } from '../../support/state/prune.ts';
import {
  clusterArn,
  eksCluster,
  endpointOf,
  exportOf,
  kubeconfig,
  kubeProvider,
  resource,
  via,
} from '../../support/state/pulumi.ts';
import {
  after,
  aliased,
  block,
  blocksIn,
  clusterAttributes,
  stateOf,
} from '../../support/state/terraform.ts';

type Deleted = Proof['deleted'][number];
const object = (kind: string, name: string, uid: string, namespace?: string): Deleted => ({
  system: 'kubernetes',
  by: 'unwind',
  kind,
  name,
  uid,
  namespace,
});
const cloud = (kind: string, cloudId: string, uid = cloudId): Deleted => ({
  system: cloudId.startsWith('/') ? 'azure' : 'aws',
  kind,
  name: 'n',
  uid,
  cloudId,
  by: 'unwind',
});
const proving = (deleted: Deleted[], more: Partial<Proof> = {}) => ({
  proof: {
    id: 'td',
    endedAt: '2026-06-01T00:00:00Z',
    cluster: { name: 'blue' },
    deleted,
    kept: [],
    leftBehind: [],
    ...more,
  },
});
const metadata = (name: string, uid: string, namespace = '') => ({
  attributes: { metadata: [{ name, uid, namespace }] },
});

test('objects match by UID and never by name, and what holds no UID is pointed out', () => {
  const manifest = { object: { value: { metadata: { name: 'm', namespace: 'pr', uid: null } } } };
  const input = stateOf([
    block('kubernetes_namespace.pr', metadata('pr', 'u1')),
    block('kubernetes_secret.same', metadata('same', 'u2', 'pr')),
    block('kubernetes_secret.remade', metadata('remade', 'later', 'pr')),
    block('kubernetes_secret.beside', metadata('same', 'u9', 'other')),
    block('kubernetes_manifest.inside', { attributes: manifest }),
    aliased('b', block('kubernetes_manifest.elsewhere', { attributes: manifest })),
    block('helm_release.web', { attributes: { name: 'web', namespace: 'pr' } }),
  ]);
  const deleted = [
    object('Namespace', 'pr', 'u1'),
    object('Secret', 'same', 'u2', 'pr'),
    object('Secret', 'remade', 'u3', 'pr'),
  ];
  expect(pruned(input, proving(deleted))).toMatchObject({
    removed: ['kubernetes_manifest.inside', 'kubernetes_namespace.pr', 'kubernetes_secret.same'],
    undecided: ['helm_release.web', 'kubernetes_manifest.elsewhere', 'kubernetes_secret.remade'],
  });
});

test('cloud resources match by id, and a namesake or a replacement stays', () => {
  const ip = (name: string) => `/subscriptions/s/resourceGroups/RG/providers/p/ips/${name}`;
  const [first, second] = ['1', '2'].map((n) => `${n.repeat(8)}-0000-0000-0000-${'0'.repeat(12)}`);
  const input = exportOf([
    resource('aws:lb/loadBalancer:LoadBalancer', 'alb', { outputs: { arn: 'arn:aws:elb:lb/1' } }),
    resource('aws:route53/record:Record', 'dns', { id: 'Z1_web.example.com_A' }),
    resource('aws:route53/record:Record', 'remade', {
      id: 'Z1_b_A',
      created: '2026-07-01T00:00:00Z',
    }),
    resource('aws:elb/loadBalancer:LoadBalancer', 'classic', { id: 'web' }),
    resource('aws:iam/role:Role', 'role', { id: 'web' }),
    resource('aws:ec2/securityGroup:SecurityGroup', 'left', { id: 'sg-0123abcd' }),
    resource('azure-native:network:IP', 'ip', { id: ip('a'), outputs: { resourceGuid: first } }),
    resource('azure-native:network:IP', 'new-ip', {
      id: ip('b'),
      outputs: { resourceGuid: second },
    }),
  ]);
  const deleted = [
    cloud('LoadBalancer', 'arn:aws:elb:lb/1'),
    cloud('DnsRecord', 'Z1_web.example.com_A'),
    cloud('DnsRecord', 'Z1_b_A'),
    cloud('ClassicLoadBalancer', 'web'),
    cloud('SecurityGroup', 'sg-0123abcd'),
    ...['a', 'b'].map((name) => cloud('PublicIp', ip(name).toLowerCase(), `${ip(name)}#${first}`)),
  ];
  const leftBehind = [{ ...cloud('SecurityGroup', 'sg-0123abcd'), reason: 'in use' }];
  expect(pruned(input, proving(deleted, { leftBehind }))).toMatchObject({
    removed: ['alb', 'classic', 'dns', 'ip'],
    undecided: ['left', 'new-ip', 'remade'],
  });
});

describe('a cluster', () => {
  const cluster = { name: 'blue', cloudId: clusterArn('blue'), server: endpointOf('blue') };
  const confirmed = { ...cluster, gone: 'confirmed' } as const;
  const listed = [cloud('Cluster', clusterArn('blue'))];
  const input = stateOf([
    block('aws_eks_cluster.blue', clusterAttributes('blue')),
    block('aws_eks_cluster.green', clusterAttributes('green')),
    block('helm_release.web', after('aws_eks_cluster.blue')),
  ]);

  test('that is confirmed gone takes what lived in it', () => {
    const { removed } = pruned(input, proving([], { cluster: confirmed }));
    expect(removed).toEqual(['aws_eks_cluster.blue', 'helm_release.web', 'provider.helm']);
  });

  test.each<[string, Proof['cluster']]>([
    ['is only assumed gone', { ...cluster, gone: 'assumed' }],
    ['has another endpoint', { ...confirmed, server: endpointOf('earlier') }],
    ['has no endpoint in the receipt', { ...confirmed, server: undefined }],
  ])('that %s stays', (_, said) => {
    expect(pruned(input, proving(listed, { cluster: said }))).toMatchObject({
      removed: [],
      undecided: ['aws_eks_cluster.blue'],
    });
  });

  test("of another state takes the providers that name its endpoint or hold its objects' UIDs", () => {
    const [a, b] = [kubeProvider('a', kubeconfig('blue')), kubeProvider('b', kubeconfig('green'))];
    const stack = exportOf([eksCluster('green'), a, b, resource('kubernetes:x:Y', 'y', via(a))]);
    const proof = proving([object('Secret', 's', 'u1', 'pr')], { cluster: confirmed });
    expect(pruned(stack, proof).removed).toEqual(['a', 'y']);
    const objects = stateOf([
      block('kubernetes_secret.s', metadata('s', 'u1', 'pr')),
      block('kubernetes_manifest.m'),
      aliased('b', block('kubernetes_manifest.other')),
    ]);
    expect(blockNames(pruned(objects, proof).text)).toEqual(['other']);
  });
});

const blockNames = (text: string) => blocksIn(text).map(({ name }) => name);
