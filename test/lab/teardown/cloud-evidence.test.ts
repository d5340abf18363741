// What the cloud itself says: whether a thing is gone, who else uses it, or nothing at all.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { startAzure } from '../../../infra/lab/azure/index.ts';
import { boundVolume, claim, defineKind, manifest } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { useWorld } from '../../support/world.ts';

const sockets = new Set();
const silent = createServer((socket) => sockets.add(socket.on('error', () => {})));
const SILENT = {
  'aws-cloud': 'AWS STS',
  'aws-role': 'AWS STS',
  'aws-dns': 'AWS STS',
  'azure-cloud': 'Azure Resource Manager',
  'azure-sign-in': '(Microsoft Entra ID|Azure Resource Manager)',
};
let aws, azure, site;
const world = useWorld(async () => {
  [aws, azure] = await Promise.all([
    startAws(),
    startAzure(),
    once(silent.listen(0, '127.0.0.1'), 'listening'),
  ]);
  site = await aws.site('preview');
  const address = `127.0.0.1:${silent.address().port}`;
  const quiet = { ...aws.account, endpoint: `http://${address}` };
  const accounts = {
    dev: aws.account,
    'aws-cloud': quiet,
    'aws-role': { ...quiet, roleArn: `arn:aws:iam::${quiet.accountId}:role/unwind` },
    'aws-dns': quiet,
    'azure-cloud': { ...azure.account, endpoint: `https://${address}` },
    'azure-sign-in': { ...azure.account, authorityHost: `https://${address}` },
  };
  const settingsOf = (account) => {
    const cloud = { account, clusterName: 'preview' };
    if (account === 'aws-dns') return { dns: { ...site.settings.dns, account } };
    if (account.startsWith('aws')) return { cloud: { ...cloud, managed: 'eks' } };
    return { cloud: { ...cloud, managed: 'aks', resourceGroup: 'clusters' } };
  };
  const config = ({ kubeconfig, context }) => ({
    accounts,
    clusters: Object.fromEntries(
      Object.keys(SILENT).map((name) => [name, { kubeconfig, context, ...settingsOf(name) }]),
    ),
  });
  return { settings: site.settings, env: azure.env, config };
});
afterAll(async () => {
  for (const socket of sockets) socket.destroy();
  await Promise.all([aws.stop(), azure.stop(), once(silent.close(), 'close')]);
});

const tag = ({ id }, Key, Value) =>
  aws.clients.ec2.createTags({ Resources: [id], Tags: [{ Key, Value }] });
const about = (resources, { id }) => resources.filter(({ cloudId }) => cloudId === id);

async function bind(path, disk, metadata?) {
  const data = await world.admin.create(claim(path));
  const volume = await world.admin.create(boundVolume(data, 'Delete', disk.id, metadata));
  await eventually(
    'the claim to bind',
    async () => (await world.admin.get(data)).status.phase === 'Bound',
  );
  return volume;
}

/** A disk with no volume waits for approval while `change` runs, and is then approved. */
async function changedWhileAsked(name, change) {
  await world.environment(name);
  const disk = await site.volume(name, 'data', `pv-${name}`);
  const id = await world.begin(name);
  const [approval] = await world.asked(id);
  await change(disk);
  // The next listing may already have made the question void.
  await world.decide(id, approval).catch(() => {});
  await world.ended(id);
  const receipt = await world.requester.receipt(id);
  expect([await disk.exists(), about(receipt.deleted, disk)]).toEqual([true, []]);
  return { disk, receipt };
}

test.concurrent.each([
  [
    'retagged',
    'was retagged',
    (disk) => tag(disk, 'kubernetes.io/created-for/pvc/namespace', 'other'),
  ],
  ['adopted', 'adopted2/data', (disk) => bind('adopted2/data', disk)],
])(
  'a disk that is %s while it awaits approval is kept, not deleted',
  async (name, reason, change) => {
    const { disk, receipt } = await changedWhileAsked(name, change);
    expect(receipt.state).toBe('completed');
    expect(about(receipt.kept, disk)).toMatchObject([{ reason: expect.stringContaining(reason) }]);
  },
);

test.concurrent(
  'a disk that is protected while it awaits approval is listed with that tag',
  async () => {
    const { disk, receipt } = await changedWhileAsked('late', (it) =>
      tag(it, 'unwind/protect', 'true'),
    );
    expect(about([...receipt.leftBehind, ...receipt.kept], disk)).toMatchObject([
      { reason: expect.stringContaining('unwind/protect') },
    ]);
  },
);

test.concurrent(
  'a retained disk refuses the teardown though a second volume names it',
  async () => {
    await world.environment('clone');
    const disk = await site.disk({ 'unwind/retain': 'true' });
    const annotations = { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' };
    for (const home of ['clone', 'clone2']) await bind(`${home}/data`, disk, { annotations });

    await world.expectRefused(await world.run('clone'), /unwind\/retain/);
  },
);

test.concurrent(
  'a shared disk that its driver deletes all the same is not listed as kept',
  async () => {
    await world.environment('driver');
    const [disk, asked] = [await site.disk(), await site.volume('driver', 'old', 'pv-old')];
    for (const home of ['driver', 'driver2']) await bind(`${home}/data`, disk);
    const id = await world.begin('driver');
    const approvals = await world.asked(id);

    expect(await disk.exists()).toBe(true);
    await aws.clients.ec2.deleteVolume({ VolumeId: disk.id });
    for (const approval of approvals) await world.decide(id, approval).catch(() => {});

    await world.expectGone(await world.ended(id));
    const { kept, deleted } = await world.requester.receipt(id);
    expect(about(kept, disk)).toEqual([]);
    expect([...about(deleted, disk), ...about(deleted, asked)]).toMatchObject([
      { by: 'controller' },
      { by: 'unwind' },
    ]);
  },
);

test.concurrent(
  "a pending claim's disk goes on the proof of its UID, unless its class retains",
  async () => {
    await world.environment('pending');
    const disks = [];
    for (const [home, reclaimPolicy] of [
      ['pending', 'Delete'],
      ['pending', 'Retain'],
      ['pending2', 'Delete'],
    ]) {
      const name = `${home}-${reclaimPolicy.toLowerCase()}`;
      await world.admin.create(
        manifest('storage.k8s.io/v1', 'StorageClass', name, {
          provisioner: 'ebs.csi.aws.com',
          reclaimPolicy,
        }),
      );
      const { metadata } = await world.admin.create(
        claim(`${home}/${name}`, {}, { storageClassName: name }),
      );
      disks.push(await site.disk({ CSIVolumeName: `pvc-${metadata.uid}` }));
    }

    const run = await world.run('pending');

    await world.expectGone(run);
    expect(await Promise.all(disks.map((disk) => disk.exists()))).toEqual([false, true, true]);
    expect(about((await world.requester.receipt(run.id)).kept, disks[1])).toMatchObject([
      { reason: expect.stringContaining('Retain') },
    ]);
  },
);

test.concurrent(
  "a Gateway's balancer that serves a neighbour's route goes only with approval",
  async () => {
    await world.environment('edge');
    const route = await defineKind(world.admin, 'HTTPRoute', 'gateway.networking.k8s.io', {
      metadata: { annotations: { 'api-approved.kubernetes.io': 'unapproved' } },
    });
    await world.admin.create(route('edge2/web'));
    const cloud = await site.gateway('edge/public', 'edge2/web');

    const id = await world.begin('edge');
    const approvals = await world.asked(id);

    expect(approvals).toMatchObject([
      { kind: 'delete-shared', reason: expect.stringContaining('HTTPRoute edge2/web') },
    ]);
    expect([await cloud.existing(), world.writes('edge')]).toEqual([cloud.all, []]);
    await world.decide(id, approvals[0]);
    await world.expectGone(await world.ended(id));
    expect(await cloud.existing()).toEqual([]);
  },
);

test.concurrent(
  'an account that never answers is named, and holds up only its own runs',
  async () => {
    await world.environment('unharmed');
    const named = Object.entries(SILENT).map(async ([name, service]) => {
      await world.environment(name);
      const id = await world.begin(name, { cluster: name });
      const { message } = await world.until(id, (run) => run.message.includes('timed out'));
      expect(message).toMatch(new RegExp(`${service} for the account ${name} timed out`));
      expect(world.writes(name)).toEqual([]);
    });

    await Promise.all([...named, world.run('unharmed').then((run) => world.expectGone(run))]);
  },
  90_000,
);
