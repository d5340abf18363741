import { startCloudflare } from '../../../infra/lab/cloudflare/index.ts';
import { LAB_GOOGLE_TOKEN, runningOn, startGcp } from '../../../infra/lab/gcp/index.ts';
import { boundVolume, claim, ingress, service } from '../../../infra/lab/manifests.ts';
import { existing } from '../../support/dns-driver.ts';
import { expectRemoved, expectWhole, named } from '../../support/gcp.ts';
import { expectCompleted, names, useWorld } from '../../support/world.ts';

const INGRESS_FINALIZER = 'networking.gke.io/ingress-finalizer-V2';
const CLEANUP = 'service.kubernetes.io/load-balancer-cleanup';
let gcp, cloudflare, zone, gke, onControlPlane;
const world = useWorld(async () => {
  [gcp, cloudflare] = await Promise.all([startGcp(), startCloudflare()]);
  gcp.tuning.pageSize = 10;
  zone = cloudflare.zone('example.org', 'pr-1');
  const dns = { account: 'cf', ownerId: '{cluster}', zones: [zone.name] };
  const clusters = { allow: ['pr-*'], allowDelete: true, location: 'europe-west1', dns };
  return {
    cluster: { tokens: { google: LAB_GOOGLE_TOKEN } },
    async config(controlPlane) {
      const onDelete = () => controlPlane.stopApiServer();
      onControlPlane = { ...(await runningOn(controlPlane)), onDelete };
      gke = gcp.cluster('pr-1', onControlPlane);
      return { accounts: { g: { ...gcp.account, clusters }, cf: cloudflare.account } };
    },
  };
});
afterAll(() => Promise.all([gcp.stop(), cloudflare.stop()]));

const cluster = { account: 'g', name: 'pr-1' };
const whole = { cluster, deleteCluster: true, confirm: 'pr-1', finalizerTimeout: '1s' };

/** An Ingress, a LoadBalancer Service and a disk. No controller is there to clean up after them. */
async function preview(namespace) {
  const { admin } = world;
  const host = `${namespace}.example.org`;
  const [web, tcp, data] = [
    await admin.create(ingress(`${namespace}/web`, host, { finalizers: [INGRESS_FINALIZER] })),
    await admin.create(
      service(`${namespace}/tcp`, { finalizers: [CLEANUP] }, { type: 'LoadBalancer' }),
    ),
    await admin.create(claim(`${namespace}/data`)),
  ];
  await admin.create(service(`${namespace}/web`));
  const balancers = [gke.ingress(web.metadata, { tls: true }), gke.service(tcp.metadata)];
  for (const [at, object] of [web, tcp].entries()) {
    const status = { loadBalancer: { ingress: [{ ip: balancers[at].address }] } };
    await admin.patch(object, { status }, 'status');
  }
  const disk = gke.disk(data.metadata, `pv-${namespace}-data`);
  await admin.create(boundVolume(data, 'Delete', disk.id, undefined, 'pd.csi.storage.gke.io'));
  const records = zone.publish(host, balancers[0].address, `ingress/${namespace}/web`);
  return {
    balancers,
    disk,
    records,
    things: [...balancers.flatMap((it) => it.things), disk, ...records],
  };
}

async function approveAll(id) {
  const asked = [];
  for (;;) {
    const run = await world.until(id, ({ state }) => state !== 'running');
    if (run.state !== 'awaiting-approval') return { run, asked };
    for (const approval of run.approvals.filter(({ state }) => state === 'pending')) {
      asked.push(approval);
      await world.decide(id, approval);
    }
  }
}

let neighbour;

test('a preview whose controllers are dead goes with its balancers, disk and Cloudflare records', async () => {
  await world.environment('shop');
  const ours = await preview('shop');
  neighbour = await preview('shop2');
  const namesake = gcp.cluster('pr-12').ingress(named('shop/web'));
  gcp.inject({ method: 'DELETE', status: 403, code: 'rateLimitExceeded', times: 2 });

  const { run, asked } = await approveAll(
    await world.begin('shop', { cluster, finalizerTimeout: '1s' }),
  );

  await world.expectGone(run);
  expect(await existing(ours.things)).not.toContain(true);
  expect(await existing(neighbour.things)).not.toContain(false);
  await expectWhole(namesake, gke.shared);
  expect(asked.map(({ kind, leaks }) => [kind, leaks])).toEqual(
    Array(2).fill(['force-finalizer', []]),
  );
  expect(asked.find(({ targets }) => targets[0].kind === 'Ingress').reason).toMatch(
    /2 forwarding rules.* removed in its place\. A fresh listing shows that the cloud is clean/,
  );
  const { deleted, notChecked } = await world.requester.receipt(run.id);
  expect(names(deleted.filter(({ system }) => system !== 'kubernetes'))).toEqual(
    names(ours.things),
  );
  expect(notChecked).toEqual([]);
});

test('a cluster that was replaced under its name after planning is never deleted', async () => {
  const plan = await world.plan('pr-1', whole);
  gke = gcp.cluster('pr-1', onControlPlane);
  const writes = gcp.writes();

  const run = await world.run('pr-1', { ...whole, planId: plan.id });

  expect(run).toMatchObject({ state: 'refused', message: expect.stringContaining('replaced') });
  expect(gcp.writes()).toEqual(writes);
});

test('a cluster that does not answer is not taken for gone, and one that is gone is cleaned up from the record', async () => {
  await world.cluster.stopApiServer();
  const id = await world.begin('shop2', { cluster });
  await world.until(id, ({ message }) => /provider says that the cluster exists/.test(message));
  expect(await existing(neighbour.things)).not.toContain(false);
  await world.requester.cancel(id);
  await world.ended(id);
  gcp.remove(gke.path);

  const { run, asked } = await approveAll(await world.begin('shop2', { cluster }));

  expectCompleted(run);
  expect(asked.map(({ targets }) => names(targets))).toEqual([names([neighbour.disk])]);
  expect(await existing(neighbour.things)).not.toContain(true);
  await expectWhole(gke.shared);
  const { items } = await world.requester.orphans({ account: 'g' });
  expect(names(items)).toEqual(names(gke.shared.things));
});

test('the whole cluster goes though the server dies, and then what its controllers shared', async () => {
  await world.cluster.startApiServer();
  gke = gcp.cluster('pr-1', onControlPlane);
  const other = gcp.cluster('pr-12');
  const release = gcp.operations.hold(gke.path);
  const deletes = () => gcp.writes().filter(({ path }) => path.endsWith(gke.path));

  const id = await world.begin('pr-1', whole);
  const approving = approveAll(id).catch(() => {});
  await world.until(id, () => deletes().length > 0);
  await world.server.kill();
  await world.server.restart();
  release();

  expectCompleted(await world.ended(id));
  await approving;
  expect([deletes().length, gcp.exists(gke.path), gcp.exists(other.path)]).toEqual([
    1,
    false,
    true,
  ]);
  await expectRemoved(gke.shared);
  await expectWhole(other.shared);
  expect((await world.requester.receipt(id)).cluster.gone).toBe('confirmed');
});
