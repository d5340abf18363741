import { linkTo } from '../../../infra/lab/gcp/store.ts';
import { signal } from '../../support/cloud-driver.ts';
import { expectRemoved, expectWhole, gcpTest, kept, named, teardown } from '../../support/gcp.ts';

const V1 = { finalizers: ['networking.gke.io/ingress-finalizer'] };
const ofKind = ({ things }, kind) => things.find((it) => it.kind === kind);
const refusals = (gcp) => gcp.writes().filter(({ status }) => status >= 400);

gcpTest(
  "every kind of balancer goes in an order that Compute accepts, and nobody else's",
  async (gcp) => {
    const [gke, other] = [gcp.cluster('preview'), gcp.cluster('preview-2')];
    const run = await teardown(gcp, gke);
    const everyKind = (cluster, at) => [
      cluster.ingress(at('Ingress', 'web'), { tls: true }),
      cluster.ingress(at('Ingress', 'old', V1), { v1: true, tls: true }),
      cluster.service(at('Service', 'tcp')),
      cluster.internalService(at('Service', 'db')),
    ];
    const live = (namespace) => (kind, name, more) =>
      run.object(kind, `${namespace}/${name}`, more);
    const ours = everyKind(gke, live('pr-1'));
    const theirs = [
      ...everyKind(gke, live('pr-12')),
      ...everyKind(gke, (_, name) => named(`pr-100/${name}`)),
      ...everyKind(other, (_, name) => named(`pr-1/${name}`)),
    ];

    await run.finish();

    await expectRemoved(...ours);
    await expectWhole(...theirs, gke.shared, other.shared);
    expect([refusals(gcp), run.failures()]).toEqual([[], []]);
  },
);

gcpTest('what is left by objects that went earlier goes too', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke);
  const web = gke.ingress(named('pr-1/web'), { tls: true });
  // The controller got halfway, so no description is left to name the Ingress.
  for (const { kind, id } of web.things) if (/Rule|Proxy|BackendS/.test(kind)) gcp.remove(id);
  const ours = [web, gke.service(named('pr-1/tcp')), gke.internalService(named('pr-1/db'))];
  const neighbour = gke.service(named('pr-12/tcp'));

  await run.finish();

  await expectRemoved(...ours);
  await expectWhole(neighbour, gke.shared);
});

gcpTest(
  "a Service's balancer that nothing ties to this cluster goes only if its UID was recorded",
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const [recorded, unknown] = [named('pr-1/a'), named('pr-1/b')];
    gke.identity.serviceUids.push(recorded.uid);
    const [ours, doubtful] = [recorded, unknown].map((service) => {
      const [rule, pool, firewall] = gke.service(service).things;
      gcp.get(pool.id).healthChecks = [];
      gcp.remove(firewall.id);
      return rule;
    });

    const left = await (await teardown(gcp, gke)).finish();

    expect([await ours.exists(), await doubtful.exists()]).toEqual([false, true]);
    expect(kept(left)).toContainEqual(expect.stringMatching(/pr-1\/b.*may be another cluster's/));
  },
);

gcpTest('a name or a description alone proves nothing', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke);
  const web = gke.ingress(run.object('Ingress', 'pr-1/web'));
  const rule = gcp.get(ofKind(web, 'ForwardingRule').id);
  const lookalike = gcp.insert('global/forwardingRules/mine', { description: rule.description });
  rule.description = 'Made by hand';

  const left = await run.finish();

  await expectWhole(web);
  expect(gcp.exists(lookalike.selfLink)).toBe(true);
  expect(kept(left)).toContainEqual(
    `TargetHttpProxy: ForwardingRule ${rule.name} uses it, and stays.`,
  );
});

gcpTest("a user's address and certificate stay, with their reasons", async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke);
  const address = gcp.insert('global/addresses/shop', { address: '203.0.113.7' });
  const { selfLink: certificate } = gcp.insert('global/sslCertificates/wildcard');
  const options = { tls: true, staticIp: '203.0.113.7', certificate };
  const web = gke.ingress(run.object('Ingress', 'pr-1/web'), options);

  const { findings } = await run.observe();
  await run.finish();

  await expectRemoved(web);
  expect([gcp.exists(address.selfLink), gcp.exists(certificate)]).toEqual([true, true]);
  expect(kept(findings).join('\n')).toMatch(/static address that a user reserved[^]*pre-shared/);
});

gcpTest(
  "a NEG goes with its Service, unless somebody's own backend service uses it",
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const run = await teardown(gcp, gke);
    const service = run.object('Service', 'pr-1/api');
    const [free, used] = ['my-neg', 'my-other-neg'].map((name) => gke.neg(service, name));
    gcp.insert('global/backendServices/terraform', { backends: [{ group: linkTo(used.id) }] });

    const { findings } = await run.observe();
    const left = await run.finish();

    expect(findings[0].owners).toContainEqual({ kind: 'Service', namespace: 'pr-1', name: 'api' });
    expect([await free.exists(), await used.exists()]).toEqual([false, true]);
    expect(kept(left)).toEqual([
      'NetworkEndpointGroup: BackendService terraform uses it, and stays.',
    ]);
  },
);

gcpTest('a backend stays while a retained Ingress shares it', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke);
  const going = gke.ingress(run.object('Ingress', 'pr-1/web'));
  const retained = run.object('Ingress', 'pr-1/kept', { decision: 'stays' });
  const staying = gke.ingress(retained, { service: 'web' });

  await run.finish();

  await expectRemoved(going.frontend);
  await expectWhole(staying);
});

gcpTest('a v1 name that a neighbour would also get stays', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke, { namespaces: ['pr'] });
  run.object('Ingress', 'pr/2-web', { ...V1, decision: 'goes' });
  const neighbour = gke.ingress(run.object('Ingress', 'pr-2/web', V1), { v1: true });

  await run.finish();

  await expectWhole(neighbour);
});

gcpTest(
  "a cluster that was restored with this one's ingress-uid keeps its backends",
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const twin = gcp.cluster('restored', { ingressUid: gke.identity.values.uid });
    const theirs = twin.ingress(named('pr-1/web'), { v1: true });

    const left = await (await teardown(gcp, gke)).finish();

    await expectWhole(theirs);
    expect(kept(left)).toContainEqual(expect.stringContaining('has the same ingress-uid'));
  },
);

gcpTest(
  'with no recorded identity, nothing goes, and what names the environment is reported',
  async (gcp) => {
    const gke = gcp.cluster('preview');
    const run = await teardown(gcp, gke, { identity: undefined });
    const web = gke.ingress(named('pr-1/web'));

    const { findings, notChecked } = await run.observe();

    expect(kept(findings)).toHaveLength(findings.length);
    expect(findings.map(({ resource }) => resource.cloudId)).toContain(web.things[0].id);
    expect(notChecked).toContainEqual(expect.stringContaining('did not record'));
  },
);

gcpTest('orphans are what no live object has, and never what the cluster shares', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke, { namespaces: 'all' });
  run.object('Service', 'shop/web');
  const live = gke.ingress(run.object('Ingress', 'shop/web'), { tls: true });
  const renewed = gke.service(run.object('Service', 'shop/tcp'));
  const orphans = [gke.ingress(named('old/web'), { tls: true }), gke.service(named('shop/tcp'))];
  const elsewhere = gcp.cluster('other').service(named('old/tcp'));

  await run.finish();

  await expectRemoved(...orphans);
  await expectWhole(live, renewed, elsewhere, gke.shared);
});

gcpTest('a part that is pointed somewhere else after the listing is read again', async (gcp) => {
  const gke = gcp.cluster('preview');
  const run = await teardown(gcp, gke);
  const web = gke.ingress(run.object('Ingress', 'pr-1/web'));
  const seen = await run.observe();
  gcp.get(web.things[0].id).target = gcp.insert('global/targetHttpProxies/shop').selfLink;

  expect(await seen.apply(seen.findings[0], signal)).toEqual({
    waiting: expect.stringContaining('changed'),
  });
  await expectWhole(web);
});

gcpTest(
  "a Shared VPC's firewall rules go in the host project, or are said to be unchecked",
  async (gcp) => {
    gcp.tuning.projects.push('host');
    const fields = { networkConfig: { network: 'projects/host/global/networks/shared' } };
    const gke = gcp.cluster('preview', { fields });
    const run = await teardown(gcp, gke);
    const [ours, theirs] = ['pr-1/tcp', 'pr-12/tcp'].map((path) => {
      const { name, id } = ofKind(gke.service(run.object('Service', path)), 'Firewall');
      const { description, targetTags } = gcp.get(id);
      gcp.remove(id);
      return gcp.insert(`projects/host/global/firewalls/${name}`, { description, targetTags });
    });
    gcp.inject({ path: 'projects/host', status: 403, code: 'forbidden' });

    expect((await run.observe()).notChecked).toContainEqual(
      expect.stringMatching(/project host.*forbidden/),
    );
    await run.finish();

    expect([gcp.exists(ours.selfLink), gcp.exists(theirs.selfLink)]).toEqual([false, true]);
  },
);
