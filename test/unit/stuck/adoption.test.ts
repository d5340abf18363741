import { planAdoption } from '../../../cli/actions/plan-stuck.ts';
import {
  boundVolume,
  claim,
  configMap,
  manifest,
  namespace,
  rbac,
} from '../../../infra/lab/manifests.ts';
import { joins, Spec } from '../../../model/spec.ts';
import { adoptionSpec } from '../../../model/stuck/adoption.ts';
import { installedBy, record } from '../../support/helm.ts';
import { teardownOverMemory } from '../../support/memory-api.ts';
import { ago, owner, situationOf, uids } from '../../support/planning.ts';

const going = namespace('pr-1', { uid: 'old', deletionTimestamp: ago(600) });
const planOf = (manifests, spec = { terminating: ['old'] }) =>
  situationOf(manifests, { spec }).plan;
const targets = ({ tasks }) => tasks.map(({ target }) => target.uid).sort();

test('a namespace that replaced a stuck one is left, and the rest go on', () => {
  const live = [namespace('pr-2', { uid: 'new' }), configMap('pr-2/settings')];
  const plan = planOf([going, ...live], {
    namespaces: ['pr-1', 'pr-2'],
    terminating: ['old', 'replaced'],
  });
  expect(plan.refusals).toEqual([]);
  expect(uids(plan.toDelete)).toEqual(['old']);
  expect(plan.kept).toMatchObject([
    { uid: 'new', reason: expect.stringContaining('has replaced') },
  ]);
});

test.each([
  ['is live', namespace('pr-1', { uid: 'old' }), 'is not Terminating'],
  ['was replaced', namespace('pr-1', { uid: 'new' }), 'has replaced'],
  [
    'was replaced, and deleted again',
    namespace('pr-1', { uid: 'new', deletionTimestamp: ago(1) }),
    'has replaced',
  ],
])('the adoption of a namespace that %s is refused', (_, found, reason) => {
  const plan = planOf([found, configMap('pr-1/settings')]);
  expect(plan.refusals).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  expect(plan.tasks).toEqual([]);
});

test("outside the namespace, only what the namespace's deletion sets off goes", () => {
  const data = claim('pr-1/data', { uid: 'claim' });
  const settings = configMap('pr-1/settings');
  const manifests = [
    going,
    data,
    settings,
    boundVolume(data, 'Delete', 'vol-1', { uid: 'volume' }),
    rbac('ClusterRole', 'collected', { metadata: owner(going) }),
    rbac('ClusterRole', 'stands', { metadata: owner(settings) }),
  ];
  expect(targets(planOf(manifests, {}))).toContain('ClusterRole/stands');
  const plan = planOf(manifests);
  expect(targets(plan)).toEqual(['ClusterRole/collected', 'old', 'volume']);
  expect(uids(plan.kept)).toEqual(['ClusterRole/stands']);
});

test('nothing that a Helm release made elsewhere goes, not even a namespace', async () => {
  const role = rbac('ClusterRole', 'app', { metadata: installedBy() });
  const manifests = [
    going,
    record({ objects: [namespace('extra')] }),
    namespace('extra', installedBy()),
    configMap('extra/dashboard', installedBy()),
    role,
    rbac('ClusterRole', 'child', { metadata: owner(role) }),
    manifest('v1', 'PersistentVolume', 'spare', {
      metadata: installedBy(),
      spec: { persistentVolumeReclaimPolicy: 'Delete' },
    }),
  ];
  const outside = async (spec) =>
    (await teardownOverMemory(spec)(manifests)).toDelete.filter((each) => !each.includes('pr-1'));
  expect(await outside({})).toEqual(expect.arrayContaining(['Namespace extra', 'ClusterRole app']));
  expect(await outside({ terminating: ['old'] })).toEqual([]);
});

test('an Argo CD Application outside is neither stopped nor deleted', () => {
  const application = manifest('argoproj.io/v1alpha1', 'Application', 'argocd/pr-1', {
    spec: {
      destination: { server: 'https://kubernetes.default.svc', namespace: 'pr-1' },
      syncPolicy: { automated: {} },
    },
  });
  expect(targets(planOf([going, application], {}))).toContain('Application/pr-1');
  expect(targets(planOf([going, application]))).toEqual(['old']);
});

test.each([{ selector: 'a=b' }, { orphans: true }, { mode: 'drain' }])(
  'an adoption cannot have %o',
  (more) => {
    const { error } = Spec.safeParse({
      name: 'pr-1',
      cluster: 'preview',
      terminating: ['old'],
      ...more,
    });
    expect(error.issues.map(({ path }) => path[0])).toContain('terminating');
  },
);

test('a plain teardown joins an adoption of its namespace, but not the other way round', () => {
  const plain = Spec.parse({ name: 'pr-1', cluster: 'preview' });
  const adoption = adoptionSpec('preview', [{ name: 'pr-1', uid: 'old' }], '2m');
  expect(joins(plain, adoption)).toBe(true);
  expect(joins({ ...plain, selector: 'a=b' }, adoption)).toBe(false);
  expect(joins(adoption, plain)).toBe(false);
  expect(joins({ ...adoption, terminating: ['new'] }, adoption)).toBe(false);
});

test('a namespace that is refused, covered or has a question of its own does not hold the rest', async () => {
  const namespaces = [
    ...['a', 'refused', 'b', 'c', 'shared', 'd'].map((name) => ({ name })),
    { name: 'covered', teardownId: 'td-1' },
    { name: 'prod', cannotAdopt: 'It is protected.' },
  ].map((each, n) => ({ ...each, uid: `0000000${n}` }));
  const api = {
    stuck: async () => ({ namespaces }),
    makePlan: async (spec) => ({
      spec,
      refusals: spec.namespaces.includes('refused')
        ? [{ reason: 'Its balancer is protected.' }]
        : [],
      steps: spec.namespaces.includes('shared')
        ? [{ approvalReason: 'Others use it.' }]
        : [{ action: 'run', approvalReason: 'Its Job cannot start.' }],
    }),
  };
  const { plans, skipped } = await planAdoption(api, {
    cluster: 'preview',
    finalizerTimeout: '5m',
  });
  expect(plans.map(({ spec }) => spec.namespaces)).toEqual([['a', 'b', 'c', 'd'], ['shared']]);
  expect(skipped.map(({ name }) => name)).toEqual(['covered', 'prod', 'refused']);
});
