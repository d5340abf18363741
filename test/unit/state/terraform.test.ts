import { pruned } from '../../support/state/prune.ts';
import { endpointOf } from '../../support/state/pulumi.ts';
import {
  after,
  aliased,
  block,
  blocksIn,
  clusterAttributes,
  provider,
  stateOf,
  type TerraformResource,
} from '../../support/state/terraform.ts';

const [BLUE, GREEN] = ['module.eks.aws_eks_cluster.blue', 'aws_eks_cluster.green'];
const blue = block('module.eks.aws_eks_cluster.blue', {
  ...clusterAttributes('blue'),
  ...after('aws_vpc.main'),
});
const base = [block('aws_vpc.main'), blue, block(GREEN, clusterAttributes('green'))];

test('a cluster takes its providers, across modules, keys and deposed instances', () => {
  const { removed, undecided, destroyNext, text } = pruned(
    stateOf([
      ...base,
      block('aws_eks_addon.dns', { attributes: { cluster_name: 'blue' } }),
      block('aws_eks_addon.green', { attributes: { cluster_name: 'green' } }),
      block('data.aws_eks_cluster_auth.blue', { attributes: { name: 'blue' } }),
      block(
        'module.app["a.b"].kubernetes_namespace.ns',
        { index_key: 0, ...after(BLUE, 'data.aws_eks_cluster_auth.blue') },
        { index_key: 0, deposed: '00ff', ...after(BLUE) },
      ),
      block('helm_release.web', { index_key: 'x', ...after('module.app.kubernetes_namespace.ns') }),
      aliased('green', block('helm_release.green', after(GREEN))),
      block('aws_route53_record.web', after('helm_release.web', BLUE)),
    ]),
    'aws_eks_cluster.blue',
  );
  expect(removed).toEqual([
    'aws_eks_addon.dns',
    'data.aws_eks_cluster_auth.blue',
    'helm_release.web["x"]',
    'module.app["a.b"].kubernetes_namespace.ns[0]',
    'module.app["a.b"].kubernetes_namespace.ns[0] (deposed 00ff)',
    BLUE,
    'provider.helm',
    'provider.kubernetes',
  ]);
  expect(undecided).toEqual([]);
  expect(destroyNext).toEqual(['aws_route53_record.web']);
  expect(blocksIn(text).map(({ name }) => name)).toEqual([
    'main',
    'green',
    'green',
    'green',
    'web',
  ]);
  expect(blocksIn(text).at(-1)?.instances[0]?.dependencies).toEqual(['aws_vpc.main']);
});

const about = (data: object) => ({ attributes: { data }, ...after(BLUE) });
test.each<[string, TerraformResource[]]>([
  ['depend on no cluster', [block('kubernetes_secret.a')]],
  ['depend on it in part', [block('kubernetes_secret.a', after(BLUE)), block('kubernetes_pod.b')]],
  ['depend on two clusters', [block('kubernetes_secret.a', after(BLUE, GREEN))]],
  ['hold its name', [block('kubernetes_config_map.a', about({ cluster: 'blue' }))]],
  [
    'hold its endpoint, or follow one that does',
    [
      block('kubernetes_secret.a', about({ server: endpointOf('blue') })),
      block('kubernetes_pod.b', after(BLUE, 'kubernetes_secret.a')),
    ],
  ],
  [
    'also depend on a cluster that is only read',
    [
      block('data.aws_eks_cluster.hub', clusterAttributes('hub')),
      block('kubernetes_secret.a', after(BLUE, 'data.aws_eks_cluster.hub')),
    ],
  ],
])('a provider whose resources %s is kept until it is named', (_, resources) => {
  const input = stateOf([...base, ...resources]);
  const { removed, report } = pruned(input, BLUE);
  expect(removed).toEqual([BLUE]);
  expect(report.undecided).toMatchObject([{ address: provider('kubernetes') }]);
  const named = pruned(input, { gone: [BLUE, provider('kubernetes')] });
  expect(named.text).not.toContain('kubernetes_');
});

test.each([
  'addon',
  'nodegroup',
  'fargate_profile',
  'access_entry',
  'pod_identity_association',
  'capability',
])('awscc_eks_%s goes with its own cluster', (kind) => {
  const part = (name: string) =>
    block(`awscc_eks_${kind}.${name}`, {
      attributes: { cluster_name: name },
      ...after(`aws_eks_cluster.${name}`),
    });
  const cluster = (name: string) =>
    block(`aws_eks_cluster.${name}`, { index_key: 0, ...clusterAttributes(name) });
  const input = stateOf([cluster('a'), cluster('b'), part('a'), part('b')]);
  expect(pruned(input, 'aws_eks_cluster.a').removed).toEqual([
    'aws_eks_cluster.a[0]',
    `awscc_eks_${kind}.a`,
  ]);
});

test('an unknown EKS type that names the cluster is pointed out', () => {
  const input = stateOf([
    ...base,
    block('aws_eks_new.n', { attributes: { cluster_name: 'blue' } }),
  ]);
  expect(pruned(input, BLUE)).toMatchObject({ removed: [BLUE], undecided: ['aws_eks_new.n'] });
});

test.each([
  ['argocd_application.a', 'provider.argocd'],
  ['flux_bootstrap_git.f', 'provider.flux'],
])('%s may have lived in the cluster, so it is not listed to destroy', (address, tool) => {
  const outcome = (...dependencies: string[]) =>
    pruned(stateOf([...base, block(address, { dependencies })]), BLUE);
  const doubted = { removed: [BLUE], undecided: [tool], destroyNext: [] };
  expect(outcome(BLUE)).toMatchObject(doubted);
  expect(outcome()).toMatchObject(doubted);
  expect(outcome(GREEN).undecided).toEqual([]);
  const installed = stateOf([block('helm_release.r'), block(address, after('helm_release.r'))]);
  expect(pruned(installed, 'helm').undecided).toEqual([tool]);
});

test('a role that every object depends on takes none of them', () => {
  const input = stateOf([
    block('aws_iam_role.r'),
    block('kubernetes_pod.a', after('aws_iam_role.r')),
  ]);
  expect(pruned(input, 'aws_iam_role.r')).toMatchObject({
    removed: ['aws_iam_role.r'],
    undecided: ['provider.kubernetes'],
  });
});

test("one of several cluster instances does not settle OpenTofu's provider instances", () => {
  const keys = ['blue', 'green'];
  const each = (key: string) => `${provider('kubernetes', 'by')}["${key}"]`;
  const pods = keys.map((key) => ({
    index_key: key,
    provider: each(key),
    ...after('aws_eks_cluster.c'),
  }));
  const input = stateOf([
    block(
      'aws_eks_cluster.c',
      ...keys.map((key) => ({ index_key: key, ...clusterAttributes(key) })),
    ),
    { ...block('kubernetes_pod.p', ...pods), provider: undefined },
  ]);
  expect(pruned(input, 'aws_eks_cluster.c["blue"]').removed).toEqual(['aws_eks_cluster.c["blue"]']);
  const { text } = pruned(input, { gone: ['aws_eks_cluster.c["blue"]', each('blue')] });
  expect(blocksIn(text)[1]?.instances).toMatchObject([pods[1]]);
});

test('a deposed cluster goes alone, and leaves its successor whole', () => {
  const input = stateOf([
    block(GREEN, clusterAttributes('green'), { deposed: 'aa', ...clusterAttributes('old') }),
    block('kubernetes_pod.p', after(GREEN)),
  ]);
  expect(pruned(input, `${GREEN} (deposed aa)`).removed).toEqual([`${GREEN} (deposed aa)`]);
  expect(pruned(input, GREEN).removed).toEqual([GREEN]);
});

test('what stays inherits every dependency of a long run of removed resources', () => {
  const numbers = Array.from({ length: 200 }, (_, n) => n);
  const roles = numbers.map((n) => `aws_iam_role.r${n}`);
  const input = stateOf([
    ...roles.map((role) => block(role)),
    ...roles.map((role, n) => block(`helm_release.r${n}`, after(role, `helm_release.r${n - 1}`))),
    block('aws_eip.last', after('helm_release.r199')),
  ]);
  const last = blocksIn(pruned(input, 'helm').text).at(-1)?.instances[0];
  expect(new Set(last?.dependencies)).toEqual(new Set(roles));
});

test('the lineage and unknown fields stay, and a serial of any size is raised by one', () => {
  const input = stateOf(base, { future: [1] });
  const kept = { serial: 8, lineage: 'line', future: [1] };
  expect(JSON.parse(pruned(input, GREEN).text)).toMatchObject(kept);
  const huge = input.replace('"serial": 7', '"serial": 18446744073709551613');
  expect(pruned(huge, GREEN).text).toContain('"serial": 18446744073709551614,');
});
