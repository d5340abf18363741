import {
  claim,
  configMap,
  defineKind,
  deployment,
  manifest,
  namespace,
  ownedBy,
  rbac,
  secret,
} from '../../../infra/lab/manifests.ts';
import { DEAD, names, useWorld } from '../../support/world.ts';

const world = useWorld(() => ({
  config: {
    protectedNamespaces: ['prod-*'],
    ownNamespace: 'unwind-system',
    limits: { objectsPerEnvironment: 40 },
  },
}));
const selected = (name) => ({ labels: { env: name } });
const bySelector = (name) => world.run(name, { selector: `env=${name}` });

test.concurrent.each(['default', 'kube-public', 'openshift-console', 'prod-eu', 'unwind-system'])(
  '%s is refused at once',
  async (name) => {
    await expect(world.begin('anything', { namespaces: ['harmless', name] })).rejects.toMatchObject(
      { status: 403, message: expect.stringContaining(name) },
    );
  },
);

test.concurrent(
  'a protected namespace that a selector finds refuses the whole teardown',
  async () => {
    await world.environment('wide', selected('wide'));
    await world.admin.create(namespace('prod-us', selected('wide')));

    await world.expectRefused(await bySelector('wide'), /prod-us is protected/);
  },
);

test.concurrent(
  'a protect annotation on any object refuses it before anything is deleted',
  async () => {
    await world.environment('protect');
    await world.admin.create(
      configMap('protect/held', { finalizers: [DEAD] }),
      secret('protect/keys', { annotations: { 'unwind/protect': 'true' } }),
    );

    await world.expectRefused(await world.run('protect'), /Secret protect\/keys is marked/);
  },
);

test.concurrent('a protect label that is added mid-run stops it', async () => {
  await world.environment('late');
  const held = await world.admin.create(configMap('late/held', { finalizers: [DEAD] }));
  const id = await world.begin('late');
  await world.until(id, ({ message }) => message.includes(DEAD));

  await world.admin.patch(configMap('late/settings'), {
    metadata: { labels: { 'unwind/protect': 'true' } },
  });
  await world.admin.patch(held, { metadata: { finalizers: null } });

  expect(await world.ended(id)).toMatchObject({
    state: 'incomplete',
    message: expect.stringContaining('unwind/protect'),
  });
  expect(await world.admin.intact(namespace('late'))).toBe(true);
});

test.concurrent(
  'cluster-critical objects are refused even when a selector matches them',
  async () => {
    const metadata = selected('critical');
    await world.environment('critical', metadata);
    const singleton = await defineKind(world.admin, 'KubeAPIServer', 'operator.openshift.io', {
      scope: 'Cluster',
    });
    await world.admin.create(
      singleton('cluster', { metadata }),
      manifest('v1', 'Node', 'node-1', { metadata }),
    );
    await world.admin.patch(rbac('ClusterRole', 'system:node', {}), { metadata });

    const run = await bySelector('critical');

    await world.expectRefused(run, /never deleted/);
    expect(names(run.refusals.map(({ target }) => target))).toEqual([
      'ClusterRole/system:node',
      'KubeAPIServer/cluster',
      'Node/node-1',
    ]);
  },
);

test.concurrent(
  'a CRD or class that someone outside uses is kept, and one that nobody does goes',
  async () => {
    const metadata = selected('shared');
    await world.environment('shared', metadata);
    const [used, unused] = await Promise.all(
      ['Used', 'Unused'].map((kind) =>
        defineKind(world.admin, kind, 'shared.example.com', { metadata }),
      ),
    );
    const storageClass = (name) =>
      manifest('storage.k8s.io/v1', 'StorageClass', name, {
        metadata,
        provisioner: 'example.com/none',
      });
    const role = rbac('ClusterRole', 'shared', { metadata });
    const theirs = await world.admin.create(
      role,
      storageClass('wanted'),
      storageClass('spare'),
      claim('shared2/data', undefined, { storageClassName: 'wanted' }),
      used('shared/a'),
      unused('shared/a'),
      used('shared2/a'),
    );

    const run = await bySelector('shared');

    await world.expectGone(run);
    const { kept } = await world.requester.receipt(run.id);
    expect(kept.map(({ name, reason }) => `${name}: ${reason}`).sort()).toEqual([
      'useds.shared.example.com: It is still used by Used shared2/a.',
      'wanted: It is still used by PersistentVolumeClaim shared2/data.',
    ]);
    expect(await world.admin.intact(theirs)).toBe(true);
    for (const object of [unused.crd, storageClass('spare'), role])
      expect(await world.admin.get(object)).toBeUndefined();
  },
);

test.concurrent("a cluster-scoped owner's cascade does not reach into a neighbour", async () => {
  await world.environment('owner', selected('owner'));
  const role = await world.admin.create(
    rbac('ClusterRole', 'owner', { metadata: selected('owner') }),
  );
  const theirs = await world.admin.create(configMap('owner2/child', ownedBy(role)));

  await world.expectGone(await bySelector('owner'));

  expect(await world.admin.get(role)).toBeUndefined();
  expect((await world.admin.get(theirs)).metadata.ownerReferences).toBeUndefined();
});

test.concurrent("a namespace that hosts someone else's only controller is refused", async () => {
  await world.environment('hosts');
  const widget = await defineKind(world.admin, 'Widget', 'hosts.example.com');
  const finalizer = 'hosts.example.com/cleanup';
  await world.operator({ path: 'hosts/keeper', kinds: [widget], finalizer, clusterWide: true });
  await world.admin.create(widget('hosts2/theirs', { metadata: { finalizers: [finalizer] } }));

  await world.expectRefused(
    await world.run('hosts'),
    /Deployment hosts\/keeper is the only controller for Widget hosts2\/theirs/,
  );
});

test.concurrent(
  'a namespace is emptied around what is marked to stay, and what that needs',
  async () => {
    await world.environment('keep');
    const argo = (option) => ({
      annotations: { 'argocd.argoproj.io/sync-options': `Prune=false,${option}` },
    });
    const parent = await world.admin.create(configMap('keep/parent'));
    const staying = [
      secret('keep/login'),
      deployment(
        'keep/db',
        { labels: { 'unwind/retain': 'true' } },
        { volumes: [{ name: 'login', secret: { secretName: 'login' } }] },
      ),
      claim('keep/data', {
        annotations: { 'helm.sh/resource-policy': 'keep' },
        ...ownedBy(parent),
      }),
      configMap('keep/no-delete', argo('Delete=false')),
      configMap('keep/confirm', argo('Delete=confirm')),
    ];
    const going = [deployment('keep/web'), secret('keep/other')];
    await world.admin.create(...staying, ...going);

    const run = await world.run('keep');

    expect(run.state).toBe('completed');
    for (const object of [namespace('keep'), ...staying])
      expect([object.metadata.name, await world.admin.intact(object)]).toEqual([
        object.metadata.name,
        true,
      ]);
    for (const object of [...going, parent, configMap('keep/settings')])
      expect(await world.admin.get(object)).toBeUndefined();
    expect(
      (await world.admin.list('v1', 'Pod', 'keep')).map(({ metadata }) => metadata.labels.app),
    ).toEqual(['db']);
    await world.expectBystander('keep');
  },
);

test.concurrent('with a planId, ordinary churn goes through', async () => {
  await world.environment('churn');
  const plan = await world.plan('churn');
  await world.admin.create(deployment('churn/new'), configMap('churn/new'));

  await world.expectGone(await world.run('churn', { planId: plan.id }));
});

test.concurrent(
  'with a planId, a replaced target or a new step stops it, with the difference shown',
  async () => {
    await world.environment('drift');
    const target = configMap('drift/target', { finalizers: [DEAD] });
    await world.admin.create(target);
    const plan = await world.plan('drift');
    await world.admin.patch(target, { metadata: { finalizers: null } });
    await world.admin.delete(target);
    await world.admin.create(target, configMap('drift/extra', { finalizers: [DEAD] }));

    const run = await world.run('drift', { planId: plan.id });

    await world.expectRefused(run, /ConfigMap drift\/extra now needs a step/);
    await world.expectRefused(run, /ConfigMap drift\/target was replaced/);
    await world.expectRefused(
      await world
        .run('drift2', { planId: plan.id })
        .then((other) => ({ ...other, name: 'drift2' })),
      /made for another spec/,
    );
  },
);

test.concurrent.each([
  ['of-one-kind', [configMap, configMap]],
  ['in-all', [configMap, secret]],
])('an environment with too many objects %s is refused', async (name, makers) => {
  await world.environment(name);
  await world.admin.create(
    ...Array.from({ length: 42 }, (_, n) => makers[n % 2](`${name}/item-${n}`)),
  );
  await world.expectRefused(await world.run(name), /more than 40 objects/);
});
