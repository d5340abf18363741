import type { PruneOptions } from '../../../model/state/prune.ts';
import { pruned } from '../../support/state/prune.ts';
import { exportOf, kubeconfig, kubeProvider, resource, via } from '../../support/state/pulumi.ts';
import { after, aliased, block, provider, stateOf } from '../../support/state/terraform.ts';

test('a cluster-scoped object stays, though its inputs name the namespace', () => {
  const k8s = kubeProvider('k8s', kubeconfig('blue'));
  const object = (kind: string, name: string, outputs?: object) =>
    resource(`kubernetes:x/v1:${kind}`, name, {
      ...via(k8s),
      inputs: { metadata: { name, namespace: 'pr' } },
      outputs,
    });
  const input = exportOf([
    k8s,
    resource('kubernetes:core/v1:Namespace', 'ns', {
      ...via(k8s),
      outputs: { metadata: { name: 'pr' } },
    }),
    object('ClusterRoleBinding', 'wide', { metadata: { name: 'wide' } }),
    object('RoleBinding', 'inside', { metadata: { name: 'inside', namespace: 'pr' } }),
    object('RoleBinding', 'no-outputs'),
  ]);
  expect(pruned(input, 'ns')).toMatchObject({
    removed: ['inside', 'no-outputs', 'ns'],
    undecided: [],
  });
});

const NAMESPACE = 'kubernetes_namespace.pr';
const namespace = block(NAMESPACE, {
  index_key: 0,
  attributes: { metadata: [{ name: 'pr', uid: 'u1' }] },
});

test('so does a kubectl manifest whose id holds no namespace', () => {
  const manifest = (name: string, id: string) =>
    block(`kubectl_manifest.${name}`, { attributes: { id, namespace: 'pr' }, ...after(NAMESPACE) });
  const input = stateOf([
    namespace,
    manifest('wide', '/apis/rbac.authorization.k8s.io/v1/clusterroles/r'),
    manifest('inside', '/api/v1/namespaces/pr/secrets/s'),
  ]);
  expect(pruned(input, NAMESPACE)).toMatchObject({
    removed: ['kubectl_manifest.inside', `${NAMESPACE}[0]`],
    destroyNext: ['kubectl_manifest.wide'],
  });
});

test.each<PruneOptions>([
  { gone: [NAMESPACE] },
  {
    proof: {
      id: 'td',
      endedAt: '2026-06-01T00:00:00Z',
      cluster: { name: 'blue' },
      deleted: [{ system: 'kubernetes', by: 'unwind', kind: 'Namespace', name: 'pr', uid: 'u1' }],
      kept: [],
      leftBehind: [],
    },
  },
])('a release goes with a namespace that it depends on, under the same alias (%#)', (options) => {
  const release = (name: string, dependencies = [NAMESPACE], home = 'pr') =>
    block(`helm_release.${name}`, { attributes: { name, namespace: home }, dependencies });
  const input = stateOf([
    namespace,
    release('inside'),
    release('beside', [NAMESPACE], 'other'),
    release('unlinked', []),
    aliased('hub', release('aliased')),
    { ...release('nested'), provider: `module.hub.${provider('helm')}` },
  ]);
  const { report, removed, undecided } = pruned(input, options);
  expect(removed).toEqual(['helm_release.inside', `${NAMESPACE}[0]`]);
  expect(report.removed.at(-1)?.basis).toBe('inferred');
  expect(undecided).toEqual(['aliased', 'nested', 'unlinked'].map((one) => `helm_release.${one}`));
});
