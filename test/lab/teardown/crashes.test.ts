import { copyFileSync } from 'node:fs';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import { configMap, defineKind, namespace } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { DEAD, names, useWorld } from '../../support/world.ts';

let swappable;
const world = useWorld(() => ({
  config(cluster) {
    swappable = cluster.writeKubeconfig('swappable', cluster.token);
    return { clusters: { swappable: { kubeconfig: swappable, context: 'lab' } } };
  },
}));

test('the same teardown finishes after the server is killed mid-run, and again while it waits', async () => {
  await world.environment('crash');
  const widget = await defineKind(world.admin, 'Widget', 'crash.example.com');
  const finalizer = 'crash.example.com/cleanup';
  const killed = Promise.withResolvers();
  const operator = await world.operator({
    path: 'crash/manager',
    kinds: [widget],
    finalizer,
    finalize: () => world.server.kill().then(killed.resolve),
  });
  await world.admin.create(
    widget('crash/live', { metadata: { finalizers: [finalizer] } }),
    configMap('crash/dead', { finalizers: [DEAD] }),
  );
  const id = await world.begin('crash', { finalizerTimeout: '3s' });

  await killed.promise;
  await eventually('the operator to finish', () => operator.cleaned.length > 0);
  await world.server.restart();
  const [approval] = await world.asked(id);
  await world.server.kill();
  await world.server.restart();

  expect(await world.asked(id)).toEqual([approval]);
  await world.decide(id, approval);
  const run = await world.ended(id);
  await world.expectGone(run);
  expect(run.approvals).toHaveLength(1);
  const receipt = await world.requester.receipt(id);
  expect(names(receipt.forced)).toEqual(['ConfigMap/dead']);
  expect(receipt.deleted).toContainEqual(expect.objectContaining({ kind: 'Widget', by: 'unwind' }));
  expect((await world.requester.list('teardown', { name: 'crash' })).items).toHaveLength(1);
});

test('an API server that is down is waited for and named, and is never read as empty', async () => {
  await world.environment('outage');
  await world.cluster.stopApiServer();

  const id = await world.begin('outage');
  const waiting = await world.until(id, ({ message }) => message.includes('does not answer'));
  await world.cluster.startApiServer();

  expect(waiting).toMatchObject({ state: 'running', approvals: [] });
  await world.expectGone(await world.ended(id));
});

test('a kubeconfig that comes to point at another cluster stops the teardown', async () => {
  const other = await startCluster();
  try {
    const twin = await other.admin.create(namespace('swap'), configMap('swap/settings'));
    await world.environment('swap');
    await world.admin.create(configMap('swap/slow', { finalizers: [DEAD] }));
    const id = await world.begin('swap', { cluster: 'swappable' });
    await world.until(id, ({ message }) => message.includes(DEAD));

    copyFileSync(other.kubeconfig, swappable);

    expect(await world.ended(id)).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('another UID'),
    });
    expect(other.writesBy('unwind')).toEqual([]);
    expect(await other.admin.intact(twin)).toBe(true);
    expect((await world.requester.receipt(id)).deleted).toEqual([]);
  } finally {
    await other.stop();
  }
});
