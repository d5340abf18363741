import {
  configMap,
  defineKind,
  deployment,
  ingress,
  manifest,
  namespace,
  service,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { runCli } from '../../../infra/lab/unwind.ts';
import { useWorld } from '../../support/world.ts';

const controllers = [
  {
    name: 'queue-operator',
    finalizers: ['queues.example.com/*'],
    leaks: ['the queue and its messages'],
  },
];
const world = useWorld(() => ({ config: { controllers } }));
const QUICK = { finalizerTimeout: '1s' };

async function served(name, finalize?) {
  await world.environment(name);
  const widget = await defineKind(world.admin, 'Widget', `${name}.example.com`);
  const finalizer = `${name}.example.com/cleanup`;
  const operator = await world.operator({
    path: `${name}/keeper`,
    kinds: [widget],
    finalizer,
    finalize,
  });
  const object = await world.admin.create(
    widget(`${name}/w`, { metadata: { finalizers: [finalizer] } }),
  );
  return { operator, object };
}

async function questionFor(name, spec = {}, besides = []) {
  const [approval, ...others] = await world.asked(await world.begin(name, spec));
  expect(others.map(({ kind }) => kind)).toEqual(besides);
  await world.expectBystander(name);
  return approval;
}

test.concurrent(
  'a controller that is alive and failing is named, and its error quoted',
  async () => {
    const { object } = await served('failing', () =>
      Promise.reject(new Error('AccessDenied: cannot delete bucket')),
    );
    await world.admin.patch(object, {
      status: { conditions: [{ type: 'Ready', status: 'False', message: 'bucket is not empty' }] },
    });

    const { diagnosis, reason } = await questionFor('failing', { finalizerTimeout: '4s' });

    expect(diagnosis).toMatchObject({ controller: 'keeper', status: 'failing' });
    expect(reason).toContain('AccessDenied: cannot delete bucket');
    expect(reason).toContain('bucket is not empty');
  },
);

test.concurrent('a controller that is scaled to zero is unhealthy', async () => {
  const { operator } = await served('asleep');
  await world.admin.patch(operator.deployment, { spec: { replicas: 0 } });

  expect((await questionFor('asleep', QUICK, ['start-controller'])).diagnosis).toMatchObject({
    status: 'unhealthy',
    summary: expect.stringContaining('scaled to zero'),
  });
});

test.concurrent('a running controller whose RoleBinding is gone has no permission', async () => {
  await world.environment('rbac');
  const gadget = await defineKind(world.admin, 'Gadget', 'rbac.example.com');
  const finalizer = 'rbac.example.com/cleanup';
  const operator = await world.operator({ path: 'rbac/keeper', kinds: [gadget], finalizer });
  const path = '/apis/rbac.example.com/v1/namespaces/rbac/gadgets?fieldManager=keeper';
  await world.admin.request(
    'POST',
    path,
    gadget('rbac/g', { metadata: { finalizers: [finalizer] } }),
  );
  await world.admin.delete(operator.binding);

  const { diagnosis } = await questionFor('rbac', QUICK);

  expect(diagnosis).toMatchObject({ controller: 'keeper', status: 'no-permission' });
  expect(diagnosis.evidence.join()).toContain('managedFields');
});

test.concurrent(
  'an uncatalogued controller that left only its RBAC is missing, without the timeout',
  async () => {
    const { operator } = await served('left');
    await world.admin.delete(operator.deployment);

    expect((await questionFor('left')).diagnosis).toMatchObject({
      controller: 'keeper',
      status: 'missing',
    });
  },
);

test.concurrent(
  "the config's catalogue names a missing controller, and what forcing leaks",
  async () => {
    await world.environment('queues');
    await world.admin.create(configMap('queues/q', { finalizers: ['queues.example.com/drain'] }));

    const approval = await questionFor('queues');

    expect(approval.diagnosis).toMatchObject({ controller: 'queue-operator', status: 'missing' });
    expect(approval.leaks).toEqual([expect.stringContaining('the queue and its messages')]);
  },
);

test.concurrent(
  'a controller that a cloud runs is not missing for having no Deployment',
  async () => {
    await world.environment('hosted');
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const lease = {
      spec: { holderIdentity: 'control-plane', renewTime, leaseDurationSeconds: 600 },
    };
    await world.admin.create(
      manifest('coordination.k8s.io/v1', 'Lease', 'kube-system/cloud-controller-manager', lease),
      service(
        'hosted/web',
        { finalizers: ['service.kubernetes.io/load-balancer-cleanup'] },
        { type: 'LoadBalancer' },
      ),
    );

    const id = await world.begin('hosted');

    const run = await world.until(id, ({ message }) =>
      message.includes('cloud-controller-manager is running'),
    );
    expect(run).toMatchObject({ state: 'running', approvals: [] });
  },
);

test.concurrent(
  "a foreground deletion's child is the question, and the built-in finalizer clears by itself",
  async () => {
    await world.environment('fore');
    const parent = await world.admin.create(deployment('fore/parent'));
    const owner = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      name: 'parent',
      uid: parent.metadata.uid,
      blockOwnerDeletion: true,
    };
    await world.admin.create(
      configMap('fore/child', {
        ownerReferences: [owner],
        finalizers: ['queues.example.com/drain'],
      }),
    );
    await world.admin.request('DELETE', '/apis/apps/v1/namespaces/fore/deployments/parent', {
      propagationPolicy: 'Foreground',
    });

    const id = await world.begin('fore');
    const approvals = await world.asked(id);
    expect(approvals).toMatchObject([{ targets: [{ name: 'child' }] }]);
    await world.decide(id, approvals[0]);

    await world.expectGone(await world.ended(id));
    expect(world.writes('fore').filter((write) => write.startsWith('patch'))).toEqual([
      'patch configmaps/child',
    ]);
  },
);

test.concurrent(
  'why gives the same answer with only a kubeconfig, and writes nothing',
  async () => {
    await world.environment('why');
    await world.admin.create(
      ingress('why/web', 'web.example.com', { finalizers: ['ingress.k8s.aws/resources'] }),
    );
    await world.admin.delete(namespace('why'));
    await eventually('the namespace to stick', async () =>
      JSON.stringify(await world.admin.get(namespace('why'))).includes('SomeFinalizersRemain'),
    );
    const env = { KUBECONFIG: world.cluster.kubeconfig };

    const [json, text, absent] = await Promise.all([
      runCli(['why', 'why', '-o', 'json'], { env }),
      runCli(['why', 'why', '--context', 'lab'], { env }),
      runCli(['why', 'no-such-namespace'], { env }),
    ]);

    expect(world.writes('why')).toEqual([]);
    expect(text).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(
        /Ingress why\/web.*aws-load-balancer-controller is not installed/s,
      ),
    });
    expect(absent).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no namespace no-such-namespace'),
    });
    const { diagnosis, targets, leaks } = await questionFor('why');
    expect(JSON.parse(json.stdout).causes).toMatchObject([{ diagnosis, targets, leaks }]);
  },
);
