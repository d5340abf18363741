import { KubeError } from '../../../activities/kubernetes/api.ts';
import { listStuck } from '../../../activities/stuck/list.ts';
import { drawStuck } from '../../../cli/draw/stuck.ts';
import {
  configMap,
  deployment,
  ingress,
  manifest,
  namespace,
  rbac,
  service,
} from '../../../infra/lab/manifests.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { toReport } from '../../../model/stuck/report.ts';
import { memoryApi } from '../../support/memory-api.ts';
import { ago, custom } from '../../support/planning.ts';

const policy = {
  config: {
    protectedNamespaces: ['prod'],
    controllers: [{ name: 'queue-operator', finalizers: ['example.com/drain'] }],
  },
  cluster: { protectedNamespaces: [] },
};
const terminating = (name, seconds = 3600, more = {}) => ({
  ...namespace(name, {
    deletionTimestamp: ago(seconds),
    labels: { 'kubernetes.io/metadata.name': name },
  }),
  ...more,
});
const heldBy = (uid, finalizer) => ({ uid, finalizers: [finalizer], deletionTimestamp: ago(10) });
const web = (name) =>
  ingress(`${name}/web`, 'example.com', heldBy(`${name}/web`, 'ingress.k8s.aws/resources'));
const queue = (name) =>
  custom('Queue', `${name}/jobs`, heldBy(`${name}/jobs`, 'example.com/drain'));
const operator = (replicas) => {
  const workload = deployment('ops/queue-operator');
  return { ...workload, spec: { ...workload.spec, replicas }, status: { readyReplicas: replicas } };
};
const permitted = [
  rbac('ClusterRole', 'queues', {
    rules: [{ apiGroups: ['example.com'], resources: ['queues'], verbs: ['update'] }],
  }),
  rbac('ClusterRoleBinding', 'queues', {
    roleRef: { kind: 'ClusterRole', name: 'queues' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'ops', name: 'default' }],
  }),
];

async function report(manifests, onRequest?) {
  const api = memoryApi(manifests, onRequest);
  const call = (path, options) => (options?.method ? Promise.resolve({}) : api.call(path));
  return toReport(new Map([['preview', await listStuck({ ...api, call }, policy)]]));
}
const groups = ({ causes }) =>
  Object.fromEntries(causes.map(({ title, namespaces }) => [title, namespaces]));

test('namespaces are grouped by cause, and one with two causes is in both groups', async () => {
  const found = await report([
    ...['a', 'b', 'prod'].map((name) => terminating(name)),
    terminating('young', 10),
    terminating('foreign', 3600, { spec: { finalizers: ['example.com/billing'] } }),
    terminating('slow'),
    namespace('live'),
    ...['a', 'b', 'prod', 'live'].map(web),
    queue('b'),
    operator(0),
  ]);
  expect(groups(found)).toEqual({
    'Held by ingress.k8s.aws/resources (controller: missing)': ['a', 'b', 'prod'],
    'Held by example.com/drain (controller: unhealthy)': ['b'],
    'Held by example.com/billing in spec.finalizers': ['foreign'],
    'Waiting for Kubernetes': ['slow'],
    'Still within the normal time': ['young'],
  });
  expect(found.namespaces.filter(({ cannotAdopt }) => cannotAdopt).map(({ name }) => name)).toEqual(
    ['prod'],
  );
  expect(drawStuck(found, 'unwind down --stuck')[0]).toBe(
    '6 namespaces are Terminating, with 5 causes.',
  );
});

test('a controller that runs is a cause only once the normal time has passed', async () => {
  const found = await report([
    terminating('young', 10),
    terminating('old'),
    queue('young'),
    queue('old'),
    operator(1),
    ...permitted,
  ]);
  expect(groups(found)).toEqual({
    'Held by example.com/drain (controller: alive)': ['old'],
    'Still within the normal time': ['young'],
  });
});

test('a dead webhook holds only the namespaces that it intercepts', async () => {
  const hook = webhookConfiguration('gone', {
    resources: ['configmaps'],
    namespaces: ['a', 'b'],
    clientConfig: { service: { namespace: 'uninstalled', name: 'webhook' } },
  });
  hook.webhooks[0].failurePolicy = 'Fail';
  const found = await report([
    hook,
    service('default/kubernetes'),
    ...['a', 'b', 'c'].flatMap((name) => [
      terminating(name),
      configMap(`${name}/settings`, { uid: name }),
    ]),
  ]);
  expect(found.causes.map(({ title, namespaces }) => `${title} ${namespaces.join()}`)).toEqual([
    expect.stringMatching(/^Dead webhook gone\/\S+ a,b$/),
    'Waiting for Kubernetes c',
  ]);
  // Whoever may see only one of them is given this same text.
  expect(found.causes[0].reason).not.toContain('settings');
});

test('a broken APIService holds every namespace', async () => {
  const found = await report(
    [
      terminating('a'),
      terminating('b'),
      custom('Metric', 'a/cpu'),
      manifest('apiregistration.k8s.io/v1', 'APIService', 'v1.example.com'),
    ],
    (path) => {
      if (path.includes('metrics'))
        throw new KubeError(503, '503 Service Unavailable: service unavailable');
    },
  );
  expect(groups(found)).toEqual({ 'Broken APIService v1.example.com': ['a', 'b'] });
});

test('200 namespaces take the same requests as one, and a healthy cluster takes one', async () => {
  const requests = async (size) => {
    const paths = [];
    const names = Array.from({ length: size }, (_, n) => `pr-${n}`);
    const stuck = names.flatMap((name) => [terminating(name), web(name), queue(name)]);
    await report([namespace('default'), operator(0), ...stuck], (path) => paths.push(path));
    return paths;
  };
  expect(await requests(200)).toEqual(await requests(1));
  expect(await requests(0)).toEqual(['/api/v1/namespaces']);
});

test('what may not be listed is never reported as nothing', async () => {
  const forbidding = (plural) => (path) => {
    if (path.endsWith(plural)) throw new KubeError(403, `${plural} is forbidden`);
  };
  const manifests = [terminating('a'), queue('a')];
  await expect(report(manifests, forbidding('namespaces'))).rejects.toThrow('not allowed to list');
  expect((await report(manifests, forbidding('queues'))).notChecked.join()).toContain(
    'queues is forbidden',
  );
});
