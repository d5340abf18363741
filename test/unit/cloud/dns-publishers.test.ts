import { toExposure } from '../../../model/kubernetes/exposures.ts';
import { toObject } from '../../../model/kubernetes/object.ts';
import { decisions } from '../../support/aws-inventory.ts';
import { decideRecords, labels, published, record } from '../../support/dns-records.ts';
import { scopeOf } from '../../support/exposures.ts';

const HOST = 'app.ex.com';
const ANNOTATION = 'external-dns.alpha.kubernetes.io';

/** The object `web` of that type. Those of `pr-1` go. */
function web(type, namespace, body = {}, annotations = {}) {
  const manifest = { metadata: { namespace, name: 'web', annotations }, ...body };
  const object = toObject({ type, kind: type.split('.')[0] }, manifest, true);
  return toExposure(object, namespace === 'pr-1' ? 'goes' : 'stays');
}
const decide = (records, exposures, remembered = []) =>
  decideRecords(records, scopeOf(['pr-1'], { exposures, remembered })).findings;
const decisionOn = (...args) => decisions(decide(...args))[`${HOST} A`];

const match = (rule) => ({ routes: [{ match: rule }] });
const domains = { domains: [HOST] };

test.each([
  ['IngressRoute.traefik.io', 'ingressroute', match(`Host(\`${HOST}\`) && Path(\`/a\`)`)],
  ['IngressRoute.traefik.containo.us', 'ingressroute', match(`Host(\`a.ex.com\`, \`${HOST}\`)`)],
  ['IngressRouteTCP.traefik.io', 'ingressroutetcp', match(`HostSNI(\`${HOST}\`)`)],
  ['TCPIngress.configuration.konghq.com', 'tcpingress', { rules: [{ host: HOST }] }],
  ['RouteGroup.zalando.org', 'routegroup', { hosts: [HOST] }],
  ['Host.getambassador.io', 'host', { hostname: HOST }],
  ['Proxy.gloo.solo.io', 'proxy', { listeners: [{ httpListener: { virtualHosts: [domains] } }] }],
  [
    'Proxy.gloo.solo.io',
    'proxy',
    { listeners: [{ aggregateListener: { httpResources: { virtualHosts: { a: domains } } } }] },
  ],
  ['VirtualServer.cis.f5.com', 'f5-virtualserver', { host: 'a.ex.com', hostAliases: [HOST] }],
  ['TransportServer.cis.f5.com', 'f5-transportserver', { host: HOST }],
  ['Gateway.networking.istio.io', 'gateway', { servers: [{ hosts: [`pr-2/${HOST}`] }] }],
  ['VirtualService.networking.istio.io', 'virtualservice', { hosts: [HOST] }],
  ['HTTPProxy.projectcontour.io', 'HTTPProxy', { virtualhost: { fqdn: HOST } }],
  ['Route.route.openshift.io', 'route', { host: HOST }],
  ['ListenerSet.gateway.networking.k8s.io', 'httproute', { listeners: [{ hostname: HOST }] }],
  ['Site.example.com', 'site', { any: { url: `https://${HOST}/path` } }],
])("a neighbour's %s keeps a name that it also publishes", (type, label, spec) => {
  const records = published(HOST, `${label}/pr-1/web`);
  const ours = web(type, 'pr-1', { spec });
  expect(decisionOn(records, [ours, web(type, 'pr-2')])).toBe('delete');
  expect(decisionOn(records, [ours, web(type, 'pr-2', { spec })])).toBe('keep');
});

test.each([`${ANNOTATION}/hostname`, 'dns.acme.io/hostname', 'dns.alpha.kubernetes.io/external'])(
  "%s on a neighbour's pod keeps the name",
  (key) => {
    const pod = web('Pod', 'pr-2', {}, { [key]: `other.ex.com, ${HOST}.` });
    expect(decisionOn(published(HOST), [pod])).toBe('keep');
  },
);

test("a neighbour's headless Service keeps the names of its pods", () => {
  const service = (clusterIP) =>
    web('Service', 'pr-2', { spec: { clusterIPs: [clusterIP] } }, { 'a/hostname': 'ex.com' });
  expect(decisionOn(published(HOST), [service('None')])).toBe('keep');
  expect(decisionOn(published(HOST), [service('10.0.0.1')])).toBe('delete');
});

test('a body of the wrong shape gives no host names', () => {
  const spec = { routes: [null, 7, { match: {} }, [[]]], hosts: { a: 1 } };
  expect(web('IngressRoute.traefik.io', 'pr-2', { spec }).hostnames).toEqual([]);
});

describe('two clusters with one owner id', () => {
  const weighted = (setIdentifier, target, resource) => [
    record(HOST, 'A', target, { setIdentifier }),
    record(`a-${HOST}`, 'TXT', labels(resource), { setIdentifier }),
  ];
  const ingress = (namespace, setIdentifier, hostname) =>
    web(
      'Ingress.networking.k8s.io',
      namespace,
      { spec: { rules: [{ host: HOST }] }, status: { loadBalancer: { ingress: [{ hostname }] } } },
      setIdentifier ? { [`${ANNOTATION}/set-identifier`]: setIdentifier } : {},
    );

  test.each([
    ['blue', 'blue.elb', 'blue', 'blue.elb', 'delete'],
    ['blue', 'blue.elb', 'blue', undefined, 'delete'],
    ['blue', 'blue.elb', undefined, 'blue.elb', 'delete'],
    ['green', 'green.elb', 'blue', 'blue.elb', 'keep'],
    ['green', 'green.elb', undefined, undefined, 'keep'],
    ['green', 'blue.elb', 'blue', 'blue.elb', 'delete?'],
    ['blue', 'green.elb', 'blue', 'blue.elb', 'delete?'],
    [undefined, 'green.elb', undefined, 'blue.elb', 'delete?'],
  ])(
    'the set %s to %s, for an Ingress with %s at %s, is decided alike before and after that goes',
    (set, target, wantedSet, address, expected) => {
      const records = weighted(set, target);
      const before = decide(records, [ingress('pr-1', wantedSet, address)]);
      expect(Object.values(decisions(before))).toEqual([expected, expected.replace('?', '')]);
      expect(decisions(decide(records, [], before))).toEqual(decisions(before));
    },
  );

  test('a doubted record is still asked about once its Ingress has lost its address', () => {
    const records = weighted(undefined, 'green.elb');
    const before = decide(records, [ingress('pr-1', undefined, 'blue.elb')]);
    expect(decisionOn(records, [ingress('pr-1')], before)).toBe('delete?');
    expect(decisionOn(records, [ingress('pr-1', undefined, 'green.elb')], before)).toBe('delete');
  });

  test.each([
    ['keeps its uid', () => ({})],
    ['gets a new uid with each edit', (uid, target) => ({ uid: `${uid}#${target}`, cloudId: uid })],
  ])('a record that %s is asked about once it is repointed elsewhere', (_, idsOf) => {
    const pointingAt = (target) =>
      weighted(undefined, target).map((it) => ({
        ...it,
        resource: { ...it.resource, ...idsOf(it.resource.uid, target) },
      }));
    const before = decide(pointingAt('blue.elb'), [ingress('pr-1', undefined, 'blue.elb')]);
    const repointed = decide(pointingAt('green.elb'), [], before);
    expect(decide(pointingAt('blue.elb'), [], before)[0].needs).toBeUndefined();
    expect(repointed[0].needs?.cause).toBe('shared-owner-id');
    expect(decide(pointingAt('green.elb'), [], repointed)[0].needs?.cause).toBe('shared-owner-id');
  });

  test('a weighted record whose object was never seen goes unasked only if it points here', () => {
    const records = weighted('green', 'green.elb');
    const status = { loadBalancer: { ingress: [{ hostname: 'green.elb' }] } };
    const decisionWith = (...exposures) => decisions(decide(records, exposures))[`${HOST} A green`];
    expect(decisionWith()).toBe('delete?');
    expect(decisionWith(web('Service', 'nginx', { status }))).toBe('delete');
  });

  test("a neighbour's own weighted record does not keep the environment's", () => {
    const records = [...weighted('a', 'a.elb'), ...weighted('b', 'b.elb', 'ingress/pr-2/web')];
    const found = decide(records, [ingress('pr-1', 'a', 'a.elb'), ingress('pr-2', 'b', 'b.elb')]);
    expect(decisions(found)).toEqual({ [`${HOST} A a`]: 'delete', [`a-${HOST} TXT a`]: 'delete' });
  });
});
