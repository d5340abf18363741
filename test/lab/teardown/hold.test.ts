import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ingress, makeReady, manifest, namespace, service } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { withTemporal } from '../../support/histories.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const world = useWorld();
const NAME = 'aws-load-balancer-controller';
const ALB = 'ingress.k8s.aws/resources';
const web = ingress('live/web', 'web.example.com', { finalizers: [DEAD, ALB] });
let controller;

beforeAll(async () => {
  await world.admin.create(namespace('live'), namespace('system'), web);
  controller = await world.operator({
    path: `system/${NAME}`,
    kinds: [{ apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', plural: 'ingresses' }],
    finalizer: ALB,
    clusterWide: true,
    // As the real one does, it puts its finalizer back on whatever lacks it.
    reconcile: (object, client) => {
      const { finalizers = [], resourceVersion } = object.metadata;
      return (
        finalizers.includes(ALB) ||
        client.patch(object, { metadata: { resourceVersion, finalizers: [...finalizers, ALB] } })
      );
    },
  });
});

const holdState = async () => ({
  finalizers: (await world.admin.get(web)).metadata.finalizers,
  replicas: (await world.admin.get(controller.deployment)).spec.replicas,
});
const AS_BEFORE = { finalizers: [DEAD, ALB], replicas: 1 };

async function requestHold(duration) {
  const { id } = await world.requester.hold({ cluster: 'preview', controller: NAME, duration });
  const [approval] = await world.asked(id);
  expect(await holdState()).toEqual(AS_BEFORE);
  return { id, approval };
}

test('a denied hold changes nothing', async () => {
  const { id, approval } = await requestHold('1h');

  await world.decide(id, approval, 'deny');

  expect((await world.ended(id)).state).toBe('incomplete');
  expect(world.writes()).toEqual([]);
});

test('a deadline releases a hold by itself', async () => {
  const { id, approval } = await requestHold('8s');

  await world.decide(id, approval);

  expect(await world.ended(id)).toMatchObject({
    state: 'completed',
    message: expect.stringMatching(/deadline.*Put back 1 finalizer/),
  });
  expect(await holdState()).toEqual(AS_BEFORE);
});

test('a teardown is refused during a hold, and a release that is held up says why and goes on', async () => {
  const { id, approval } = await requestHold('1h');
  await world.decide(id, approval);
  await world.until(id, ({ state }) => state === 'held');

  expect(await world.run('live')).toMatchObject({
    state: 'refused',
    message: expect.stringContaining(`The hold ${id} has lifted`),
  });

  const clientConfig = { service: { namespace: 'system', name: 'absent' } };
  const hook = await world.admin.create(
    webhookConfiguration('reinstalled', { clientConfig, resources: ['ingresses'] }),
  );
  await eventually('the webhook to bite', () =>
    world.admin.patch(web, { metadata: { labels: { probe: `${Date.now()}` } } }).then(
      () => false,
      () => true,
    ),
  );
  await world.approver.release(id);
  await world.until(id, ({ message }) => message.includes('failed calling webhook'));
  expect(await holdState()).toEqual({ finalizers: [DEAD], replicas: 1 });
  await world.admin.delete(hook);

  expect((await world.ended(id)).state).toBe('completed');
  expect(await holdState()).toEqual(AS_BEFORE);
  await makeReady(world.admin, controller.deployment);
});

test('a hold whose journal has lost its lifts still puts the finalizers back, and fails by name', async () => {
  const { id, approval } = await requestHold('1h');
  await world.decide(id, approval);
  await world.until(id, ({ state }) => state === 'held');
  const folder = join(world.server.dataDir, 'archive/runs', id, 'journal');
  const entry = readdirSync(folder).find((name) =>
    readFileSync(join(folder, name), 'utf8').includes('"type":"force"'),
  );
  writeFileSync(join(folder, entry), '');

  await world.requester.release(id);

  expect(await world.ended(id)).toMatchObject({
    state: 'failed',
    message: expect.stringMatching(new RegExp(`Put back 1 finalizer.*${entry} is damaged`)),
  });
  expect(await holdState()).toEqual(AS_BEFORE);
  await makeReady(world.admin, controller.deployment);
});

test('after a hold was terminated, a teardown is refused until the finalizer is back', async () => {
  const { id, approval } = await requestHold('1h');
  await world.decide(id, approval);
  await world.until(id, ({ state }) => state === 'held');
  await withTemporal(world.server, (temporal) =>
    temporal.workflow.getHandle(`hold/preview/${NAME}`).terminate(),
  );
  const refusals = async () =>
    (await world.requester.makePlan({ name: 'live', cluster: 'preview' })).refusals;

  expect(await refusals()).toMatchObject([
    { reason: expect.stringContaining(`The hold ${id} ended without putting ${ALB} back`) },
  ]);

  await world.admin.patch(controller.deployment, { spec: { replicas: 1 } });
  await makeReady(world.admin, controller.deployment);
  await eventually('the finalizer', async () => (await holdState()).finalizers.includes(ALB));
  expect(await refusals()).toEqual([]);
});

test('a hold stops the controller, gets past its dead webhook, survives a crash, and is undone exactly', async () => {
  const clientConfig = { service: { namespace: 'system', name: 'webhook' } };
  const hook = await world.admin.create(
    manifest('v1', 'Service', 'system/webhook', {
      spec: { ...service('system/webhook').spec, selector: { app: NAME } },
    }),
    webhookConfiguration('vingress', { clientConfig, resources: ['ingresses'] }),
  );
  const { id, approval } = await requestHold('1h');

  await world.decide(id, approval);
  await world.until(id, ({ state }) => state === 'held');
  expect(await holdState()).toEqual({ finalizers: [DEAD], replicas: 0 });
  await controller.stop();
  await world.server.kill();
  await world.server.restart();
  expect((await world.server.cli(['release', id], LAB_TOKENS.approver)).code).toBe(0);

  expect((await world.ended(id)).state).toBe('completed');
  expect(await holdState()).toEqual(AS_BEFORE);
  await eventually(
    'the webhook',
    async () => (await world.admin.get(hook)).webhooks[0].failurePolicy === 'Fail',
  );
  expect(world.writes().filter((write) => !write.startsWith('patch'))).toEqual([]);
});
