import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { seeded, startAws, type LabAws, type Thing } from '../../../infra/lab/aws/index.ts';
import { Refused } from '../../../model/errors.ts';
import {
  cloudOf,
  expectPresence,
  runRounds,
  served,
  signal,
  findingOn,
} from '../../support/aws-rounds.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

let aws: LabAws;
beforeAll(async () => {
  aws = await startAws();
});
afterAll(() => aws.stop());

const writesOn = (...things: Thing[]) =>
  aws
    .writes()
    .filter(({ detail }) => things.some(({ id }) => detail.includes(id)))
    .map(({ action, status }) => `${action} ${status}`);

test.each(['the strict proxy', 'plain moto'])(
  "through %s, every kind of pr-1's balancers goes, and all of pr-12's stay",
  async (route) => {
    const site = await aws.site(route.replaceAll(' ', '-'));
    const [nodes, backend] = [await site.nodeSecurityGroup(), await site.backendGroup()];
    const supplied = await site.network.securityGroup('office');
    const fill = async (namespace: string, port: number) => {
      const provider = (type: 'classic' | 'nlb', nodePort: number) =>
        site.providerService(namespace, type, { uid: randomUUID(), type, nodes, nodePort });
      const made = [
        await site.ingress(namespace, 'web', { groups: [backend, supplied] }),
        await site.service(namespace, 'api'),
        await provider('classic', port),
        await provider('nlb', port + 1),
      ];
      return seeded(
        made.flatMap(({ things }) => things),
        {},
      );
    };
    const [ours, theirs] = [await fill('pr-1', 30_000), await fill('pr-12', 31_000)];
    const { network, zone } = site;
    const bystanders = seeded(
      [
        nodes,
        backend,
        supplied,
        await network.balancer(`k8s-pr1-web-${route.length}`),
        await network.classicBalancer(`pr-1-${route.length}`),
        await network.targetGroup(`k8s-pr1-web-${route.length}`),
        await zone.record(`pr-1.${zone.name}`, 'A', '192.0.2.1'),
      ],
      {},
    );
    const endpoint = route === 'plain moto' ? aws.motoEndpoint : aws.endpoint;
    const cloud = await cloudOf(aws, site, { account: { endpoint } });

    const { work, waits, remembered } = await runRounds(cloud, scopeOf(['pr-1']));

    expect([work, waits, await ours.existing()]).toEqual([[], [], []]);
    expect(await theirs.existing()).toEqual(theirs.all);
    expect(await bystanders.existing()).toEqual(bystanders.all);
    const ids = (decision: string) =>
      remembered.filter((it) => it.decision === decision).map(({ resource }) => resource.cloudId);
    expect(new Set(ids('delete'))).toEqual(new Set(ours.things.map(({ id }) => id)));
    expect(new Set(ids('keep'))).toEqual(new Set([backend.id, supplied.id]));
    expect(aws.writes().filter(({ status }) => status !== 200)).toEqual([]);
  },
);

test('the order holds through throttling, 5xx replies, lost replies and a slow release', async () => {
  const site = await aws.site('faults');
  const [web, neighbour] = [await site.ingress('pr-1', 'web'), await site.ingress('pr-12', 'web')];
  const faults = [
    aws.inject({ action: /^Describe/, with: 'throttling', times: 3 }),
    aws.inject({ action: 'ListResourceRecordSets', with: 'server-error', times: 2 }),
    aws.inject({ action: 'ChangeResourceRecordSets', with: { code: 'PriorRequestNotComplete' } }),
    aws.inject({ action: 'ChangeResourceRecordSets', with: 'lost-reply' }),
    aws.inject({ action: 'DeleteLoadBalancer', with: 'lost-reply' }),
    aws.inject({ action: 'DeleteTargetGroup', with: { code: 'ResourceInUse' } }),
    aws.inject({ action: 'DeleteSecurityGroup', with: { code: 'DependencyViolation' }, times: 2 }),
  ];
  const before = aws.writes().length;

  const { waits } = await runRounds(await cloudOf(aws, site), scopeOf(['pr-1']));

  expect(faults.map((fault) => fault.hits())).toEqual([3, 2, 1, 1, 1, 1, 2]);
  expect(waits).toHaveLength(3);
  expect([
    ...new Set(
      aws
        .writes()
        .slice(before)
        .map(({ action }) => action),
    ),
  ]).toEqual([
    'ChangeResourceRecordSets',
    'DeleteLoadBalancer',
    'DeleteTargetGroup',
    'DeleteSecurityGroup',
  ]);
  expect(await web.existing()).toEqual([]);
  expect(await neighbour.existing()).toEqual(neighbour.all);
});

test("on a group's ALB only our share goes, and the ALB goes with its last member", async () => {
  const site = await aws.site('grouped');
  const group = await site.ingressGroup('previews');
  const [ours, theirs] = [await group.join('pr-1', 'web'), await group.join('pr-12', 'web')];
  const cloud = await cloudOf(aws, site);
  const exposures = [
    served('goes', 'Ingress pr-1/web', ours),
    served('stays', 'Ingress pr-12/web', theirs),
  ];

  await runRounds(cloud, scopeOf(['pr-1'], { exposures }));
  expect(await ours.existing()).toEqual([]);
  expect([await theirs.existing(), await group.existing()]).toEqual([theirs.all, group.all]);

  await runRounds(cloud, scopeOf(['pr-12']));
  expect([await theirs.existing(), await group.existing()]).toEqual([[], []]);
});

test('a protected balancer gets no delete, and keeps its name, until the lift is approved', async () => {
  const site = await aws.site('protected');
  const web = await site.ingress('pr-1', 'web', { deletionProtection: true });
  const cloud = await cloudOf(aws, site);

  const { work } = await runRounds(cloud, scopeOf(['pr-1']));
  expect(work.filter(({ needs }) => needs)).toMatchObject([
    { decision: 'edit', beforeOwners: true, needs: { kind: 'lift-protection' } },
  ]);
  expect(await web.existing()).toEqual(web.all);
  expect(writesOn(web.balancer)).toEqual([]);

  await runRounds(cloud, scopeOf(['pr-1']), ['lift-protection']);
  expect(await web.existing()).toEqual([]);
  expect(writesOn(web.balancer)).toEqual([
    'ModifyLoadBalancerAttributes 200',
    'DeleteLoadBalancer 200',
  ]);
});

test('what changes between the listing and the attempt is not deleted', async () => {
  const site = await aws.site('racing');
  const [locked, tagged] = [
    await site.ingress('pr-1', 'locked'),
    await site.ingress('pr-1', 'tagged'),
  ];
  const group = await site.ingressGroup('late');
  const member = await group.join('pr-1', 'member');
  const classic = await site.providerService('pr-1', 'old', { uid: randomUUID(), type: 'classic' });
  const observed = await (await cloudOf(aws, site)).observe(scopeOf(['pr-1']), signal);

  await locked.balancer.protect();
  const Tags = [{ Key: 'unwind/protect', Value: 'true' }];
  await aws.clients.elbv2.addTags({ ResourceArns: [tagged.balancer.id], Tags });
  await group.join('pr-12', 'web');
  await aws.clients.elb.deleteLoadBalancer({ LoadBalancerName: classic.balancer.name });
  await site.network.classicBalancer(classic.balancer.name, {
    'kubernetes.io/cluster/racing': 'owned',
    'kubernetes.io/service-name': 'pr-1/old',
  });

  const balancers = [locked.balancer, tagged.balancer, group.balancer, classic.balancer];
  const planned = observed.findings.filter(({ addresses }) => addresses);
  expect(planned.map(({ decision }) => decision)).toEqual(balancers.map(() => 'delete'));
  await Promise.all(planned.map((found) => observed.apply(found, signal)));
  expect(writesOn(...balancers, member.rule)).toEqual([]);
});

test('a rule that was rewritten for someone else is not deleted', async () => {
  const site = await aws.site('rewritten');
  const group = await site.ingressGroup('previews');
  const [ours, theirs] = [await group.join('pr-1', 'web'), await group.join('pr-12', 'web')];
  const { attempt } = await findingOn(await cloudOf(aws, site), scopeOf(['pr-1']), ours.rule);
  const Actions = [{ Type: 'forward' as const, TargetGroupArn: theirs.targetGroup.id }];
  await aws.clients.elbv2.modifyRule({ RuleArn: ours.rule.id, Actions });
  expect(await attempt()).toEqual({ waiting: expect.stringContaining('changed') });
  expect(await ours.rule.exists()).toBe(true);
});

test('a security group that is held says by what', async () => {
  const site = await aws.site('held');
  const web = await site.ingress('pr-1', 'web');
  const holder = await site.networkInterface({}, [web.securityGroup], 'GuardDuty endpoint');
  const { attempt } = await findingOn(
    await cloudOf(aws, site),
    scopeOf(['pr-1']),
    web.securityGroup,
  );
  expect(await attempt()).toEqual({
    waiting: `It is still held by network interface ${holder.id} (GuardDuty endpoint).`,
  });
});

test('more than 20 balancers are all read, 8 calls at a time, though one vanishes meanwhile', async () => {
  const site = await aws.site('many');
  const tags = (i: number) => ({
    'elbv2.k8s.aws/cluster': 'many',
    'ingress.k8s.aws/stack': `pr-1/${i}`,
  });
  const made = [];
  for (let i = 0; i < 22; i++) made.push(await site.network.balancer(`many-${i}`, tags(i)));
  const [victim, ...others] = made;
  // Every DescribeTags waits for the one deletion, whichever of them comes first.
  let deletion: Promise<unknown> | undefined;
  const pages = () =>
    aws.calls.filter((it) => it.service === 'elbv2' && it.action === 'DescribeLoadBalancers');
  const before = pages().length;
  const fault = aws.inject({
    action: 'DescribeTags',
    times: Infinity,
    with: () =>
      pages().length >= before + 2 &&
      (deletion ??= aws.clients.elbv2.deleteLoadBalancer({ LoadBalancerArn: victim?.id })),
  });

  const cloud = await cloudOf(aws, site);
  const { findings } = await cloud.observe(scopeOf(['pr-1']), signal);
  fault.remove();

  expect(findings.map(({ resource }) => resource.uid)).toEqual(others.map(({ id }) => id));
  expect(aws.calls).toContainEqual(
    expect.objectContaining({ action: 'DescribeTags', status: 400 }),
  );

  let [active, peak] = [0, 0];
  const gauge = aws.inject({
    times: Infinity,
    async with() {
      peak = Math.max(peak, ++active);
      await sleep(50);
      active--;
    },
  });
  await Promise.all([1, 2].map(() => cloud.observe(scopeOf(['pr-1']), signal)));
  gauge.remove();
  expect(peak).toBeLessThanOrEqual(8);
});

test('a refused listing, a wrong account, a changed region and an abort are never "nothing there"', async () => {
  const site = await aws.site('unknown');
  await site.ingress('pr-1', 'web');
  const scope = scopeOf(['pr-1'], { exposures: [exposure('goes', 'Ingress pr-1/web')] });
  const cloud = await cloudOf(aws, site);
  const { findings: remembered } = await cloud.observe(scope, signal);

  aws.inject({ action: 'DescribeTargetGroups', with: { code: 'AccessDenied', status: 403 } });
  await expect(cloud.observe(scope, signal)).rejects.toThrow(
    'AWS DescribeTargetGroups in the account dev failed (AccessDenied)',
  );
  const recreated = await cloudOf(aws, site, { account: { accountId: '999999999999' } });
  await expect(recreated.observe(scope, signal)).rejects.toThrow(Refused);
  const elsewhere = await cloudOf(aws, site, { account: { region: 'eu-west-1' } });
  await expect(elsewhere.observe({ ...scope, remembered }, signal)).rejects.toThrow(Refused);
  await expect(cloud.observe(scope, AbortSignal.abort())).rejects.toThrow(/abort/i);
});

test('teardowns that list at once share the listings, and each is decided on its own', async () => {
  const site = await aws.site('crowd');
  const { dnsName } = await site.ingress('pr-0', 'web');
  const cloud = await cloudOf(aws, site);
  const earlier = aws.calls.length;

  const observed = await Promise.all(
    Array.from({ length: 30 }, (_, n) => cloud.observe(scopeOf([`pr-${n}`]), signal)),
  );

  const listings = aws.calls
    .slice(earlier)
    .filter(({ action }) => action === 'DescribeTargetGroups');
  expect(listings.length).toBeLessThan(10);
  expect(JSON.stringify(observed[0].findings)).toContain(dnsName.toLowerCase());
  expect(observed.slice(1).flatMap(({ findings }) => findings)).toEqual([]);
});

test("a frontend NLB and a Service's managed security group go, and every type answers by its id", async () => {
  const site = await aws.site('by-id');
  const nodes = await site.nodeSecurityGroup();
  const shared = await site.ingressGroup('shared');
  const fill = async (namespace: string) => {
    const group = await site.ingressGroup(namespace);
    const service = (type, more = {}) =>
      site.providerService(namespace, type, { uid: randomUUID(), type, nodes, ...more });
    const made = [
      group,
      await group.join(namespace, 'web'),
      await group.frontendNlb(),
      await shared.join(namespace, 'api'),
      await service('nlb', { managedSecurityGroup: true }),
      await service('classic'),
    ];
    return seeded(
      made.flatMap(({ things }) => things),
      {},
    );
  };
  const [ours, theirs] = [await fill('pr-1'), await fill('pr-12')];
  const [cloud, scope] = [await cloudOf(aws, site), scopeOf(['pr-1'])];

  await expectPresence(cloud, (await cloud.observe(scope, signal)).findings, 'alive');
  const { remembered, waits } = await runRounds(cloud, scope);

  expect([await ours.existing(), await theirs.existing(), waits]).toEqual([[], theirs.all, []]);
  await expectPresence(cloud, remembered, 'absent');
});
