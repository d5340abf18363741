import { startAws } from '../../../infra/lab/aws/index.ts';
import { startCloudflare } from '../../../infra/lab/cloudflare/index.ts';
import { boundVolume, claim, ingress, namespace, service } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { names, useWorld } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
let aws, site, cloudflare;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  cloudflare = await startCloudflare();
  const dns = { account: 'names', ownerId: 'preview', zones: ['example.org'] };
  return {
    settings: site.settings,
    config: ({ kubeconfig, context }) => ({
      accounts: { dev: aws.account, names: cloudflare.account },
      clusters: { 'with-cloudflare': { kubeconfig, context, ...site.settings, dns } },
    }),
  };
});
afterAll(() => Promise.all([aws.stop(), cloudflare.stop()]));

async function exposed(name, { finalizers = [ALB], labels, ...options } = {}) {
  const cloud = await site.ingress(name, 'web', options);
  const object = await world.admin.create(
    ingress(`${name}/web`, cloud.hosts[0], { finalizers, labels }),
  );
  await world.admin.patch(
    object,
    { status: { loadBalancer: { ingress: [{ hostname: cloud.dnsName }] } } },
    'status',
  );
  return { cloud, object };
}

test.concurrent(
  "pr-1's ALB and DNS records go before the approval is asked, and everything of pr-12 stays",
  async () => {
    await world.environment('pr-1');
    const [ours, theirs] = [await exposed('pr-1'), await exposed('pr-12')];

    const id = await world.begin('pr-1');
    const [approval, ...others] = await world.asked(id);

    expect(others).toEqual([]);
    expect(await ours.cloud.existing()).toEqual([]);
    expect(approval).toMatchObject({
      targets: [{ kind: 'Ingress', name: 'web', finalizer: ALB }],
      leaks: [],
      diagnosis: { status: 'missing' },
    });
    expect(approval.reason).toMatch(
      /^aws-load-balancer-controller is not installed\. Its .*load balancer.* were removed in its place/,
    );
    expect(approval.reason).toContain('2 DNS records');
    expect((await world.admin.get(ours.object)).metadata.finalizers).toEqual([ALB]);

    await world.decide(id, approval);
    await world.expectGone(await world.ended(id));
    expect(await theirs.cloud.existing()).toEqual(theirs.cloud.all);
    expect(await world.admin.intact(theirs.object)).toBe(true);
    const { deleted, notChecked } = await world.requester.receipt(id);
    expect(
      deleted
        .filter(({ system }) => system === 'aws')
        .map(({ kind }) => kind)
        .sort(),
    ).toEqual(ours.cloud.things.map(({ kind }) => kind).sort());
    expect(notChecked).toEqual([]);
  },
);

test.concurrent(
  "the plan puts DNS first, then the balancer, then the balancer's groups, and changes nothing",
  async () => {
    await world.environment('order');
    const { cloud } = await exposed('order');

    const { steps } = await world.plan('order');

    const stage = (kind) => steps.find(({ target }) => target.kind === kind).stage;
    const stages = ['Ingress', 'DnsRecord', 'LoadBalancer', 'TargetGroup', 'Namespace'].map(stage);
    expect(stages).toEqual([...new Set(stages)].sort((a, b) => a - b));
    expect(stage('SecurityGroup')).toBeGreaterThan(stage('LoadBalancer'));
    expect(steps.filter(({ reason }) => !reason)).toEqual([]);
    expect(await cloud.existing()).toEqual(cloud.all);
    expect(world.writes('order')).toEqual([]);
  },
);

test.concurrent(
  'DNS is cleaned when no finalizer is in the way, as external-dns has none',
  async () => {
    await world.environment('dns');
    const host = `web.dns.${site.zone.name}`;
    const [records, others] = await Promise.all([
      site.zone.publish(host, 'shared.elb.example.com', 'ingress/dns/web'),
      site.zone.publish(`web.dns2.${site.zone.name}`, 'shared.elb.example.com', 'ingress/dns2/web'),
    ]);
    await world.admin.create(ingress('dns/web', host));

    await world.expectGone(await world.run('dns'));

    for (const record of records) expect(await record.exists()).toBe(false);
    for (const record of others) expect(await record.exists()).toBe(true);
  },
);

test.concurrent(
  'an ALB goes with its records at Cloudflare, and a restore brings back only those that would not dangle',
  async () => {
    await world.environment('cf');
    const zone = cloudflare.zone('example.org', 'preview');
    const published = async (name) => {
      const { cloud } = await exposed(name);
      const host = `web.${name}.example.org`;
      const records = zone.publish(host, cloud.dnsName, `ingress/${name}/web`, { proxied: true });
      return { cloud, records };
    };
    const [ours, theirs] = [await published('cf'), await published('cf2')];
    const docs = zone.publish('docs.cf.example.org', 'cdn.example.net', 'ingress/cf/docs', {
      proxied: true,
    });
    const kinds = async ({ cloud }) => (await cloud.existing()).join(' ');
    expect(await kinds(ours)).toContain('LoadBalancer');

    const id = await world.begin('cf', { cluster: 'with-cloudflare' });
    const [approval] = await world.asked(id);
    expect(zone.records()).toEqual(theirs.records.map(({ stored }) => stored));
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    expect(await kinds(ours)).not.toContain('LoadBalancer');
    expect(await theirs.cloud.existing()).toEqual(theirs.cloud.all);
    const { deleted } = await world.requester.receipt(id);
    expect(names(deleted.filter(({ system }) => system === 'cloudflare'))).toEqual(
      names([...ours.records, ...docs]),
    );

    await world.ended((await world.approver.restore(id)).id);
    expect(zone.records().filter(({ name }) => name.endsWith('.cf.example.org'))).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ name: 'docs.cf.example.org', proxied: true }),
        expect.objectContaining({ name: 'cname-docs.cf.example.org', type: 'TXT' }),
      ]),
    );
    expect(zone.records()).toHaveLength(4);
  },
);

test.concurrent(
  'a record that a live external-dns publishes again goes once its Ingress has',
  async () => {
    await world.environment('repub');
    const { cloud } = await exposed('repub');
    const id = await world.begin('repub');
    const [approval] = await world.asked(id);

    await site.zone.publish(cloud.hosts[0], cloud.dnsName, 'ingress/repub/web');
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    expect(await cloud.existing()).toEqual([]);
  },
);

test.concurrent(
  "Services' NLB and classic balancers go, each controller with its own approval",
  async () => {
    await world.environment('svc');
    const balanced = (name, finalizer) =>
      world.admin.create(
        service(`svc/${name}`, { finalizers: [finalizer] }, { type: 'LoadBalancer' }),
      );
    const old = await balanced('old', 'service.kubernetes.io/load-balancer-cleanup');
    await balanced('new', 'service.k8s.aws/resources');
    const stacks = [
      await site.service('svc', 'new'),
      await site.providerService('svc', 'old', { uid: old.metadata.uid, type: 'classic' }),
    ];
    const neighbour = await site.service('svc2', 'new');

    const id = await world.begin('svc', { finalizerTimeout: '2s' });
    const approvals = await world.asked(id);

    expect(
      approvals.map(({ diagnosis }) => `${diagnosis.controller} ${diagnosis.status}`).sort(),
    ).toEqual(['aws-load-balancer-controller missing', 'cloud-controller-manager unknown']);
    for (const stack of stacks) expect(await stack.existing()).toEqual([]);
    for (const approval of approvals) await world.decide(id, approval);
    await world.expectGone(await world.ended(id));
    expect(await neighbour.existing()).toEqual(neighbour.all);
  },
);

test.concurrent('deletion protection is asked about before the Ingress is deleted', async () => {
  await world.environment('guarded');
  const { cloud, object } = await exposed('guarded', { deletionProtection: true, finalizers: [] });

  const id = await world.begin('guarded');
  const approvals = await world.asked(id);

  expect(approvals).toMatchObject([{ kind: 'lift-protection' }]);
  expect(await world.admin.intact(object)).toBe(true);
  expect(await cloud.existing()).toEqual(cloud.all);
  await world.decide(id, approvals[0]);
  await world.expectGone(await world.ended(id));
  expect(await cloud.existing()).toEqual([]);
});

test.concurrent(
  'a hand-made record that points at the balancer is asked about, and a denial keeps both',
  async () => {
    await world.environment('vanity');
    const { cloud } = await exposed('vanity', { finalizers: [] });
    const record = await site.zone.alias(`vanity.${site.zone.name}`, cloud.dnsName);

    const id = await world.begin('vanity');
    const [approval] = await world.asked(id);
    expect(approval).toMatchObject({ kind: 'delete-unproven', targets: [{ kind: 'DnsRecord' }] });
    await world.decide(id, approval, 'deny');

    expect((await world.ended(id)).state).toBe('incomplete');
    expect([await record.exists(), await cloud.balancer.exists()]).toEqual([true, true]);
  },
);

test.concurrent("on a shared ALB only this environment's rule and target group go", async () => {
  await world.environment('group');
  const shared = await site.ingressGroup('team');
  const members = [];
  for (const name of ['group', 'group2']) {
    const member = await shared.join(name, 'web');
    const metadata = {
      finalizers: ['group.ingress.k8s.aws/team'],
      annotations: { 'alb.ingress.kubernetes.io/group.name': 'team' },
    };
    await world.admin.create(ingress(`${name}/web`, member.hosts[0], metadata));
    members.push(member);
  }

  const id = await world.begin('group');
  await world.decide(id, (await world.asked(id))[0]);

  await world.expectGone(await world.ended(id));
  expect(await members[0].existing()).toEqual([]);
  expect([await members[1].existing(), await shared.existing()]).toEqual([
    members[1].all,
    shared.all,
  ]);
  expect((await world.requester.receipt(id)).kept).toContainEqual(
    expect.objectContaining({ kind: 'LoadBalancer' }),
  );
});

test.concurrent('a retained Ingress keeps its balancer and its DNS', async () => {
  await world.environment('kept');
  const { cloud, object } = await exposed('kept', { labels: { 'unwind/retain': 'true' } });

  expect((await world.run('kept')).state).toBe('completed');

  expect(await cloud.existing()).toEqual(cloud.all);
  expect(await world.admin.intact(object)).toBe(true);
});

test.concurrent(
  'a disk goes if its reclaim policy was Delete, and stays if it was Retain',
  async () => {
    await world.environment('disks');
    const disks = {};
    for (const policy of ['Delete', 'Retain']) {
      const name = policy.toLowerCase();
      const data = await world.admin.create(claim(`disks/${name}`));
      disks[policy] = await site.volume('disks', name, `pv-disks-${name}`);
      await world.admin.create(boundVolume(data, policy, disks[policy].id));
      await eventually(
        'the claim to bind',
        async () => (await world.admin.get(data)).status.phase === 'Bound',
      );
    }

    const run = await world.run('disks');

    await world.expectGone(run);
    expect([await disks.Delete.exists(), await disks.Retain.exists()]).toEqual([false, true]);
    expect(names((await world.requester.receipt(run.id)).kept)).toContain(
      'PersistentVolume/pv-disks-retain',
    );
  },
);

test.concurrent(
  'what a namespace left in the cloud goes even though the namespace already has',
  async () => {
    const leaked = await site.ingress('stripped', 'web');

    expect((await world.run('stripped')).state).toBe('completed');

    expect(await leaked.existing()).toEqual([]);
    expect(await world.admin.get(namespace('stripped'))).toBeUndefined();
  },
);
