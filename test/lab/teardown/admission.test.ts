import { setTimeout as sleep } from 'node:timers/promises';
import { admissionPolicy } from '../../../infra/lab/admission-policy.ts';
import {
  claim,
  configMap,
  defineKind,
  manifest,
  namespace,
  podSpec,
  rbac,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { runCli } from '../../../infra/lab/unwind.ts';
import { startWebhook, webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { DEAD, useWorld } from '../../support/world.ts';

let readOnly;
const world = useWorld(() => ({
  async config(cluster) {
    await cluster.admin.create(
      manifest('v1', 'ServiceAccount', 'default/reader'),
      rbac('ClusterRole', 'reader', {
        rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }],
      }),
      rbac('ClusterRoleBinding', 'reader', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'reader' },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'reader' }],
      }),
    );
    const token = await cluster.admin.serviceAccountToken('default', 'reader');
    readOnly = cluster.writeKubeconfig('reader', token);
    return { clusters: { reader: { kubeconfig: readOnly, context: 'lab' } } };
  },
}));
const QUICK = { finalizerTimeout: '1s' };

const untilRejected = (method, path, body) =>
  eventually('admission to apply', () =>
    world.admin.request(method, `${path}?dryRun=All`, body).then(
      () => false,
      () => true,
    ),
  );
const untilGuarded = (path) => untilRejected('DELETE', path, { dryRun: ['All'] });
const untilFrozen = (path) => untilRejected('PATCH', path, { metadata: { finalizers: null } });

async function forbidDeletion(name) {
  const rule = { resources: ['namespaces'], operations: ['DELETE'], namespaces: [name] };
  await world.admin.create(...admissionPolicy(name, { ...rule, message: 'ask the platform team' }));
  await untilGuarded(`/api/v1/namespaces/${name}`);
}

async function withOperator(name, finalize?) {
  await world.environment(name);
  const kind = await defineKind(world.admin, 'Database', `${name}.example.com`);
  const finalizer = `${name}.example.com/drop`;
  const path = `${name}/db-operator`;
  const operator = await world.operator({ path, kinds: [kind], finalizer, finalize });
  const database = await world.admin.create(
    kind(`${name}/db`, { metadata: { finalizers: [finalizer] } }),
  );
  return { operator, database };
}

async function why(name, kubeconfig = world.cluster.kubeconfig) {
  const { stdout } = await runCli(['why', name, '-o', 'json'], { env: { KUBECONFIG: kubeconfig } });
  return JSON.parse(stdout);
}

test.concurrent('a namespace that a policy guards is refused, and loses nothing', async () => {
  const { operator, database } = await withOperator('pinned');
  await forbidDeletion('pinned');

  const plan = await world.plan('pinned');
  const run = await world.run('pinned');

  expect(plan.refusals).toMatchObject([{ reason: expect.stringContaining('ask the platform') }]);
  await world.expectRefused(run, /Namespace pinned.*ask the platform team/);
  expect([operator.cleaned, await world.admin.intact(database)]).toEqual([[], true]);
  expect((await why('pinned')).rejections).toMatchObject([{ target: { name: 'pinned' } }]);
});

test.concurrent("a webhook's denial is refused before anyone is asked anything", async () => {
  await world.environment('hooked');
  const live = await startWebhook(() => 'production namespaces are protected');
  const hook = (name, clientConfig, resources) =>
    webhookConfiguration(name, { clientConfig, resources, namespaces: ['hooked'] });
  await world.admin.create(
    hook('hooked', live.clientConfig, ['namespaces']),
    hook('hooked-dead', { service: { namespace: 'gone', name: 'hook' } }, ['configmaps']),
  );
  await untilGuarded('/api/v1/namespaces/hooked');

  const run = await world.run('hooked').finally(() => live.stop());

  await world.expectRefused(run, /production namespaces are protected/);
  expect(run.approvals).toEqual([]);
});

test.concurrent('a dead webhook on the namespace is an approval, and no refusal', async () => {
  await world.environment('dead');
  const clientConfig = { service: { namespace: 'gone', name: 'hook' } };
  await world.admin.create(
    webhookConfiguration('dead', { clientConfig, resources: ['namespaces'], namespaces: ['dead'] }),
  );
  await untilGuarded('/api/v1/namespaces/dead');

  const id = await world.begin('dead');
  const [approval] = await world.asked(id);
  expect(approval.kind).toBe('remove-blocker');
  await world.decide(id, approval);

  await world.expectGone(await world.ended(id));
});

test.concurrent('read-only credentials can plan and explain, and start nothing', async () => {
  await world.environment('reads');
  const spec = { cluster: 'reader' };

  const plan = await world.plan('reads', spec);

  expect(plan.refusals).toEqual([]);
  expect(plan.notChecked.join()).toMatch(/Namespace reads to be deleted was not checked/);
  expect((await why('reads', readOnly)).notChecked.join()).toContain('may not send dry runs');
  await world.expectRefused(await world.run('reads', spec), /cannot delete resource/);
});

test.concurrent('a denial that appears midway stops it before more is lost', async () => {
  const cleanup = Promise.withResolvers();
  const { operator, database } = await withOperator('midway', () => cleanup.promise);
  const id = await world.begin('midway');
  await eventually('the first delete', async () => !(await world.admin.intact(database)));
  const late = await world.admin.create(claim('midway/data', { finalizers: [DEAD] }));
  await forbidDeletion('midway').finally(() => cleanup.resolve());

  expect(await world.ended(id)).toMatchObject({
    state: 'incomplete',
    message: expect.stringContaining('ask the platform team'),
  });
  expect(await world.admin.intact(late)).toBe(true);
  expect(await world.admin.intact(operator.deployment)).toBe(true);
});

test.concurrent('an ordinary teardown sends one dry run', async () => {
  await withOperator('plain');

  await world.expectGone(await world.run('plain'));

  const dryRuns = world.cluster
    .writesBy('unwind')
    .filter((write) => write.dryRun && [write.name, write.namespace].includes('plain'));
  expect(dryRuns).toMatchObject([{ verb: 'delete', resource: 'namespaces' }]);
});

const CLAIM_UPDATES = { resources: ['persistentvolumeclaims'], operations: ['UPDATE'] };

test.concurrent("a policy's parameter outlives the claim that it governs", async () => {
  await world.environment('limited');
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const limits = configMap('limited/limits');
  const pod = await world.admin.create(
    limits,
    claim('limited/data'),
    ...admissionPolicy('limited', {
      ...CLAIM_UPDATES,
      namespaces: ['limited'],
      allows: "params.data.greeting == 'hello'",
      paramRef: { name: 'limits' },
    }),
    manifest('v1', 'Pod', 'limited/app', { spec: podSpec({ nodeName: 'node-1', volumes }) }),
  );

  const id = await world.begin('limited');
  await eventually('the pod to be stopping', async () => !(await world.admin.intact(pod)));
  await sleep(2000);
  expect(await world.admin.intact(namespace('limited'))).toBe(true);
  const kubelet = { gracePeriodSeconds: 0 };
  await world.admin.request('DELETE', '/api/v1/namespaces/limited/pods/app', kubelet);

  await world.expectGone(await world.ended(id));
  expect(world.writes('limited')).toEqual([
    'delete pods/app',
    'delete persistentvolumeclaims/data',
    'delete namespaces/limited',
  ]);
});

test.concurrent('a claim that a policy keeps Kubernetes from releasing is named', async () => {
  await world.environment('lost');
  const data = await world.admin.create(claim('lost/data'));
  await world.admin.create(
    ...admissionPolicy('lost', {
      ...CLAIM_UPDATES,
      namespaces: ['lost'],
      allows: 'true',
      paramRef: { name: 'deleted-long-ago' },
    }),
  );
  await untilFrozen('/api/v1/namespaces/lost/persistentvolumeclaims/data');

  const run = await world.run('lost', QUICK);

  const cause = /PersistentVolumeClaim lost\/data.*no pod mounts it.*'lost'.*no params found/;
  expect(run).toMatchObject({
    state: 'incomplete',
    approvals: [],
    message: expect.stringMatching(cause),
  });
  expect((await why('lost')).waiting).toEqual([expect.stringMatching(cause)]);
  expect((await world.admin.get(data)).metadata.finalizers).toEqual(data.metadata.finalizers);
  expect(world.writes('lost')).toEqual(['delete namespaces/lost']);
  await world.expectBystander('lost');
});

test.concurrent("a policy that rejects the kubelet's last delete is quoted", async () => {
  await world.environment('kubelet');
  const spec = podSpec({ nodeName: 'node-1', terminationGracePeriodSeconds: 1 });
  const pod = await world.admin.create(manifest('v1', 'Pod', 'kubelet/app', { spec }));
  await world.admin.delete(pod);
  const rule = { resources: ['pods', 'configmaps'], operations: ['DELETE'], message: 'frozen' };
  await world.admin.create(...admissionPolicy('kubelet', { ...rule, namespaces: ['kubelet'] }));
  await untilGuarded('/api/v1/namespaces/kubelet/configmaps/settings');

  const [approval] = await world.asked(await world.begin('kubelet', QUICK));

  expect(approval).toMatchObject({
    kind: 'force-delete',
    reason: expect.stringMatching(/deleting Pod kubelet\/app was rejected.*frozen/),
  });
});

test.concurrent(
  "a namespace's own finalizer survives its dry run, and quotes no error",
  async () => {
    await world.environment('own', { finalizers: [DEAD] });

    const id = await world.begin('own', QUICK);
    const [approval] = await world.asked(id);
    await eventually('Kubernetes to finish with it', async () => {
      const { spec } = await world.admin.get(namespace('own'));
      return !spec.finalizers?.length;
    });

    const [{ diagnosis }] = (await why('own')).causes;
    expect([diagnosis.lastError, approval.diagnosis.lastError]).toEqual([undefined, undefined]);
    expect((await world.admin.get(namespace('own'))).metadata.finalizers).toEqual([DEAD]);
    await world.decide(id, approval);
    await world.expectGone(await world.ended(id));
  },
);

test.concurrent('an approval says when validation would reject the forcing too', async () => {
  await world.environment('invalid');
  const kind = await defineKind(world.admin, 'Cache', 'invalid.example.com');
  const [stuck, sound] = [{ size: 0 }, { size: 1 }].map((spec) =>
    kind(`invalid/size-${spec.size}`, { metadata: { finalizers: [DEAD] }, spec }),
  );
  await world.admin.create(stuck, sound);
  const openAPIV3Schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties: { size: { type: 'integer' } } } },
    'x-kubernetes-validations': [
      { rule: 'oldSelf.spec.size > 0 || self.spec.size > 0', message: 'size must be positive' },
    ],
  };
  const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema } }];
  await world.admin.patch(kind.crd, { spec: { versions } });
  await untilFrozen('/apis/invalid.example.com/v1/namespaces/invalid/caches/size-0');

  const [{ reason }] = await world.asked(await world.begin('invalid', QUICK));

  expect(reason).toMatch(/would block forcing.*size must be positive/);
  // Its dry run was accepted, and must not have removed its last finalizer for real.
  expect((await world.admin.get(sound)).metadata.finalizers).toEqual([DEAD]);
});

test.concurrent('the command that an approval gives resumes a paused object', async () => {
  const key = 'cluster.x-k8s.io/paused';
  const { operator, database } = await withOperator('paused', () =>
    eventually(
      'it to be resumed',
      async () => !(await world.admin.get(database)).metadata.annotations,
      100_000,
    ),
  );
  await world.admin.patch(database, { metadata: { annotations: { [key]: '' } } });
  const command = `kubectl annotate databases.paused.example.com/db -n paused ${key}-`;

  const id = await world.begin('paused', { finalizerTimeout: '8s' });
  await world.until(id, ({ state, message }) => state === 'running' && message.includes(command));
  const [{ reason, diagnosis }] = await world.asked(id);
  expect([diagnosis.status, reason]).toEqual(['paused', expect.stringContaining(command)]);
  expect((await why('paused')).causes).toMatchObject([{ diagnosis }]);
  await world.admin.patch(database, { metadata: { annotations: null } });

  await world.expectGone(await world.ended(id));
  expect(operator.cleaned).toEqual(['Database/db']);
});
