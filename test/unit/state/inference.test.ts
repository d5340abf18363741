import type { Proof } from '../../../model/state/receipt/proof.ts';
import { pruned, short } from '../../support/state/prune.ts';
import * as pulumi from '../../support/state/pulumi.ts';
import {
  after,
  aliased,
  block,
  clusterAttributes,
  stateOf,
  type TerraformResource,
} from '../../support/state/terraform.ts';

const [PR, OTHER] = ['aws_eks_cluster.preview', 'aws_eks_cluster.other'];
const [NODES, TOKEN] = ['aws_eks_node_group.n', 'data.aws_eks_cluster_auth.t'];
const READ = 'data.aws_eks_cluster.read';
const base = [
  block(PR, clusterAttributes('pr')),
  block(OTHER, clusterAttributes('prod')),
  block(NODES, { attributes: { cluster_name: 'pr' }, ...after(PR) }),
  block(TOKEN, { attributes: { name: 'pr' } }),
  block(READ, clusterAttributes('pr')),
];

/** An object that is named after its provider's alias. `own` has the provider with no alias. */
function object(alias: string, dependencies: string[], type = 'kubernetes_secret', data = {}) {
  const attributes = { metadata: [{ uid: `${alias}-uid` }], data };
  const one = block(`${type}.${alias}`, { dependencies, attributes });
  return alias === 'own' ? one : aliased(alias, one);
}

function outcome(objects: TerraformResource[], options: Parameters<typeof pruned>[1] = PR) {
  const { removed, undecided } = pruned(stateOf([...base, ...objects]), options);
  return { removed: removed.filter((one) => /^(kubernetes|helm)_/.test(one)), undecided };
}

const RIVALS = { removed: [], undecided: ['provider.kubernetes', 'provider.kubernetes.hub'] };

test.each([
  ['alike', object('own', [PR]), [PR]],
  ['one by way of its nodes', object('own', [PR, NODES]), [PR]],
  ['the other by way of its nodes', object('own', [PR]), [PR, NODES]],
  ['one by way of a data source', object('own', [READ]), [PR]],
  ['one on a second cluster too', object('own', [PR, OTHER]), [PR]],
  ['one holding its name', object('own', [PR], 'kubernetes_secret', { name: 'pr' }), [PR]],
])('two providers that depend on the cluster, %s, both stay', (_, own, ofHub) => {
  expect(outcome([own, object('hub', ofHub)])).toEqual(RIVALS);
});

test('a second gone cluster makes no room for a rival', () => {
  expect(outcome([object('own', [PR]), object('hub', [PR])], { gone: [PR, OTHER] })).toEqual(
    RIVALS,
  );
});

test("a rival's namesake in another plugin stays with it", () => {
  const objects = [object('own', [PR]), object('hub', [PR]), object('hub', [PR], 'helm_release')];
  expect(outcome(objects)).toEqual({
    removed: [],
    undecided: ['provider.helm.hub', ...RIVALS.undecided],
  });
});

test('each cluster takes the one provider whose objects all depend on it', () => {
  const objects = [object('a', [PR, NODES]), object('b', [OTHER])];
  expect(outcome(objects)).toEqual({ removed: ['kubernetes_secret.a'], undecided: [] });
  expect(outcome(objects, OTHER)).toEqual({ removed: ['kubernetes_secret.b'], undecided: [] });
  expect(outcome(objects, { gone: [PR, OTHER] }).removed).toHaveLength(2);
});

test.each(['pr', 'preview'])("the alias %s, which is the cluster's name, settles it", (alias) => {
  expect(outcome([object(alias, [PR, NODES]), object('own', [PR])])).toEqual({
    removed: [`kubernetes_secret.${alias}`],
    undecided: ['provider.kubernetes'],
  });
});

test('a provider that is named after a standing cluster stays', () => {
  expect(outcome([object('prod', [PR])])).toEqual({
    removed: [],
    undecided: ['provider.kubernetes.prod'],
  });
});

test("all that used the cluster's token go, unless they have it from another's object", () => {
  const a = object('a', [PR, TOKEN]);
  expect(outcome([a, object('b', [PR, TOKEN])]).removed).toHaveLength(2);
  for (const dependencies of [[PR], [PR, TOKEN, 'kubernetes_secret.a']]) {
    expect(outcome([a, object('hub', dependencies)])).toEqual({
      removed: ['kubernetes_secret.a'],
      undecided: ['provider.kubernetes.hub'],
    });
  }
});

test('naming one provider does not hand the cluster to another', () => {
  expect(outcome([object('own', []), object('hub', [PR])], { gone: [PR, 'kubernetes'] })).toEqual({
    removed: ['kubernetes_secret.own'],
    undecided: ['provider.kubernetes.hub'],
  });
});

describe('with a receipt', () => {
  const proof: Proof = {
    id: 'td',
    endedAt: '2026-06-01T00:00:00Z',
    cluster: {
      name: 'pr',
      gone: 'confirmed',
      cloudId: pulumi.clusterArn('pr'),
      server: pulumi.endpointOf('pr'),
    },
    deleted: [{ system: 'kubernetes', by: 'unwind', kind: 'Secret', name: 's', uid: 'own-uid' }],
    kept: [],
    leftBehind: [],
  };
  const inferredIn = (input: string) =>
    pruned(input, { proof })
      .report.removed.filter(({ basis }) => basis === 'inferred')
      .map(({ address }) => short(address));

  test.each([[PR], [TOKEN]])('no provider is inferred from %s beside a proven one', (source) => {
    expect(outcome([object('own', [PR, NODES]), object('hub', [source])], { proof })).toEqual({
      removed: ['kubernetes_secret.own'],
      undecided: ['provider.kubernetes.hub'],
    });
  });

  test("another plugin's only provider is inferred, and so are its resources", () => {
    const input = stateOf([...base, object('own', [PR]), block('helm_release.own', after(PR))]);
    expect(inferredIn(input)).toEqual(['provider.helm', 'helm_release.own']);
  });

  test('the same holds for Pulumi, up to the chart', () => {
    const cluster = pulumi.eksCluster('pr');
    const hidden = pulumi.kubeProvider('hidden', pulumi.ENCRYPTED, pulumi.on(cluster));
    const chart = pulumi.component('kubernetes:helm.sh/v3:Chart', 'chart');
    const map = pulumi.resource('kubernetes:core/v1:ConfigMap', 'map', {
      ...pulumi.via(hidden),
      parent: chart.urn,
    });
    const stack = [cluster, hidden, chart, map];
    expect(inferredIn(pulumi.exportOf(stack))).toEqual(['hidden', 'map', 'chart']);
    const proven = pulumi.kubeProvider('proven', pulumi.kubeconfig('pr'));
    expect(pruned(pulumi.exportOf([...stack, proven]), { proof })).toMatchObject({
      removed: ['pr', 'proven'],
      undecided: ['hidden'],
    });
  });
});
