// Other tools' settings that keep an object, and deploys that arrive during a teardown.
import { configMap, deployment, manifest, podSpec, secret } from '../../../infra/lab/manifests.ts';
import { deployedIn } from '../../../model/planning/evidence/arrivals.ts';
import { disk, expectAsks, expectGoesAhead, judge, object } from '../../support/evidence.ts';
import { ago, answered, HELD, NOW, owner } from '../../support/planning.ts';

const KEPT = ['Namespace pr-1', 'PersistentVolume pv-pr-1-data', 'PersistentVolumeClaim pr-1/data'];
function data(metadata = {}) {
  const [claim, volume] = disk('pr-1/data');
  return [
    { ...claim, metadata: { ...claim.metadata, ...metadata } },
    volume,
    configMap('pr-1/plain'),
  ];
}

test.each([
  ['labels', 'kustomize.toolkit.fluxcd.io/prune', 'disabled'],
  ['annotations', 'kustomize.toolkit.fluxcd.io/prune', 'Disabled'],
  ['annotations', 'kustomize.toolkit.fluxcd.io/reconcile', 'disabled'],
  ['labels', 'kustomize.toolkit.fluxcd.io/ssa', 'Ignore'],
  ['annotations', 'kapp.k14s.io/delete-strategy', 'orphan'],
  ['annotations', 'helm.sh/resource-policy', ' Keep'],
])('a claim stays with its disk when its %s say %s: %s', (where, key, value) => {
  const { kept, toDelete } = judge(data({ [where]: { [key]: value } }));
  expect([Object.keys(kept).sort(), toDelete]).toEqual([KEPT, ['ConfigMap pr-1/plain']]);
  expect(kept['PersistentVolumeClaim pr-1/data']).toContain(key);
  expect(judge(data({ [where]: { [key]: 'enabled' } })).kept).toEqual({});
});

test('a database with deletion protection stays, unless its deletion would leave it anyway', () => {
  const database = (annotations) =>
    object(
      'rds.services.k8s.aws/v1',
      'DBInstance',
      'pr-1/db',
      { ...HELD, annotations },
      {
        spec: { deletionProtection: true },
      },
    );
  expect(judge([database()]).kept['DBInstance pr-1/db']).toContain('spec.deletionProtection');
  expect(judge([database({ 'services.k8s.aws/deletion-policy': 'retain' })]).kept).toEqual({});
});

const deployed = [{ kind: 'PersistentVolumeClaim', namespace: 'pr-1', name: 'data' }];
const application = (syncOptions, home = 'argocd', metadata = {}) =>
  object('argoproj.io/v1alpha1', 'Application', `${home}/app`, metadata, {
    spec: { destination: { namespace: 'pr-1' }, syncPolicy: { automated: {}, syncOptions } },
    status: { resources: deployed },
  });
const kustomization = (spec) =>
  object(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    'flux/app',
    {},
    {
      spec,
      status: { inventory: { entries: [{ id: 'pr-1_data__PersistentVolumeClaim' }] } },
    },
  );
const set = object(
  'argoproj.io/v1alpha1',
  'ApplicationSet',
  'argocd/set',
  {},
  {
    spec: { generators: [{ list: {} }], syncPolicy: { preserveResourcesOnDeletion: true } },
  },
);

test.each([
  ['Delete=false', [application(['CreateNamespace=true', 'Delete=false'])]],
  ['Delete=confirm', [application(['Delete=confirm'])]],
  ['Delete=false', [application(['Delete=false'], 'pr-1')]],
  ['preserveResourcesOnDeletion', [set, application([], 'argocd', owner(set))]],
  ['deletionPolicy: Orphan', [kustomization({ prune: true, deletionPolicy: 'Orphan' })]],
  ['prune: false', [kustomization({ prune: false })]],
])(
  "a manager's %s keeps what it deployed, and the manager with it (case %#)",
  (setting, managers) => {
    const result = judge([...data(), ...managers]);
    expect(result).toMatchObject({ asks: [], refusals: [], toDelete: ['ConfigMap pr-1/plain'] });
    expect(result.kept['PersistentVolumeClaim pr-1/data']).toContain(setting);
    expect(Object.keys(result.kept)).toHaveLength(KEPT.length + managers.length);
  },
);

test.each([
  [
    'the object overrides the default',
    { 'argocd.argoproj.io/sync-options': 'Delete=true' },
    application(['Delete=false']),
  ],
  ['only pruning is off', {}, application(['Prune=false'])],
  [
    'the deletion policy outweighs prune',
    {},
    kustomization({ prune: false, deletionPolicy: 'Delete' }),
  ],
])('a claim goes when %s', (_, annotations, manager) => {
  expect(judge([...data({ annotations }), manager]).toDelete).toContain(KEPT[2]);
});

describe('once a teardown has begun', () => {
  const [OLD, NEW] = [{ creationTimestamp: ago(3600) }, { creationTimestamp: ago(1) }];
  const helm = (version, metadata) =>
    secret(`pr-1/sh.helm.release.v1.app.v${version}`, {
      labels: { owner: 'helm', name: 'app', version: `${version}` },
      ...metadata,
    });
  const database = object('example.com/v1', 'Database', 'pr-1/db', { ...HELD, ...OLD });
  const before = [helm(1, OLD), deployment('pr-1/web', OLD), database];
  const { env } = judge(before).situation;
  const scope = { ...env.scope, deployed: deployedIn(env, NOW - 60_000) };
  const finalizing = { ...database, metadata: { ...database.metadata, deletionTimestamp: ago(2) } };
  const job = (metadata) =>
    manifest('batch/v1', 'Job', 'pr-1/job', {
      metadata: { ...NEW, ...metadata },
      spec: { template: { spec: podSpec() } },
    });
  const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'pr-1/api', NEW);

  test.each([
    ['Revision 2 of the Helm release pr-1/app', [helm(2, NEW)]],
    ['Deployment pr-1/api was deployed', [deployment('pr-1/api', NEW)]],
    [
      'Deployment pr-1/web was updated to run app:2',
      [deployment('pr-1/web', OLD, { containers: [{ image: 'app:2' }] })],
    ],
    [
      'Rollout pr-1/api',
      [
        rollout,
        manifest('apps/v1', 'ReplicaSet', 'pr-1/api-1', {
          metadata: { ...NEW, ...owner(rollout) },
        }),
      ],
    ],
    ['Job pr-1/job', [job()]],
  ])('it asks about: %s', (text, arrivals) => {
    const result = judge([...before, ...arrivals], { scope });
    expectAsks(result, 'delete-new', text);
    expectGoesAhead(
      judge([...before, ...arrivals], { scope, asked: [answered(result.asks[0], 'approved')] }),
    );
  });

  test('an approval of one release does not cover the next', () => {
    const asked = [answered(judge([...before, helm(2, NEW)], { scope }).asks[0], 'approved')];
    expectAsks(
      judge([...before, helm(2, NEW), helm(3, NEW)], { scope, asked }),
      'delete-new',
      'Revision 3',
    );
  });

  test.each([
    [
      'a pod of an old Deployment',
      [manifest('v1', 'Pod', 'pr-1/web-1', { metadata: { ...NEW, ...owner(before[1]) } })],
    ],
    ['a plain object', [configMap('pr-1/new', NEW)]],
    ["a finalizer's Job", [finalizing, job()]],
    ['a delete hook', [job({ annotations: { 'argocd.argoproj.io/hook': 'PostDelete' } })]],
    ["a neighbour's deploy", [deployment('shop/api', NEW)]],
  ])('it does not ask about %s', (_, arrivals) => {
    expect(judge([...before, ...arrivals], { scope }).asks).toEqual([]);
  });

  test('a Job that kubectl made is no cleanup', () => {
    const applied = job({ managedFields: [{ manager: 'kubectl-create' }] });
    expect(judge([...before, finalizing, applied], { scope }).asks).toMatchObject([
      { kind: 'delete-new' },
    ]);
  });

  test('what arrived between the request and the first listing is new too', () => {
    const all = [...before, deployment('pr-1/api', NEW)];
    const late = deployedIn(judge(all).situation.env, NOW - 60_000);
    expectAsks(
      judge(all, { scope: { ...scope, deployed: late } }),
      'delete-new',
      'Deployment pr-1/api',
    );
  });
});
