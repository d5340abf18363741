// The names that ingress-gce and cloud-provider-gcp compute for what they make.
import { hash } from 'node:crypto';

export interface ObjectName {
  namespace: string;
  name: string;
}

const LONGEST = 63;
const hex = (text: string, length: number) => hash('sha256', text).slice(0, length);

export function contentHash(text: string, length = 8): string {
  const bytes = hash('sha256', text, 'buffer').subarray(0, length);
  return [...bytes].map((byte) => (byte % 36).toString(36)).join('');
}

/** Shortens each field by its share of the excess, and joins them. */
function trimmed(most: number, ...fields: string[]): string {
  const total = fields.join('').length;
  if (total <= most) return fields.join('-');
  const lengths = fields.map(
    ({ length }) => length - Math.floor((length * (total - most)) / total) - 1,
  );
  const spare = most - lengths.reduce((sum, length) => sum + length);
  return fields
    .map((field, at) => field.slice(0, (lengths[at] ?? 0) + (at < spare ? 1 : 0)))
    .join('-');
}

const suffixed = (name: string, suffix: string) => name.slice(0, LONGEST - suffix.length) + suffix;
const truncated = (name: string) => (name.length >= LONGEST ? `${name.slice(0, 62)}0` : name);

/** An Ingress's forwarding rules, address, proxies, URL maps and certificates. */
export function ingressV2Names(kubeSystemUid: string, { namespace, name }: ObjectName): string[] {
  const cluster = contentHash(kubeSystemUid);
  const suffix = contentHash(`${kubeSystemUid};${namespace};${name}`);
  const balancer = `${cluster}-${trimmed(36, namespace, name)}-${suffix}`;
  return [
    ...['fr', 'fs', 'tp', 'ts', 'um', 'rm'].map((kind) => `k8s2-${kind}-${balancer}`),
    `k8s2-cr-${cluster}-${contentHash(balancer, 16)}-*`,
  ];
}

/** These have no hash, so `a-b/c` and `a/b-c` share them, and a long one loses the cluster's id. */
export function ingressV1Names(ingressUid: string, { namespace, name }: ObjectName): string[] {
  const balancer = truncated(`${namespace}-${name}--${ingressUid}`);
  return [
    ...['fw', 'fws', 'tp', 'tps', 'um'].map((kind) => truncated(`k8s-${kind}-${balancer}`)),
    `k8s-ssl-${hex(balancer, 16)}-*--${ingressUid}`,
  ];
}

/** A certificate's name also holds a hash of its Secret, which the names above give as `*`. */
export function withoutSecretHash(name: string): string {
  return name.replace(/^(k8s2-cr-\w{8}-\w{16}|k8s-ssl-\w{16})-[0-9a-f]{16}(?=$|--)/, '$1-*');
}

export const negPrefix = (ingressUid: string) => `k8s1-${ingressUid.slice(0, 8)}-`;

const negHash = (ingressUid: string, { namespace, name }: ObjectName, port: string) =>
  hex(`${ingressUid.slice(0, 8)};${namespace};${name};${port}`, 8);

/** A Service port's NEG, backend service and health check; then those of a regional external Ingress. */
export function negNames(ingressUid: string, service: ObjectName, port: string): string[] {
  const [prefix, suffix] = [negPrefix(ingressUid), negHash(ingressUid, service, port)];
  const fields = [service.namespace, service.name, port];
  return [
    `${prefix}${trimmed(38, ...fields)}-${suffix}`,
    `${prefix}e-${trimmed(36, ...fields)}-${suffix}`,
  ];
}

/** A description may give a port by its name, and a long name loses its digits. Then each is tried. */
export function isNegName(name: string, ingressUid: string, service: ObjectName, hints: string[]) {
  if (!name.startsWith(negPrefix(ingressUid))) return false;
  const fits = (port: string) =>
    name.endsWith(negHash(ingressUid, service, port)) &&
    negNames(ingressUid, service, port).includes(name);
  if ([name.split('-').at(-2) ?? '', ...hints].some(fits)) return true;
  for (let port = 1; name.length === LONGEST && port < 65_536; port++) {
    if (fits(`${port}`)) return true;
  }
  return false;
}

/** What ingress-gce makes for a LoadBalancer Service. `counter` numbers its forwarding rules. */
export function l4Names(kubeSystemUid: string, service: ObjectName, counter = '0'): string[] {
  const { namespace, name } = service;
  const cluster = contentHash(kubeSystemUid);
  const suffix = contentHash(`${cluster};${namespace};${name}`);
  const named = (before: string, after: string) => {
    const readable = trimmed(39 - before.length - after.length, namespace, name);
    return `k8s2-${before}${cluster}-${readable}-${suffix}${after}`;
  };
  const ofRules = ['', '-ipv6', `-${counter}`, `-${counter}-ipv6`];
  return [
    ...['', '-ipv6', '-fw', '-fw-ipv6'].map((end) => suffixed(named('', ''), end)),
    ...['-deny', '-deny-ipv6'].map((end) => named('', end)),
    ...['tcp-', 'udp-', 'l3-'].flatMap((protocol) =>
      ofRules.map((end) => suffixed(named(protocol, ''), end)),
    ),
  ];
}

export const counterIn = (name: string) => /-([0-9a-z]{1,3})(-ipv6)?$/.exec(name)?.[1];

export function defaultBalancerNameIn(name: string): string | undefined {
  return /^(?:k8s-fw-|k8s-)?(a[0-9a-f]{31})(?:-ipv6|-hc|-http-hc|-deny)?$/.exec(name)?.[1];
}

/** Every way to read `a-b-c` as a namespace and a name. Only a hash can confirm one. */
export function readingsOf(text: string): ObjectName[] {
  return [...text.matchAll(/-/g)].map(({ index }) => ({
    namespace: text.slice(0, index),
    name: text.slice(index + 1),
  }));
}
