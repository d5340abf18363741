import { createClouds } from '../../../activities/providers/clouds.ts';
import { isTokenFor } from '../../../infra/lab/aws/authenticator.ts';
import { seeded, startAws, type LabAws, type LabSite } from '../../../infra/lab/aws/index.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import type { Volume } from '../../../model/cloud/findings.ts';
import { Refused } from '../../../model/errors.ts';
import {
  cloudOf,
  expectPresence,
  findingOn,
  isWork,
  runRounds,
  signal,
} from '../../support/aws-rounds.ts';
import { scopeOf } from '../../support/exposures.ts';

let aws: LabAws;
beforeAll(async () => {
  aws = await startAws();
});
afterAll(() => aws.stop());

const whole = scopeOf('all', { wholeCluster: true });
const managed = (site: LabSite, more = {}, endpoint = aws.endpoint) =>
  cloudOf(aws, site, {
    account: { endpoint },
    cloud: { managed: 'eks', allowDelete: true, vpcId: undefined, ...more },
  });
const eksWrites = (name: string) =>
  aws.writes().filter(({ detail }) => new RegExp(`^/clusters/${name}[/ ]`).test(detail));

async function fill(site: LabSite) {
  const cluster = await site.eks({ nodeGroups: ['small', 'large'], fargateProfiles: ['a', 'b'] });
  const [backend, clusterGroup] = [await site.backendGroup(), await site.clusterSecurityGroup()];
  const web = await site.ingress('shop', 'web', { groups: [backend] });
  const [node, disk] = [await site.karpenterInstance(), await site.volume('shop', 'data', 'pv-1')];
  await aws.clients.ec2.attachVolume({
    VolumeId: disk.id,
    InstanceId: node.id,
    Device: '/dev/sdf',
  });
  const volume: Volume = {
    name: 'pv-1',
    uid: '1',
    decision: 'goes',
    reclaimPolicy: 'Delete',
    driver: 'ebs.csi.aws.com',
    handle: disk.id,
  };
  const things = [
    ...cluster.things,
    ...web.things,
    backend,
    node,
    disk,
    clusterGroup,
    await site.cniInterface(node.id, [clusterGroup]),
  ];
  return seeded(things, { volume });
}

test.each(['strict', 'plain'])(
  'through %s moto a whole cluster goes, and its near namesake stays',
  async (name) => {
    const [site, other] = [await aws.site(name), await aws.site(`${name}-2`)];
    const [ours, theirs] = [await fill(site), await fill(other)];
    const bystanders = seeded(
      [
        await site.instance(),
        await site.disk(),
        await site.networkInterface(),
        await site.nodeSecurityGroup(),
      ],
      {},
    );
    const cloud = await managed(site, {}, name === 'plain' ? aws.motoEndpoint : aws.endpoint);
    const faults = [
      aws.inject({ action: 'DeleteNodegroup', with: 'throttling' }),
      aws.inject({ action: 'DeleteCluster', with: 'lost-reply' }),
      aws.inject({ action: 'TerminateInstances', with: 'server-error' }),
    ];

    await expectPresence(cloud, (await cloud.observe(whole, signal)).findings, 'alive');
    const { work, remembered } = await runRounds(cloud, { ...whole, volumes: [ours.volume] });

    for (const fault of faults) fault.remove();
    expect([work, await ours.existing()]).toEqual([[], []]);
    expect([await theirs.existing(), await bystanders.existing()]).toEqual([
      theirs.all,
      bystanders.all,
    ]);
    expect(aws.writes().filter(({ status }) => status !== 200)).toEqual([]);
    await expectPresence(cloud, remembered, 'absent');
    expect(await cloud.managed?.status(signal)).toMatchObject({
      state: 'gone',
      cloudId: ours.things[0]?.id,
    });
  },
);

test('nothing of a protected cluster is touched until the lift is approved', async () => {
  const site = await aws.site('guarded');
  const cluster = await site.eks({ nodeGroups: ['nodes'], deletionProtection: true });
  const cloud = await managed(site);
  const observed = await cloud.observe(whole, signal);
  for (const found of observed.findings.filter(({ needs }) => !needs))
    await observed.apply(found, signal);
  expect(eksWrites('guarded')).toEqual([]);

  await runRounds(cloud, whole, ['lift-protection']);
  expect(eksWrites('guarded').map(({ action }) => action)).toEqual([
    'UpdateClusterConfig',
    'DeleteNodegroup',
    'DeleteCluster',
  ]);
  expect(await cluster.existing()).toEqual([]);
});

test('a replacement is never deleted, and new tags are not a replacement', async () => {
  const site = await aws.site('reborn');
  const first = await site.eks({ nodeGroups: ['nodes'] });
  const cloud = await managed(site);
  const identity = async () =>
    ({ identity: '', ...(await cloud.managed?.status(signal)) }).identity;
  const [planned, observed] = [await identity(), await cloud.observe(whole, signal)];

  const account = await createClouds({ dev: aws.account }).account('dev');
  const listed = (await account.managedClusters(signal)).find(({ name }) => name === 'reborn');
  await account.tagCluster(listed ?? { name: '', tags: {} }, { team: 'shop' }, signal);
  expect(await cloud.managed?.status(signal)).toMatchObject({
    identity: planned,
    cloudId: first.arn,
    tags: { team: 'shop' },
  });
  const scope = { ...whole, remembered: observed.findings };
  expect((await cloud.observe(scope, signal)).findings).toEqual(observed.findings);

  await aws.clients.eks.deleteNodegroup({ clusterName: 'reborn', nodegroupName: 'nodes' });
  await aws.clients.eks.deleteCluster({ name: 'reborn' });
  const second = await site.eks({ nodeGroups: ['nodes'] });
  expect(await identity()).not.toBe(planned);
  for (const found of observed.findings)
    await expect(observed.apply(found, signal)).rejects.toThrow(Refused);
  expect((await cloud.observe(scope, signal)).findings).toMatchObject([{ decision: 'refuse' }]);
  expect([eksWrites('reborn'), await second.existing()]).toEqual([[], second.all]);
});

test('leftovers wait for the cluster to go, and its VPC is remembered after', async () => {
  const [site, twin] = [await aws.site('twin'), await aws.site('twin', { zone: 'twin.test' })];
  await site.eks();
  const [node, recreated] = [await site.karpenterInstance(), await twin.karpenterInstance()];
  const cloud = await managed(site);
  const observed = await cloud.observe(whole, signal);
  const early = observed.findings.filter((it) => isWork(it) && it.phase === 'leftovers');
  expect(await Promise.all(early.map((it) => observed.apply(it, signal)))).toEqual([
    { waiting: 'The cluster twin still exists.' },
  ]);

  await runRounds(cloud, whole);
  expect([await node.exists(), await recreated.exists()]).toEqual([false, true]);
});

test('a cluster is not deleted without allowDelete, nor called gone on an error or in the wrong place', async () => {
  const site = await aws.site('careful');
  await site.eks();
  await site.ingress('shop', 'web');
  const cloud = await managed(site, { allowDelete: false });
  expect((await cloud.observe(whole, signal)).findings).toContainEqual(
    expect.objectContaining({ decision: 'refuse' }),
  );
  aws.inject({ action: 'DescribeCluster', with: { code: 'AccessDeniedException', status: 403 } });
  await expect(cloud.managed?.status(signal)).rejects.toMatchObject({
    name: 'AccessDeniedException',
  });
  const recreated = await cloudOf(aws, site, {
    cloud: { managed: 'eks' },
    account: { accountId: '999999999999' },
  });
  await expect(recreated.managed?.status(signal)).rejects.toThrow(Refused);
  const lost = await cloudOf(aws, site, {
    cloud: { managed: 'eks' },
    account: { region: 'eu-west-1' },
  });
  await expect(lost.managed?.status(signal)).rejects.toThrow('the region may be wrong');
  const never = await cloudOf(aws, site, { cloud: { managed: 'eks', clusterName: 'never-made' } });
  expect(await never.managed?.status(signal)).toMatchObject({ state: 'gone' });
  const account = await createClouds({ dev: aws.account }).account('dev');
  expect(await account.taggedClusterNames(signal)).toContain('careful');
});

test("the kubeconfig's presigned token opens that cluster and no other", async () => {
  const kubernetes = await startCluster({ tokenWebhook: aws.tokenWebhook('opened') });
  try {
    const site = await aws.site('opened');
    await site.eks({ kubernetes });
    const config = JSON.parse((await (await managed(site)).managed?.kubeconfig(signal)) ?? '');
    const { token } = config.users[0].user;
    expect(config.clusters[0].cluster).toEqual({
      server: kubernetes.server,
      'certificate-authority-data': btoa(kubernetes.ca),
    });
    expect(await kubernetes.as(token).request('GET', '/api/v1/namespaces/default')).toMatchObject({
      kind: 'Namespace',
    });
    expect(isTokenFor('another', token)).toBe(false);
  } finally {
    await kubernetes.stop();
  }
});

test("AWS's own words say why a deletion waits", async () => {
  const site = await aws.site('busy');
  const [cluster] = (await site.eks()).things;
  const { attempt } = await findingOn(await managed(site), whole, cluster);
  aws.inject({ action: 'DeleteCluster', with: { code: 'ResourceInUseException', status: 409 } });

  expect(await attempt()).toEqual({
    waiting: 'AWS DeleteCluster in the account dev failed (ResourceInUseException): Injected',
  });
});

test('capabilities go before their cluster, which names them if they cannot be listed', async () => {
  const [site, other] = [await aws.site('capable'), await aws.site('capable-2')];
  const [ours, theirs] = [new Set(['ack', 'argocd']), new Set(['ack'])];
  const cluster = await site.eks({ capabilities: ours });
  await other.eks({ capabilities: theirs });
  const cloud = await managed(site);

  aws.inject({ action: 'ListCapabilities', with: { code: 'AccessDeniedException', status: 403 } });
  const { attempt } = await findingOn(cloud, whole, cluster.things[0]);
  expect(await attempt()).toEqual({ waiting: expect.stringContaining('capabilities attached') });

  const { waits, remembered } = await runRounds(cloud, whole);
  expect([await cluster.existing(), [...ours], [...theirs]]).toEqual([[], [], ['ack']]);
  expect(waits.join()).not.toContain('capabilities attached');
  await expectPresence(cloud, remembered, 'absent');
});
