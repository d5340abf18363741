// Shapes from real clusters in which the obvious plan would lose data, hang, or refuse for nothing.
import {
  boundVolume,
  claim,
  configMap,
  deployment,
  ingress,
  manifest,
  namespace,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { toSteps } from '../../../model/planning/graph.ts';
import { ago, custom, HELD, NOW, owner, situationOf, uidOf, uids } from '../../support/planning.ts';

const RETAIN = { labels: { 'unwind/retain': 'true' } };
const WHOLE = { spec: { deleteCluster: true, confirm: 'preview' } };
const ARGO = 'resources-finalizer.argocd.argoproj.io';
const argo = (kind, path, metadata, more) =>
  custom(kind, path, metadata, more, 'argoproj.io/v1alpha1');
const volumeOf = (bound, metadata?) =>
  boundVolume({ metadata: { ...bound.metadata, uid: uidOf(bound) } }, 'Delete', 'vol-1', metadata);
const situation = (manifests, options?) =>
  situationOf([namespace('pr-1'), namespace('prod'), ...manifests], options);
const stepIds = (manifests, options?) =>
  toSteps(situation(manifests, options).plan.tasks).map(({ id }) => id);

test.each([
  ['the claim of a retained volume', [claim('pr-1/data'), volumeOf(claim('pr-1/data'), RETAIN)]],
  [
    'a cloud resource that Helm keeps',
    [custom('Bucket', 'pr-1/b', { ...HELD, annotations: { 'helm.sh/resource-policy': 'keep' } })],
  ],
  [
    "a mounted disk's attachment",
    [
      manifest('storage.k8s.io/v1', 'VolumeAttachment', 'a', {
        metadata: { finalizers: ['external-attacher/ebs-csi-aws-com'] },
      }),
    ],
  ],
  [
    'what a node owns',
    [
      manifest('v1', 'Node', 'n'),
      custom('CNINode', 'n', { ...HELD, ...owner(manifest('v1', 'Node', 'n')) }),
    ],
  ],
])('emptying a whole cluster does not delete %s', (_, objects) => {
  expect(stepIds([...objects, custom('Widget', 'prod/w', HELD)], WHOLE)).toEqual([
    'delete:Widget/w',
  ]);
});

test('a drain counts what its deletions take along, so that it is saved and reported', () => {
  const database = custom('Database', 'pr-1/db', HELD);
  const data = claim('pr-1/data', owner(database));

  const { plan } = situation([database, data, volumeOf(data), secret('pr-1/other')], {
    spec: { mode: 'drain' },
  });

  expect(uids(plan.toDelete).sort()).toEqual([
    'Database/db',
    'PersistentVolume/pv-pr-1-data',
    'PersistentVolumeClaim/data',
  ]);
});

test('a retained StatefulSet keeps its claims and their volumes, even with no pod', () => {
  const set = manifest('apps/v1', 'StatefulSet', 'pr-1/db', {
    metadata: RETAIN,
    spec: { volumeClaimTemplates: [{ metadata: { name: 'data' } }] },
  });
  const data = claim('pr-1/data-db-0');

  expect(stepIds([set, data, volumeOf(data), claim('pr-1/data-db2-0')])).toEqual([
    'delete:PersistentVolumeClaim/data-db2-0',
  ]);
});

test('a namespace that serves metrics to autoscalers elsewhere is refused', () => {
  const api = manifest('apiregistration.k8s.io/v1', 'APIService', 'v1beta1.metrics.k8s.io', {
    spec: { service: { namespace: 'pr-1', name: 'metrics' } },
  });

  const { plan } = situation([
    api,
    service('pr-1/metrics'),
    manifest('autoscaling/v2', 'HorizontalPodAutoscaler', 'prod/web'),
  ]);

  expect(plan.refusals).toMatchObject([
    { reason: expect.stringContaining('HorizontalPodAutoscaler prod/web') },
  ]);
});

test('an Application that aims elsewhere loses its cascade first, even with no status', () => {
  const app = argo(
    'Application',
    'pr-1/app',
    { finalizers: [ARGO] },
    { spec: { destination: { namespace: 'prod' } } },
  );

  expect(stepIds([app])).toEqual([
    `disarm:Application/app:${ARGO}`,
    'delete:Application/app',
    'delete:Namespace/pr-1',
  ]);
});

test('an AppProject goes after its Application', () => {
  const app = argo(
    'Application',
    'pr-1/app',
    { finalizers: [ARGO] },
    { spec: { project: 'team', destination: { namespace: 'pr-1' } } },
  );

  expect(stepIds([argo('AppProject', 'pr-1/team', { finalizers: [ARGO] }, {}), app])).toEqual([
    'delete:Application/app',
    'delete:AppProject/team',
    'delete:Namespace/pr-1',
  ]);
});

test.each([
  [false, 1],
  [true, 0],
])(
  'a shared Application with requiresPruning %s gives %i refusals',
  (requiresPruning, refusals) => {
    const resources = [
      { kind: 'ConfigMap', namespace: 'pr-1', name: 'a', requiresPruning },
      { kind: 'ConfigMap', namespace: 'prod', name: 'a' },
    ];
    const app = argo(
      'Application',
      'argocd/all',
      {},
      { spec: { syncPolicy: { automated: {} } }, status: { resources } },
    );

    expect(situation([app]).plan.refusals).toHaveLength(refusals);
  },
);

test('a child that came back has its whole line of owners stopped, topmost first', () => {
  const web = ingress('pr-1/web', 'web.example.com');
  const certificate = custom('Certificate', 'pr-1/web', owner(web));
  const target = {
    kind: 'Challenge',
    namespace: 'pr-1',
    name: 'web',
    uid: 'earlier',
    apiVersion: 'example.com/v1',
  };
  const journal = [{ at: NOW, acts: [{ id: 'delete:earlier', type: 'delete', target }] }];

  expect(
    stepIds(
      [web, certificate, custom('Challenge', 'pr-1/web', { ...HELD, ...owner(certificate) })],
      { journal },
    ).slice(0, 3),
  ).toEqual(['delete:Ingress/web', 'delete:Certificate/web', 'delete:Challenge/web']);
});

test('a volume that was never bound is not left to a provisioner', () => {
  const volume = {
    ...volumeOf(claim('pr-1/data'), { annotations: { 'pv.kubernetes.io/provisioned-by': 'csi' } }),
    status: { phase: 'Available' },
  };

  expect(nextActions(situationOf([volume])).actions).toHaveLength(1);
});

test('two controllers that share a finalizer give two questions', () => {
  const metadata = { finalizers: ['finalizers.fluxcd.io'], deletionTimestamp: ago(400) };
  const objects = [
    custom('HelmRelease', 'pr-1/a', metadata, {}, 'helm.toolkit.fluxcd.io/v2'),
    custom('Kustomization', 'pr-1/a', metadata, {}, 'kustomize.toolkit.fluxcd.io/v1'),
    deployment('flux/kustomize-controller'),
  ];

  const { asks } = nextActions(situation(objects));

  expect(asks.map(({ diagnosis }) => `${diagnosis.controller} ${diagnosis.status}`).sort()).toEqual(
    ['helm-controller missing', 'kustomize-controller unhealthy'],
  );
});

test('a claim that is still going is not given up on for an unrelated denial', () => {
  const denied = [60, 40, 20].map((seconds) => ({
    at: NOW - seconds * 1000,
    acts: [
      {
        id: 'delete:Secret/s',
        type: 'delete',
        target: { kind: 'Secret', name: 's', uid: 'Secret/s' },
      },
    ],
    results: [{ id: 'delete:Secret/s', outcome: 'rejected', message: 'in use' }],
  }));
  const going = claim('pr-1/data', {
    deletionTimestamp: ago(20),
    finalizers: ['kubernetes.io/pvc-protection'],
  });

  const { statuses } = nextActions(
    situation([configMap('pr-1/kept', RETAIN), secret('pr-1/s'), going], { journal: denied }),
  );

  expect([...statuses].map(([{ target }, { state }]) => `${target.kind} ${state}`).sort()).toEqual([
    'PersistentVolumeClaim running',
    'Secret blocked',
  ]);
});
