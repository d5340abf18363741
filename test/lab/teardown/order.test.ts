import {
  boundVolume,
  claim,
  configMap,
  defineKind,
  deployment,
  manifest,
  namespace,
  ownedBy,
  podSpec,
  secret,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { names, useWorld } from '../../support/world.ts';

const world = useWorld();

async function withOperatorInside(name) {
  await world.environment(name);
  const widget = await defineKind(world.admin, 'Widget', `${name}.example.com`);
  const finalizer = `${name}.example.com/cleanup`;
  const operator = await world.operator({ path: `${name}/manager`, kinds: [widget], finalizer });
  const object = await world.admin.create(
    widget(`${name}/untracked`, { metadata: { finalizers: [finalizer] } }),
  );
  return { operator, object };
}

test.concurrent(
  'an unknown operator inside the namespace finishes its cleanup, and nobody is asked',
  async () => {
    const { operator } = await withOperatorInside('inside');

    const run = await world.run('inside');

    await world.expectGone(run);
    expect(operator.cleaned).toEqual(['Widget/untracked']);
    expect(run.approvals).toEqual([]);
    expect(world.writes('inside')).toEqual([
      'delete widgets/untracked',
      'delete namespaces/inside',
    ]);
    const receipt = await world.requester.receipt(run.id);
    expect(names(receipt.deleted)).toEqual(
      expect.arrayContaining([
        'Widget/untracked',
        'Deployment/manager',
        'Secret/manager',
        'Namespace/inside',
      ]),
    );
    expect(receipt).toMatchObject({ forced: [], leftBehind: [], requestedBy: 'ci' });
    expect(receipt.notChecked.join(' ')).toMatch(/cloud.*dns/is);
  },
);

test.concurrent(
  'deleting that namespace outright hangs and leaks, and a teardown can adopt it',
  async () => {
    const { operator, object } = await withOperatorInside('blind');
    // A real operator's pod goes first, since the namespace controller starts with pods.
    await operator.stop();
    await world.admin.delete(namespace('blind'));
    await eventually('the namespace to stick', async () =>
      JSON.stringify(await world.admin.get(namespace('blind'))).includes('SomeFinalizersRemain'),
    );
    expect(await world.admin.get(operator.deployment)).toBeUndefined();
    expect(await world.admin.get(object)).toBeDefined();

    const id = await world.begin('blind', { finalizerTimeout: '1s' });
    const [approval, ...others] = await world.asked(id);
    expect(others).toEqual([]);
    expect(names(approval.targets)).toEqual(['Widget/untracked']);
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
  },
);

async function withBroker(name, reconcile?) {
  await world.environment(name);
  const group = `${name}.example.com`;
  const [app, binding, instance] = await Promise.all(
    ['App', 'ServiceBinding', 'ServiceInstance'].map((kind) =>
      defineKind(world.admin, kind, group),
    ),
  );
  const finalizer = `${group}/broker`;
  const parent = await world.admin.create(app(`${name}/db`));
  const metadata = { ...ownedBy(parent), finalizers: [finalizer] };
  const login = secret(`${name}/db`, ownedBy(parent));
  const children = [
    instance(`${name}/db`, { metadata, spec: { externalName: 'db', secretRef: { name: 'db' } } }),
    binding(`${name}/db`, { metadata, spec: { instanceRef: { name: 'db' }, secretName: 'db' } }),
  ];
  await world.admin.create(login, ...children);
  const violations = [];
  const broker = await world.operator({
    path: `${name}/broker`,
    kinds: [binding, instance, app],
    finalizer,
    reconcile: (object) => object.kind === 'App' && reconcile?.(children),
    async finalize(object) {
      if (!(await world.admin.intact(login))) violations.push('the Secret went first');
      if (object.kind === 'ServiceInstance' && (await world.admin.get(children[1])))
        violations.push('the binding is still there');
      if (violations.length > 0 && !reconcile) throw new Error(violations[0]);
    },
  });
  return { broker, violations };
}

test.concurrent(
  "a parent's binding goes before its instance, and the Secret stays until both are gone",
  async () => {
    const { broker, violations } = await withBroker('broker');

    const run = await world.run('broker');

    await world.expectGone(run);
    expect(run.approvals).toEqual([]);
    expect(violations).toEqual([]);
    expect(broker.cleaned).toEqual(['ServiceBinding/db', 'ServiceInstance/db']);
  },
);

test.concurrent(
  'a parent that makes its children again goes first, without taking them along',
  async () => {
    const { broker, violations } = await withBroker('remake', (children) =>
      Promise.allSettled(children.map((child) => world.admin.create(child))),
    );

    const run = await world.run('remake');

    await world.expectGone(run);
    expect(run.approvals).toEqual([]);
    expect(violations).not.toContain('the Secret went first');
    expect(broker.cleaned.at(-1)).toBe('ServiceInstance/db');
  },
);

async function mounted(name, reclaimPolicy, pod = {}) {
  await world.environment(name);
  const data = await world.admin.create(claim(`${name}/data`));
  const volume = await world.admin.create(boundVolume(data, reclaimPolicy, `vol-${name}`));
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const spec = podSpec({
    nodeName: `${name}-node`,
    terminationGracePeriodSeconds: 0,
    volumes,
    ...pod,
  });
  await world.admin.create(
    manifest('v1', 'Node', `${name}-node`),
    manifest('v1', 'Pod', `${name}/db`, { spec }),
  );
  await eventually(
    'the claim to bind',
    async () => (await world.admin.get(data)).status.phase === 'Bound',
  );
  return { data, volume };
}

test.concurrent(
  'a pod that mounts a claim goes with no approval and no wait for the timeout',
  async () => {
    const { data, volume } = await mounted('mount', 'Delete');
    expect((await world.admin.get(data)).metadata.finalizers).toEqual([
      'kubernetes.io/pvc-protection',
    ]);

    const run = await world.run('mount');

    await world.expectGone(run);
    expect(run.approvals).toEqual([]);
    expect(await world.admin.get(volume)).toBeUndefined();
    expect((await world.requester.receipt(run.id)).notChecked.join()).toContain('vol-mount');
  },
);

test.concurrent(
  'a pod on a silent node is the question, and the claim then clears by itself',
  async () => {
    const { volume } = await mounted('silent', 'Retain', { terminationGracePeriodSeconds: 1 });

    const id = await world.begin('silent', { finalizerTimeout: '1s' });
    const [approval, ...others] = await world.asked(id);
    expect(others).toEqual([]);
    expect(approval).toMatchObject({
      kind: 'force-delete',
      targets: [{ kind: 'Pod', name: 'db' }],
    });
    expect(approval.leaks.join()).toContain('silent-node');
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    const receipt = await world.requester.receipt(id);
    expect(names(receipt.forced)).toEqual(['Pod/db']);
    expect(names(receipt.kept)).toEqual(['PersistentVolume/pv-silent-data']);
    expect(await world.admin.intact(volume)).toBe(true);
  },
);

test.concurrent(
  "a pod's finalizer is served once its Deployment is gone, and before its operator is",
  async () => {
    await world.environment('pods');
    const finalizer = 'pods.example.com/deregister';
    const operator = await world.operator({
      path: 'pods/manager',
      kinds: [{ apiVersion: 'v1', kind: 'Pod', plural: 'pods' }],
      finalizer,
    });
    const web = deployment('pods/web');
    web.spec.template.metadata.finalizers = [finalizer];
    await world.admin.create(web);
    await eventually(
      'the pod',
      async () => (await world.admin.list('v1', 'Pod', 'pods')).length === 2,
    );

    const run = await world.run('pods');

    await world.expectGone(run);
    expect(operator.cleaned).toEqual([expect.stringMatching(/^Pod\/web-/)]);
  },
);

test.concurrent('an inventory longer than a page is read whole', async () => {
  await world.environment('paged');
  await Promise.all(
    Array.from({ length: 600 }, (_, n) => world.admin.create(configMap(`paged/a-${n}`))),
  );
  await world.admin.create(configMap('paged/z-last', { labels: { 'unwind/protect': 'true' } }));

  await world.expectRefused(
    await world.run('paged'),
    /ConfigMap paged\/z-last is marked unwind\/protect/,
  );
});

test.concurrent('an environment that is already gone completes, and touches nothing', async () => {
  const run = await world.run('never-made');

  expect(run.state).toBe('completed');
  expect(world.writes('never-made')).toEqual([]);
});
