// The cluster-scoped RBAC and webhooks that a preview's own manager deployed.
import { manifest, rbac } from '../../../infra/lab/manifests.ts';
import { deployedClusterObjects } from '../../../model/planning/deployed-cluster-objects.ts';
import {
  application,
  flux,
  NEIGHBOUR,
  planWith,
  SETTINGS,
  trackedBy,
} from '../../support/gitops.ts';

const account = (namespace) => ({ kind: 'ServiceAccount', namespace, name: 'default' });
const metadata = trackedBy('web', SETTINGS);
const role = rbac('ClusterRole', 'reader', { metadata });
const bind = (path, ...subjects) =>
  rbac(path.includes('/') ? 'RoleBinding' : 'ClusterRoleBinding', path, {
    metadata,
    roleRef: { kind: 'ClusterRole', name: 'reader' },
    subjects,
  });
const binding = bind('reader', account('pr-1'));
const webhook = (...clientConfigs) =>
  manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'check', {
    metadata,
    webhooks: clientConfigs.map((clientConfig) => ({ clientConfig })),
  });
const served = (namespace) => ({ service: { namespace, name: 'check' } });
const web = (items, more = {}, path = 'argocd/web') =>
  application(path, 'pr-1', [SETTINGS, ...items], more);
const withMetadata = (object, more) => ({ ...object, metadata: { name: 'reader', ...more } });
const chart = (...items) => [web(items), ...items];

function scopeOf(manifests, options) {
  const { env } = planWith(manifests, options).situation;
  return { ...env.scope, objects: deployedClusterObjects(env) };
}
const kindsTaken = (manifests, options) =>
  scopeOf(manifests, options).objects.map(({ key }) => key.split('/')[1]);

test('they go with the Application, and nobody is asked', () => {
  const manifests = chart(role, binding, webhook(served('pr-1')));
  expect(planWith(manifests, { scope: scopeOf(manifests) }).steps.toSorted()).toEqual([
    'delete Application argocd/web',
    'delete ClusterRole reader',
    'delete ClusterRoleBinding reader',
    'delete Namespace pr-1',
    'delete ValidatingWebhookConfiguration check',
    'stop Application argocd/web',
  ]);
});

test("so do a Kustomization's, and a role that is bound only inside", () => {
  const inside = bind('pr-1/reader', account('pr-1'));
  const manager = flux('Kustomization', 'flux-system/web', {}, [SETTINGS, role]);
  const labels = {
    'kustomize.toolkit.fluxcd.io/name': 'web',
    'kustomize.toolkit.fluxcd.io/namespace': 'flux-system',
  };
  expect(kindsTaken([manager, withMetadata(role, { labels }), inside])).toEqual(['ClusterRole']);
  expect(kindsTaken([manager, role, inside])).toEqual([]);
});

test('a pull request that only names a role, which Argo CD may not apply, does not reach it', () => {
  const taken = (more) =>
    kindsTaken(chart(withMetadata(role, more), bind('pr-1/reader', account('pr-1'))));
  expect(taken({})).toEqual([]);
  expect(taken(trackedBy('platform', role))).toEqual([]);
  expect(taken({ labels: { 'app.kubernetes.io/instance': 'web' } })).toEqual([]);
  expect(taken(metadata)).toEqual(['ClusterRole']);
});

test.each([
  ['a role that nothing binds', chart(role)],
  ['a binding with no subject', chart(role, bind('reader'))],
  ["a neighbour's account", chart(role, bind('reader', account('pr-1'), account('pr-12')))],
  ['a group', chart(role, bind('reader', { kind: 'Group', name: 'dev', namespace: 'pr-1' }))],
  ['a webhook that is served elsewhere too', chart(webhook(served('pr-1'), served('pr-12')))],
  ['a webhook with a URL', chart(webhook({ url: 'https://check.invalid' }))],
  ['what the Application did not deploy', [web([]), role, binding]],
  ['what has left its source', [web([{ ...binding, requiresPruning: true }]), binding]],
  ["the cluster's own", chart(bind('system:reader', account('pr-1')))],
  [
    'what is protected',
    chart(withMetadata(binding, { ...metadata, labels: { 'unwind/protect': 'true' } })),
  ],
  [
    "what a neighbour's Application deploys too",
    [...chart(role, binding), application('argocd/shop', 'pr-12', [NEIGHBOUR, role, binding])],
  ],
  ['what a shared Application deployed', [web([NEIGHBOUR, binding]), binding]],
  [
    'what a retained Application deployed',
    [web([binding], { labels: { 'unwind/retain': 'true' } }), binding],
  ],
  ["what a tenant's Application lists", [web([role, binding], {}, 'pr-1/web'), role, binding]],
])('%s is not taken in', (_, manifests) => {
  expect(kindsTaken(manifests)).toEqual([]);
});

test.each([{ gitops: null }, { spec: { mode: 'drain' } }])('nothing is with %j', (options) => {
  expect(kindsTaken(chart(role, binding), options)).toEqual([]);
});

test('a role that a neighbour binds stays, before or after the teardown was planned', () => {
  const [before, theirs] = [chart(role, binding), bind('pr-12/reader', account('pr-12'))];
  expect(kindsTaken([...before, theirs])).toEqual(['ClusterRoleBinding']);
  const { steps, kept } = planWith([...before, theirs], { scope: scopeOf(before) });
  expect(kept).toContain('ClusterRole reader');
  expect(steps).toContain('edit Application argocd/web (force-finalizer)');
});
