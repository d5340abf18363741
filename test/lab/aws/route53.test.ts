import { createClouds } from '../../../activities/providers/clouds.ts';
import { seeded, startAws, type LabAws } from '../../../infra/lab/aws/index.ts';
import { labClients } from '../../../infra/lab/aws/clients.ts';
import { createZone } from '../../../infra/lab/aws/zone.ts';
import { ClusterSettings } from '../../../model/config/clusters.ts';
import { STS } from '@aws-sdk/client-sts';
import { cloudOf, runRounds, signal, findingOn } from '../../support/aws-rounds.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

let aws: LabAws;
beforeAll(async () => {
  aws = await startAws();
  Object.assign(process.env, aws.env);
});
afterAll(() => aws.stop());

const pr1 = scopeOf(['pr-1']);

test('wildcards, weighted sets and several spellings go, across pages, each name in one batch', async () => {
  const site = await aws.site('forms');
  const { zone } = site;
  const publish = async (namespace: string) => {
    const [base, resource] = [`${namespace}.${zone.name}`, `ingress/${namespace}/web`];
    const txtNames = ['', 'a-', 'cname-'].map((type) => `${type}web.${base}`);
    const things = [
      ...(await zone.publish(`*.${base}`, 'lb.test', resource)),
      ...(await zone.publish(`web.${base}`, 'lb.test', resource, { txtNames })),
      ...(await zone.publish(`all.${zone.name}`, 'lb.test', resource, {
        setIdentifier: namespace,
      })),
      ...(await zone.publish(`blue.${base}`, 'lb.test', resource, { setIdentifier: 'blue' })),
    ];
    return seeded(things, {});
  };
  const [ours, theirs] = [await publish('pr-1'), await publish('pr-12')];
  for (let i = 0; i < 20; i++) await zone.record(`filler-${i}.${zone.name}`, 'A', '192.0.2.1');

  const { remembered } = await runRounds(await cloudOf(aws, site), {
    ...pr1,
    exposures: [exposure('stays', 'Service nginx/controller', { addresses: ['lb.test'] })],
  });

  const ids = remembered.map(({ resource }) => resource.cloudId);
  expect(new Set(ids)).toEqual(new Set(ours.things.map(({ id }) => id)));
  expect(await ours.existing()).toEqual([]);
  expect(await theirs.existing()).toEqual(theirs.all);
  const batches = aws.writes().filter(({ detail }) => detail.includes(zone.id));
  expect(batches.map(({ status }) => status)).toEqual([200, 200, 200, 200]);
});

test('a record that was repointed since the listing stays, and so does its ownership record', async () => {
  const site = await aws.site('edited');
  const web = await site.ingress('pr-1', 'web');
  const { attempt } = await findingOn(
    await cloudOf(aws, site),
    pr1,
    web.records[0] ?? web.balancer,
  );
  await site.zone.alias(web.hosts[0] ?? '', 'new-home.test');
  expect(await attempt()).toEqual({ waiting: expect.stringContaining('changed') });
  expect(await web.existing()).toEqual(web.all);
});

test('a hand-made alias holds the balancer until it is approved', async () => {
  const site = await aws.site('manual');
  const web = await site.ingress('pr-1', 'web');
  const manual = await site.zone.alias(`www.${site.zone.name}`, `dualstack.${web.dnsName}.`);
  const other = await site.zone.alias(`blog.${site.zone.name}`, `x${web.dnsName}`);
  const cloud = await cloudOf(aws, site);

  await runRounds(cloud, pr1);
  expect([await manual.exists(), await web.balancer.exists()]).toEqual([true, true]);
  await runRounds(cloud, pr1, ['delete-unproven']);
  expect([await manual.exists(), await other.exists(), await web.existing()]).toEqual([
    false,
    true,
    [],
  ]);
});

test('deleted records can be put back, and nothing is overwritten', async () => {
  const site = await aws.site('restored');
  const web = await site.ingress('pr-1', 'web', { hosts: [`*.${site.zone.name}`] });
  const cloud = await cloudOf(aws, site);
  const { dnsRecords } = await cloud.observe(pr1, signal);
  const restore = () =>
    Promise.all(structuredClone(dnsRecords).map(async (it) => cloud.dns?.create(it, signal)));

  await runRounds(cloud, pr1);
  expect([await restore(), await restore()]).toEqual([
    ['created', 'created'],
    ['exists', 'exists'],
  ]);
  expect(await web.existing()).toEqual(seeded(web.records, {}).all);
});

test('a zone in another account is reached through its role, with no cloud settings', async () => {
  const accountId = '210987654321';
  const roleArn = `arn:aws:iam::${accountId}:role/dns`;
  const sts = new STS({ endpoint: aws.motoEndpoint, region: aws.account.region });
  const { Credentials } = await sts.assumeRole({ RoleArn: roleArn, RoleSessionName: 'lab' });
  const zone = await createZone(
    labClients(aws.motoEndpoint, Credentials?.AccessKeyId),
    'far.test',
    'dev',
  );
  const twin = await createZone(aws.clients, 'far.test', 'dev');
  const publish = async (where: typeof zone) =>
    seeded(await where.publish('web.far.test', 'lb.test', 'ingress/pr-1/web'), {});
  const [ours, theirs] = [await publish(zone), await publish(twin)];
  const clouds = createClouds({ far: { ...aws.account, accountId, roleArn } });
  const forZone = (name: string) =>
    clouds.forCluster(
      ClusterSettings.parse({
        inCluster: true,
        dns: { account: 'far', ownerId: 'dev', zones: [name] },
      }),
    );

  await runRounds(await forZone('Far.test.'), pr1);

  expect([await ours.existing(), await theirs.existing()]).toEqual([[], theirs.all]);
  await expect((await forZone('typo.test')).observe(pr1, signal)).rejects.toThrow(
    'no hosted zone typo.test',
  );
});
