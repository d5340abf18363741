import { signal } from '../../support/cloud-driver.ts';
import { dnsDriver, existing } from '../../support/dns-driver.ts';
import { scopeOf } from '../../support/exposures.ts';
import { cloudsOf, gcpTest, named } from '../../support/gcp.ts';

const publish = (zone, namespace, name = 'web') =>
  zone.publish(`${name}.${namespace}.example.org`, '203.0.113.1', `ingress/${namespace}/${name}`);

gcpTest(
  'many records go in one change, and a restore brings them back as they were',
  async (gcp) => {
    gcp.tuning.pageSize = 7;
    const zone = gcp.zone('example.org', 'dev');
    const theirs = publish(zone, 'pr-12');
    const ours = 'abcdefgh'.split('').flatMap((name) => publish(zone, 'pr-1', name));
    ours[0].stored.ttl = 42;
    const before = structuredClone(zone.records());
    const dns = await dnsDriver(gcp.account, ['Example.org.']);

    const snapshot = await dns.tearDown();

    expect(zone.records()).toEqual(theirs.map(({ stored }) => stored));
    expect(gcp.writes().length).toBeLessThanOrEqual(2);
    for (const record of snapshot) expect(await dns.service.create(record, signal)).toBe('created');
    expect(new Set(zone.records())).toEqual(new Set(before));
  },
);

gcpTest(
  'a record that changed, or lost its ownership record, stays while the others go',
  async (gcp) => {
    const zone = gcp.zone('example.org', 'dev');
    const [changed, disowned, halfGone, plain] = ['a', 'b', 'c', 'd'].map((name) =>
      publish(zone, 'pr-1', name),
    );
    const dns = await dnsDriver(gcp.account, ['example.org']);
    const seen = await dns.observe();
    changed[0].stored.rrdatas = ['203.0.113.2'];
    gcp.remove(disowned[1].id);
    gcp.remove(halfGone[0].id);

    await dns.apply(seen);

    expect(await existing([...changed, disowned[0]])).toEqual([true, true, true]);
    expect(await existing([...halfGone, ...plain])).toEqual([false, false, false, false]);
  },
);

gcpTest("a restore never overwrites, nor writes in a zone's replacement", async (gcp) => {
  const zone = gcp.zone('example.org', 'dev');
  publish(zone, 'pr-1');
  const dns = await dnsDriver(gcp.account, ['example.org']);
  const [record] = await dns.tearDown();

  zone.put('web.pr-1.example.org', 'CNAME', { rrdatas: ['elsewhere.example.net.'] });
  expect(await dns.service.create(record, signal)).toBe('exists');
  gcp.zone('example.org', 'dev');
  await expect(dns.service.create(record, signal)).rejects.toThrow(
    'is not among the Cloud DNS zones',
  );
});

gcpTest(
  "a zone's own name picks one of two zones of a domain, and a missing zone is an error",
  async (gcp) => {
    const [open, closed] = ['public', 'private'].map((name) =>
      publish(gcp.zone('example.org', 'dev', name), 'pr-1'),
    );

    await (await dnsDriver(gcp.account, ['private'])).tearDown();

    expect(await existing([open[0], closed[0]])).toEqual([true, false]);
    await expect((await dnsDriver(gcp.account, ['example.com'])).observe()).rejects.toThrow(
      'has no Cloud DNS zone example.com',
    );
  },
);

gcpTest("a routing policy's targets count as the record's", async (gcp) => {
  const items = [
    { rrdatas: ['203.0.113.1'] },
    { healthCheckedTargets: { internalLoadBalancers: [{ ipAddress: '10.0.0.9' }] } },
  ];
  gcp
    .zone('example.org', 'dev')
    .put('shop.example.org', 'A', { routingPolicy: { wrr: { items } } });
  const records = await (await dnsDriver(gcp.account, ['example.org'])).service.list(signal);
  expect(records.at(-1).values).toEqual(['203.0.113.1', '10.0.0.9']);
});

gcpTest(
  "a record that points at another cluster's balancer is asked about, though the owner id is ours",
  async (gcp) => {
    const [gke, other] = [gcp.cluster('blue'), gcp.cluster('green')];
    const zone = gcp.zone('example.org', 'dev');
    zone.publish('web.example.org', other.ingress(named('pr-1/web')).address, 'ingress/pr-1/web');
    zone.publish('tcp.example.org', other.service(named('pr-1/tcp')).address, 'service/pr-1/tcp');
    zone.publish('old.example.org', '203.0.113.1', 'ingress/pr-1/old');
    const dns = { account: 'g', ownerId: 'dev', zones: ['example.org'] };
    const cloud = await cloudsOf(gcp).forCluster({ cloud: { account: 'g', ...gke.cloud }, dns });

    const { findings } = await cloud.observe(scopeOf(['pr-1'], { identity: gke.identity }), signal);

    const records = findings.filter(({ resource }) => resource.kind === 'DnsRecord');
    expect(records.map(({ needs }) => needs?.kind)).toEqual([
      'delete-unproven',
      'delete-unproven',
      undefined,
    ]);
  },
);
