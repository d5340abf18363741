import { startAzure } from '../../../infra/lab/azure/index.ts';
import { boundVolume, claim, service } from '../../../infra/lab/manifests.ts';
import { expectCompleted, useWorld } from '../../support/world.ts';

const CLEANUP = 'service.kubernetes.io/load-balancer-cleanup';
const ZONE = 'aks.example.com';
let azure, aks, zone;
const world = useWorld(async () => {
  azure = await startAzure();
  zone = azure.seed.zone(ZONE);
  const dns = { account: 'az', ownerId: '{cluster}', zones: [ZONE] };
  const clusters = { allow: ['pr-*'], allowDelete: true, resourceGroup: 'clusters', dns };
  return { env: azure.env, config: { accounts: { az: { ...azure.account, clusters } } } };
});
afterAll(() => azure.stop());

const cluster = { account: 'az', name: 'pr-1' };
const whole = { cluster, deleteCluster: true, confirm: 'pr-1', finalizerTimeout: '1s' };
const seedCluster = () =>
  azure.seed.aks('pr-1', {
    kubeconfig: world.cluster.kubeconfig,
    onDelete: () => world.cluster.stopApiServer(),
  });

async function exposed(namespace, finalizers = [CLEANUP]) {
  const { metadata } = await world.admin.create(
    service(`${namespace}/web`, { finalizers }, { type: 'LoadBalancer' }),
  );
  const ip = aks.service({ namespace, name: 'web', uid: metadata.uid });
  return [ip.id, ...zone.externalDns(namespace, ip.address, 'pr-1', `service/${namespace}/web`)];
}

test('a cluster that was replaced under its name after planning is never deleted', async () => {
  seedCluster();
  const plan = await world.plan('pr-1', whole);
  aks = seedCluster();

  const run = await world.run('pr-1', { ...whole, planId: plan.id });

  expect(run).toMatchObject({ state: 'refused', message: expect.stringContaining('replaced') });
  expect([azure.writes(), world.writes()]).toEqual([[], []]);
});

test('a cluster that is looked for in the wrong resource group is not taken for gone', async () => {
  azure.seed.aks('pr-9', { resourceGroup: 'elsewhere' });
  const names = zone.externalDns('live', '198.51.100.9', 'pr-9', 'service/live/web');

  const id = await world.begin('live', {
    cluster: { account: 'az', name: 'pr-9' },
    finalizerTimeout: '1s',
  });

  const [approval] = await world.asked(id);
  expect(approval).toMatchObject({
    kind: 'assume-cluster-gone',
    reason: expect.stringContaining('elsewhere'),
  });
  await world.decide(id, approval, 'deny');
  expect((await world.ended(id)).state).toBe('incomplete');
  expect(names.filter(azure.exists)).toEqual(names);
});

test("a namespace's IP, rules, disk and names go, and the shared balancer and the neighbour's stay", async () => {
  await world.environment('shop');
  const [ours, theirs] = [await exposed('shop'), await exposed('shop2')];
  const data = await world.admin.create(claim('shop/data'));
  const disk = azure.seed.disk(aks.nodeGroup, 'pv-shop-data', {
    claim: { namespace: 'shop', name: 'data' },
  });
  await world.admin.create(boundVolume(data, 'Delete', disk, undefined, 'disk.csi.azure.com'));
  azure.inject({ method: 'DELETE', status: 429, times: 2 });

  const id = await world.begin('shop', { cluster, finalizerTimeout: '1s' });
  const [approval] = await world.asked(id);
  expect(ours.filter(azure.exists)).toEqual([]);
  await world.decide(id, approval);

  await world.expectGone(await world.ended(id));
  expect([azure.exists(disk), azure.exists(aks.outboundIp), theirs.filter(azure.exists)]).toEqual([
    false,
    true,
    theirs,
  ]);
});

test('the whole cluster goes though its tags change and the server dies, and its neighbour stays', async () => {
  const neighbour = azure.seed.aks('pr-12');
  const plan = await world.plan('pr-1', whole);
  azure.get(aks.id).tags = { team: 'changed' };
  const deletes = () =>
    azure
      .writes()
      .filter(
        ({ method, path }) => method === 'DELETE' && path.toLowerCase() === aks.id.toLowerCase(),
      );

  const id = await world.begin('pr-1', { ...whole, planId: plan.id });
  const approvals = await world.asked(id);
  const release = azure.operations.hold(aks.id);
  for (const approval of approvals) await world.decide(id, approval);
  await world.until(id, () => deletes().length > 0);
  await world.server.kill();
  await world.server.restart();
  release();

  expectCompleted(await world.ended(id));
  expect(deletes()).toHaveLength(1);
  expect([aks.id, aks.nodeGroupId, neighbour.id, neighbour.nodeGroupId].map(azure.exists)).toEqual([
    false,
    false,
    true,
    true,
  ]);
  expect((await world.requester.receipt(id)).cluster.gone).toBe('confirmed');
});
