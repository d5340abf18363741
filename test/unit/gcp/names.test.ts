// The expected names are the test values of kubernetes/ingress-gce, in pkg/utils/namer.
import * as fc from 'fast-check';
import {
  counterIn,
  ingressV1Names,
  ingressV2Names,
  isNegName,
  l4Names,
  negNames,
} from '../../../activities/providers/gcp/ownership/names.ts';

const SYSTEM_UID = 'kubesystem-uid1';
const digits = (length: number) => '0123456789'.repeat(7).slice(0, length);
const object = (namespace: string, name: string) => ({ namespace, name });

test.each([
  ['namespace', 'name', 'namespace-name-uhmwf5xi', 'fvix6gj3ge1emsdj'],
  [digits(23), digits(24), `${digits(18)}-${digits(18)}-hg17g9tx`, 'ktiggo5yie4uh72b'],
  [digits(50), '0', `${digits(36)}--v8ajgbg3`, 'm6a592dazogk94ra'],
  ['0', digits(50), `0-${digits(35)}-fyhus2f6`, 'a33x986k79kbu0me'],
])('the Ingress %s/%s has its v2 names', (namespace, name, tail, certificate) => {
  expect(ingressV2Names(SYSTEM_UID, object(namespace, name))).toEqual(
    expect.arrayContaining([`k8s2-fr-7kpbhpki-${tail}`, `k8s2-cr-7kpbhpki-${certificate}-*`]),
  );
});

test.each([
  ['namespace', 'name', 'namespace-name--uid1', '9a60a5272f6eee97'],
  [digits(24), digits(24), `${digits(24)}-${digits(24)}--uid0`, 'c7616cb0f76c2df2'],
  [digits(50), '0', `${digits(50)}-0--0`, '92bdb5e4d378b3ce'],
])('the Ingress %s/%s has its v1 names', (namespace, name, tail, certificate) => {
  expect(ingressV1Names('uid1', object(namespace, name))).toEqual(
    expect.arrayContaining([`k8s-tps-${tail}`, `k8s-ssl-${certificate}-*--uid1`]),
  );
});

test.each([
  ['namespace', 'name', '80', 'namespace-name-80-5104b449'],
  ['namespace', 'name', '80', 'e-namespace-name-80-5104b449'],
  [digits(50), '0', '0', `${digits(37)}-0--72142e04`],
  [digits(50), digits(40), '2147483647', `${digits(19)}-${digits(16)}-214-ed1f2a2f`],
])('the Service %s/%s has its NEG name for port %s', (namespace, name, port, tail) => {
  expect(negNames('0123456789abcdef', object(namespace, name), port)).toContain(
    `k8s1-01234567-${tail}`,
  );
});

test.each([
  'k8s2-udp-7kpbhpki-012345678901234567-01234567890123456-hwm400mg',
  'k8s2-udp-7kpbhpki-012345678901234567-01234567890123456-hwm400-a',
  'k8s2-udp-7kpbhpki-012345678901234567-01234567890123456-h-a-ipv6',
  'k8s2-7kpbhpki-01234567890123456789-0123456789012345678-hwm400mg',
  'k8s2-7kpbhpki-01234567890123456-01234567890123456-hwm400mg-deny',
  'k8s2-7kpbhpki-012345678901234-01234567890123-hwm400mg-deny-ipv6',
  'k8s2-7kpbhpki-01234567890123456789-0123456789012345678--fw-ipv6',
])('a LoadBalancer Service with long names has %s', (expected) => {
  const service = object(`${digits(60)}abc`, `${digits(60)}pqr`);
  expect(l4Names(SYSTEM_UID, service, counterIn(expected))).toContain(expected);
});

test("a NEG's name is recognised from its Service alone, and fits no longer namespace", async () => {
  const label = fc.stringMatching(/^[a-z][a-z0-9-]{0,28}[a-z]$/);
  const port = fc.integer({ min: 1, max: 500 });
  const property = fc.property(label, label, port, (namespace, name, number) => {
    const [neg] = negNames('0123456789abcdef', object(namespace, name), `${number}`);
    expect(neg.length).toBeLessThanOrEqual(63);
    expect(isNegName(neg, '0123456789abcdef', object(namespace, name), [])).toBe(true);
    expect(negNames('0123456789abcdef', object(`${namespace}2`, name), `${number}`)).not.toContain(
      neg,
    );
  });
  await fc.assert(property, { seed: 14 });
});
