import { configMap, deployment, ingress, manifest, service } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { startWebhook, webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const world = useWorld();
const nowhere = { service: { namespace: 'uninstalled', name: 'webhook' } };

/** Installs a webhook, and waits until the API server enforces it. */
async function guard(name, options, probe = configMap(`${name}/settings`)) {
  const hook = await world.admin.create(
    webhookConfiguration(name, {
      resources: ['configmaps'],
      namespaces: [name, `${name}2`],
      ...options,
    }),
  );
  const path = `/api/v1/namespaces/${name}/configmaps/${probe.metadata.name}`;
  await eventually('the webhook to apply', () =>
    world.admin.request('DELETE', path, { dryRun: ['All'] }).then(
      () => false,
      () => true,
    ),
  );
  return hook;
}

test.concurrent(
  'a dead webhook outside takes an approval, for an exemption that is undone at the end',
  async () => {
    await world.environment('outside');
    const hook = await guard('outside', { clientConfig: nowhere });

    const id = await world.begin('outside');
    const approvals = await world.asked(id);
    expect(approvals).toMatchObject([
      {
        kind: 'remove-blocker',
        targets: [
          { name: 'outside', change: expect.stringContaining('Exempt the namespace outside ') },
        ],
      },
    ]);
    expect(world.writes('outside')).toEqual([]);
    await world.decide(id, approvals[0]);

    await eventually('the exemption', async () =>
      JSON.stringify(await world.admin.get(hook)).includes('NotIn'),
    );
    await expect(world.admin.delete(configMap('outside2/settings'))).rejects.toThrow(
      'failed calling webhook',
    );
    await world.expectGone(await world.ended(id));
    expect((await world.admin.get(hook)).webhooks).toEqual(hook.webhooks);
    expect((await world.requester.receipt(id)).changed).toMatchObject([
      { approvalId: approvals[0].id, change: expect.stringContaining('undone') },
    ]);
  },
);

test.concurrent("the environment's own dead webhook goes first, with no approval", async () => {
  const labels = { env: 'own' };
  await world.environment('own', { labels });
  const hook = await guard('own', {
    clientConfig: { service: { namespace: 'own', name: 'webhook' } },
    labels,
  });

  const run = await world.run('own', { selector: 'env=own' });

  await world.expectGone(run);
  expect(await world.admin.get(hook)).toBeUndefined();
});

test.concurrent(
  "a dead webhook that blocks a live controller's update is the question, not the finalizer",
  async () => {
    await world.environment('root');
    const finalizer = 'root.example.com/cleanup';
    const operator = await world.operator({
      path: 'root/keeper',
      kinds: [{ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }],
      finalizer,
    });
    await world.admin.create(configMap('root/held', { finalizers: [finalizer] }));
    const dying = await startWebhook(() => undefined);
    dying.stop();
    await guard('root', { clientConfig: dying.clientConfig });

    const id = await world.begin('root');
    const [approval] = await world.asked(id);
    expect(approval).toMatchObject({
      kind: 'remove-blocker',
      reason: expect.stringContaining('connection refused'),
    });
    await world.decide(id, approval);

    const run = await world.ended(id);
    await world.expectGone(run);
    expect(run.approvals).toHaveLength(1);
    expect(operator.cleaned).toEqual(['ConfigMap/held']);
  },
);

test.concurrent("a live webhook's denial is shown, and is not bypassed", async () => {
  await world.environment('denies');
  const held = await world.admin.create(configMap('denies/held', { finalizers: [DEAD] }));
  const live = await startWebhook(({ name }) =>
    name === 'held' ? 'change freeze until Monday' : undefined,
  );
  const hook = await guard('denies', { clientConfig: live.clientConfig }, held);

  const run = await world.run('denies', { finalizerTimeout: '2s' }).finally(() => live.stop());

  expect(run).toMatchObject({
    state: 'incomplete',
    approvals: [],
    message: expect.stringContaining('change freeze until Monday'),
  });
  expect(await world.admin.intact(held)).toBe(true);
  expect((await world.admin.get(hook)).metadata.resourceVersion).toBe(
    hook.metadata.resourceVersion,
  );
});

test.concurrent(
  'a class goes after its users, so a webhook that insists on it never objects',
  async () => {
    const labels = { env: 'class' };
    await world.environment('class', { labels });
    const ingressClass = manifest('networking.k8s.io/v1', 'IngressClass', 'class', {
      metadata: { labels },
      spec: { controller: 'example.com/class' },
    });
    const finalizer = 'class.example.com/cleanup';
    const operator = await world.operator({
      path: 'class/keeper',
      kinds: [{ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' }],
      finalizer,
    });
    await world.admin.create(
      ingressClass,
      ingress(
        'class/web',
        'web.example.com',
        { finalizers: [finalizer] },
        { ingressClassName: 'class' },
      ),
    );
    const live = await startWebhook(async () =>
      (await world.admin.get(ingressClass)) ? undefined : 'no such class',
    );
    await world.admin.create(
      webhookConfiguration('class', {
        clientConfig: live.clientConfig,
        resources: ['ingresses'],
        namespaces: ['class'],
        labels,
      }),
    );

    const run = await world.run('class', { selector: 'env=class' }).finally(() => live.stop());

    await world.expectGone(run);
    expect(operator.cleaned).toEqual(['Ingress/web']);
    expect(await world.admin.get(ingressClass)).toBeUndefined();
  },
);

test.concurrent('a namespace that hosts a webhook for others is refused', async () => {
  await world.environment('host');
  await world.admin.create(
    deployment('host/webhook'),
    service('host/webhook', undefined, { selector: { app: 'webhook' } }),
    webhookConfiguration('hosted', {
      clientConfig: { service: { namespace: 'host', name: 'webhook' } },
      resources: ['limitranges'],
      namespaces: ['host2'],
    }),
  );

  await world.expectRefused(
    await world.run('host'),
    /backend of the webhook hosted.example.com for Namespace host2/,
  );
});
