import {
  boundVolume,
  claim,
  configMap,
  deployment,
  manifest,
  namespace,
  podSpec,
  rbac,
} from '../../../infra/lab/manifests.ts';
import { diagnose } from '../../../model/controllers/diagnose.ts';
import { isFault } from '../../../model/controllers/reported-errors.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { overdueWrites } from '../../../model/execution/probes.ts';
import { waitingMessage } from '../../../model/execution/report.ts';
import { awaitedBy, whyHopeless } from '../../../model/execution/wait-causes.ts';
import {
  ago,
  custom,
  environmentOf,
  NOW,
  owner,
  situationOf,
  uidOf,
} from '../../support/planning.ts';

const PROTECTION = 'kubernetes.io/pvc-protection';
const CLEANUP = 'example.com/cleanup';
const stuck = (...finalizers) => ({ deletionTimestamp: ago(400), finalizers });
const terminating = namespace('pr-1', stuck());
const data = claim('pr-1/data', { ...stuck(PROTECTION), uid: 'data' });
const pod = (name, metadata = {}, spec = { nodeName: 'node-1' }) =>
  manifest('v1', 'Pod', `pr-1/${name}`, {
    metadata,
    spec: podSpec({ volumes: [{ persistentVolumeClaim: { claimName: 'data' } }], ...spec }),
  });
const parent = deployment('pr-1/parent', stuck('foregroundDeletion'));
const child = configMap('pr-1/child', {
  ownerReferences: [{ uid: uidOf(parent), blockOwnerDeletion: true }],
});

describe("Kubernetes' own finalizers", () => {
  const crd = manifest(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    'widgets.example.com',
    {
      metadata: stuck('customresourcecleanup.apiextensions.k8s.io'),
    },
  );
  const volume = boundVolume(data, 'Delete', 'vol-1', stuck('kubernetes.io/pv-protection'));

  test.each([
    ['the pods that mount it (Pod pr-1/app)', data, [pod('app'), pod('unscheduled', {}, {})]],
    ['though no pod mounts it', data, []],
    ['its claim (PersistentVolumeClaim pr-1/data)', volume, [data]],
    [
      'the objects that it owns (ConfigMap pr-1/child)',
      parent,
      [child, configMap('pr-1/loose', owner(parent))],
    ],
    ['its custom resources (Widget shop/w)', crd, [custom('Widget', 'shop/w')]],
    ['the Job controller to count it', pod('job', stuck('batch.kubernetes.io/job-tracking')), []],
    ['stopping on the node node-1', pod('app', stuck()), []],
    ['2 objects, such as PersistentVolumeClaim pr-1/data, whose', terminating, [child, data]],
  ])('a wait names %s', (cause, object, others) => {
    const env = environmentOf([terminating, object, ...others]);

    expect(awaitedBy(env.inventory.get(uidOf(object)), env)).toContain(cause);
  });

  test('pods that cannot be listed are not said to be absent', () => {
    const env = environmentOf([terminating, data]);
    env.inventory.gaps.push({ what: 'Pod', cause: 'forbidden' });

    expect(awaitedBy(env.inventory.get('data'), env)).toMatch(/waits for the pods that mount it$/);
    expect(overdueWrites(env)).toEqual([]);
  });

  const tried = (manifests) =>
    overdueWrites(environmentOf(manifests)).map(
      ({ object, operation, finalizer }) => `${finalizer ?? operation} ${object.name}`,
    );

  test('only the write that is needed next is tried, and only once it is overdue', () => {
    expect(tried([terminating, data, child])).toEqual(['DELETE child', `${PROTECTION} data`]);
    expect(tried([terminating, data, child, pod('app')])).toEqual(['DELETE app']);
    expect(tried([namespace('pr-1'), parent, child])).toEqual(['DELETE child']);
    expect(tried([namespace('pr-1', { deletionTimestamp: ago(299) }), child])).toEqual([]);
  });

  test('no dry run is sent where it could take effect', () => {
    const aggregated = manifest('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com', {
      spec: { service: { namespace: 'apis', name: 'example' } },
    });
    const inUse = configMap('pr-1/used', { labels: { 'crossplane.io/in-use': 'true' } });
    const widget = custom('Widget', 'pr-1/w', stuck(CLEANUP));

    expect(tried([terminating, widget, inUse])).toEqual([`${CLEANUP} w`]);
    expect(tried([terminating, widget, inUse, aggregated])).toEqual([]);
  });

  function hopeless(manifests, outcome, stalledSeconds) {
    const situation = situationOf([terminating, ...manifests]);
    const { env, ledger } = situation;
    ledger.lastProgressAt = NOW - stalledSeconds * 1000;
    for (const write of overdueWrites(env))
      env.inventory.dryRuns.push({ ...write, outcome, message: 'frozen' });
    return whyHopeless(env.namespaces[0], situation);
  }

  test('a lasting rejection ends the wait, and one that may be about order does not', () => {
    const stopping = pod('other', { deletionTimestamp: ago(-30) }, { volumes: [] });

    expect(hopeless([data], 'rejected', 20)).toMatch(/pr-1\/data.*no pod mounts it.*"frozen"/);
    expect(hopeless([child], 'rejected', 20)).toMatch(/deleting ConfigMap pr-1\/child.*"frozen"/);
    expect(hopeless([data], 'rejected', 5)).toBeUndefined();
    expect(hopeless([data, stopping], 'rejected', 20)).toBeUndefined();
    expect(hopeless([data], 'forbidden', 20)).toBeUndefined();
    expect(hopeless([data], 'dead-webhook', 20)).toBeUndefined();
  });
});

test('a force approval says when the credentials could not carry it out', () => {
  const situation = situationOf([terminating, configMap('pr-1/held', stuck(CLEANUP))]);
  const [write] = overdueWrites(situation.env);
  situation.env.inventory.dryRuns.push({ ...write, outcome: 'forbidden', message: 'cannot patch' });

  expect(nextActions(situation).asks[0].reason).toContain('may not remove it: "cannot patch"');
});

const running = (name, plural) => [
  { ...deployment(`${name}/${name}`), status: { readyReplicas: 1 } },
  rbac('ClusterRole', name, {
    rules: [{ apiGroups: ['example.com'], resources: [plural], verbs: ['update'] }],
  }),
  rbac('ClusterRoleBinding', name, {
    roleRef: { kind: 'ClusterRole', name },
    subjects: [{ kind: 'ServiceAccount', namespace: name, name: 'default' }],
  }),
];
const operator = running('keeper', 'widgets');
const widget = (metadata = {}, more = {}, apiVersion?) =>
  custom('Widget', 'pr-1/w', { ...stuck(CLEANUP), ...metadata }, more, apiVersion);

function diagnosisOf(object, others = [], warning?) {
  const { controllers, inventory } = environmentOf([terminating, ...operator, object, ...others]);
  if (warning) inventory.warnings.set(uidOf(object), warning);
  return diagnose(controllers, inventory.get(uidOf(object)), object.metadata.finalizers[0]);
}

describe('pauses', () => {
  const annotated = (key, value) => widget({ annotations: { [key]: value } });
  const paused = { spec: { paused: true } };
  const cluster = custom('Cluster', 'pr-1/blue', {}, paused, 'cluster.x-k8s.io/v1beta2');
  const context = custom(
    'ConfigConnectorContext',
    'pr-1/context',
    {},
    { spec: { actuationMode: 'Paused' } },
    'core.cnrm.cloud.google.com/v1beta1',
  );

  test.each([
    [
      'annotate widgets.example.com/w -n pr-1 cluster.x-k8s.io/paused-',
      annotated('cluster.x-k8s.io/paused', 'false'),
    ],
    [
      `patch clusters.cluster.x-k8s.io/blue -n pr-1 --type=merge -p '{"spec":{"paused":false}}'`,
      widget({ labels: { 'cluster.x-k8s.io/cluster-name': 'blue' } }),
    ],
    ['crossplane.io/paused-', annotated('crossplane.io/paused', 'true')],
    [`{"managementPolicies":["*"]}`, widget({}, { spec: { managementPolicies: [] } })],
    ['skip-reconcile-', annotated('argocd.argoproj.io/skip-reconcile', 'True')],
    [
      `deletion-approved=${ago(400)}`,
      widget({}, { status: { resources: [{ requiresDeletionConfirmation: true }] } }),
    ],
    ['"actuationMode":"Reconciling"', widget(stuck('cnrm.cloud.google.com/finalizer'))],
  ])('a known pause is resumed by %s', (command, object) => {
    const { status, summary } = diagnosisOf(object, [cluster, context]);

    expect([status, summary]).toEqual(['paused', expect.stringContaining(command)]);
    expect(summary).not.toContain('no error');
  });

  const sleeper = custom('Stack', 'pr-1/stack', {}, { spec: { hibernate: true } });

  test.each([
    ['it has the annotation acme.io/pause-reconcile', annotated('acme.io/pause-reconcile', 'true')],
    ['it has the annotation acme.io/reconcile', annotated('acme.io/reconcile', 'disabled')],
    ['it has the label acme.io/suspended', widget({ labels: { 'acme.io/suspended': 'yes' } })],
    ['it has spec.paused: true', widget({}, paused)],
    ['Stack pr-1/stack has spec.hibernate: true', widget(owner(sleeper))],
  ])('an unknown operator may be paused because %s', (setting, object) => {
    expect(diagnosisOf(object, [sleeper])).toMatchObject({
      status: 'alive',
      summary: expect.stringContaining(`may be paused, because ${setting}.`),
    });
  });

  test.each([
    ['switched off', annotated('crossplane.io/paused', 'false')],
    ['a time', annotated('acme.io/last-paused-at', ago(900))],
    ["Azure's keep setting", annotated('serviceoperator.azure.com/reconcile-policy', 'skip')],
    ["Flux's suspend", widget({}, { spec: { suspend: true } }, 'helm.toolkit.fluxcd.io/v2')],
  ])('a setting that is %s is no pause', (_, object) => {
    expect(diagnosisOf(object, [cluster]).paused).toBeUndefined();
  });

  test('a paused object is the wait that is shown, and has an approval of its own', () => {
    const next = (seconds) => {
      const metadata = { deletionTimestamp: ago(seconds), finalizers: [CLEANUP] };
      const annotations = { 'crossplane.io/paused': 'true' };
      const widgets = [custom('Widget', 'pr-1/a', metadata), widget({ ...metadata, annotations })];
      return nextActions(situationOf([namespace('pr-1'), ...operator, ...widgets]));
    };

    expect(waitingMessage(next(1))).toContain('Widget pr-1/w is paused');
    expect(next(400).asks).toMatchObject([
      { targets: [{ name: 'a', paused: undefined }] },
      { targets: [{ name: 'w', paused: expect.stringContaining('kubectl annotate') }] },
    ]);
  });
});

describe('what is quoted as an error', () => {
  test.each([
    [
      'NamespaceFinalizersRemaining',
      'False',
      '',
      'All content-preserving finalizers finished',
      false,
    ],
    ['NamespaceDeletionContentFailure', 'False', '', 'All content successfully deleted', false],
    ['NamespaceDeletionContentFailure', 'True', '', 'Failed to delete all resource types', true],
    ['NamespaceContentRemaining', 'True', '', 'Some resources are remaining', false],
    ['MemoryPressure', 'False', '', 'kubelet has sufficient memory', false],
    ['MemoryPressure', 'True', '', 'kubelet has insufficient memory', true],
    ['NetworkUnavailable', 'False', '', 'Route created', false],
    ['Reconciling', 'False', '', 'Up to date', false],
    ['Reconciling', 'True', 'ProgressingWithRetry', 'uninstall failed', true],
    ['Progressing', 'False', '', 'Finished with no errors', false],
    ['Progressing', 'False', 'ProgressDeadlineExceeded', 'It has stopped', true],
    ['Paused', 'False', 'NotPaused', 'It is not paused', false],
    ['Deleting', 'False', 'NotDeleting', 'It is not being deleted', false],
    ['Ready', 'False', 'Deleting', 'The resource is being deleted', false],
    ['Ready', 'False', 'Deleting', 'cannot delete the bucket', true],
    ['Ready', 'False', '', 'bucket is not empty', true],
    ['Ready', 'True', '', 'All is well', false],
    ['NotReady', 'True', '', 'No broker answers', true],
    ['FailoverReady', 'True', '', 'A standby exists', false],
    ['NoConflicts', 'True', '', 'None found', false],
    ['Deprovisioned', 'False', '', 'The broker said no', true],
    ['ACK.Terminal', 'True', '', 'BucketNotEmpty', true],
  ])('%s=%s (%s) "%s": %s', (type, status, reason, message, fault) => {
    expect(isFault({ type, status, reason, message })).toBe(fault);
  });

  test("a namespace's healthy conditions are not its finalizer's error", () => {
    const conditions = [
      {
        type: 'NamespaceFinalizersRemaining',
        status: 'False',
        message: 'All content-preserving finalizers finished',
      },
    ];
    const object = { ...namespace('pr-1', stuck(CLEANUP)), status: { conditions } };

    expect(diagnosisOf(object).lastError).toBeUndefined();
  });

  test('a warning from before the deletion is evidence, and is not called the cause', () => {
    const warned = (seconds) =>
      diagnosisOf(widget(), [], { message: 'quota exceeded', at: NOW - seconds * 1000 });

    expect(warned(10)).toMatchObject({ status: 'failing', lastError: 'quota exceeded' });
    expect(warned(3000)).toMatchObject({ status: 'alive', lastError: undefined });
    expect(warned(3000).evidence.at(-1)).toMatch(/before the deletion began.*quota exceeded/);
  });
});

test.each([
  ['cluster.cluster.x-k8s.io', 'capi-controller-manager'],
  ['cnrm.cloud.google.com/finalizer', 'cnrm-controller-manager'],
  ['serviceoperator.azure.com/finalizer', 'azureserviceoperator-controller-manager'],
  ['hnc.x-k8s.io', 'hnc-controller-manager'],
  ['controller.projectcapsule.dev/finalize', 'capsule-controller-manager'],
  ['vcluster.loft.sh/snapshot-controller', 'vcluster'],
  ['cnpg.io/deleteDatabase', 'cloudnative-pg'],
])('%s belongs to %s, which is not called missing for having another name', (name, controller) => {
  const object = custom('Thing', 'pr-1/t', stuck(name));

  expect(diagnosisOf(object, running('platform', 'things'))).toMatchObject({
    controller,
    status: 'alive',
  });
  expect(diagnosisOf(object)).toMatchObject({ controller, status: 'unknown' });
});
