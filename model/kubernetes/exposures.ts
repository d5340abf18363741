import type { Exposure } from '../cloud/findings.ts';
import { DNS_SOURCES, dnsSourceFor } from './dns-sources.ts';
import { listAt, textAt, type KubeObject } from './object.ts';

export const BINDING_TYPES = [
  'TargetGroupBinding.elbv2.k8s.aws',
  'TargetGroupBinding.eks.amazonaws.com',
];

export const EXPOSURE_TYPES = [...DNS_SOURCES.flatMap(({ types }) => types), ...BINDING_TYPES];

/** How external-dns would publish an object's host names. */
export interface DnsPublication {
  /** Its kind, as an ownership record spells it. */
  label?: string;
  /** Those of its weighted, failover, latency or geolocation records. */
  setIdentifiers: string[];
  /** What its records point at. Empty when the object does not say. */
  targets: string[];
  /** A headless Service also publishes a name for each pod, and a NodePort one an SRV record. */
  subdomains: boolean;
}

const OWN_HOSTNAME = /^external-dns\.(alpha\.)?kubernetes\.io\/(internal-)?hostname$/;
/** Under any `--annotation-prefix`, and in the three compatibility modes. */
const ANY_HOSTNAME =
  /\/(internal-)?hostname$|^zalando\.org\/dnsname$|^domainName$|^dns\.alpha\.kubernetes\.io\/(ex|in)ternal$/;

export function toExposure(object: KubeObject, decision: Exposure['decision']): Exposure {
  const { kind, namespace = '', name, uid, createdAt, finalizers, annotations } = object;
  const addresses = normalised(
    textsAt(object, [
      'status.loadBalancer.ingress.hostname',
      'status.loadBalancer.ingress.ip',
      'status.addresses.value',
    ]),
  );
  return {
    kind,
    namespace,
    name,
    uid,
    createdAt,
    decision,
    finalizers,
    annotations,
    // A doubtful name may keep a record, but must never tie one to the environment.
    hostnames: normalised(hostnamesOf(object, decision === 'stays')),
    addresses,
    targetGroupArn: textAt(object, 'spec.targetGroupARN'),
    gateways: gatewaysOf(object),
    dns: publicationOf(object, addresses),
  };
}

/** A parent in the status alone may still serve the route. A ListenerSet may be on any Gateway. */
function gatewaysOf(route: KubeObject): Exposure['gateways'] {
  type Parent = { kind?: string; namespace?: string; name?: string };
  const parents = [
    ...listAt<Parent>(route, 'spec.parentRefs'),
    ...listAt<{ parentRef?: Parent }>(route, 'status.parents').map((it) => it.parentRef ?? {}),
  ];
  const gateways = parents.flatMap(({ kind = 'Gateway', namespace = route.namespace, name }) =>
    kind === 'Gateway' && namespace && name ? { namespace, name } : [],
  );
  return gateways.length > 0 && gateways.length === parents.length ? gateways : undefined;
}

function hostnamesOf(object: KubeObject, includeDoubtful: boolean): string[] {
  const names = annotated(object, includeDoubtful ? ANY_HOSTNAME : OWN_HOSTNAME);
  const source = dnsSourceFor(object.type);
  if (source) {
    const rules = textsAt(object, source.rules).flatMap(hostsInTraefikRule);
    return [...names, ...textsAt(object, source.hosts), ...rules];
  }
  // A template can take a name from any field of any other kind.
  const unknown = includeDoubtful && !BINDING_TYPES.includes(object.type);
  const words = unknown ? JSON.stringify(object.body ?? {}).match(/[\w*-]+(\.[\w-]+)+/g) : [];
  return [...names, ...(words ?? [])];
}

function hostsInTraefikRule(rule: string): string[] {
  return [...rule.matchAll(/Host(?:SNI|Header)?\s*\(([^)]*)\)/g)].flatMap(
    ([, list = '']) => list.match(/[^\s,`"]+/g) ?? [],
  );
}

function publicationOf(object: KubeObject, addresses: string[]): DnsPublication {
  const source = dnsSourceFor(object.type);
  const isService = object.type === 'Service';
  const known = [
    ...annotated(object, /\/target$/),
    ...addresses,
    ...textsAt(object, source?.targets),
  ];
  const internal = isService ? textsAt(object, ['spec.clusterIPs', 'spec.externalIPs']) : [];
  return {
    label: source ? source.label : object.kind.toLowerCase(),
    setIdentifiers: [
      ...annotationValues(object, /\/set-identifier$/),
      ...textsAt(object, ['spec.endpoints.setIdentifier']),
    ],
    targets: known.length > 0 ? normalised([...known, ...internal]) : [],
    subdomains:
      isService && (internal.includes('None') || textAt(object, 'spec.type') === 'NodePort'),
  };
}

function annotationValues({ annotations }: KubeObject, keys: RegExp): string[] {
  return Object.entries(annotations).flatMap(([key, value]) => (keys.test(key) ? [value] : []));
}

function annotated(object: KubeObject, keys: RegExp): string[] {
  return annotationValues(object, keys).flatMap((list) => list.split(','));
}

/** Tenants write these bodies, often with no schema, so any shape must be safe to read. */
function textsAt({ body }: KubeObject, paths: string[] = []): string[] {
  return paths.flatMap((path) => {
    let values: unknown[] = [body];
    for (const key of path.split('.')) {
      values = values.flatMap((value) => {
        if (typeof value !== 'object' || value === null) return [];
        return key === '*' ? Object.values(value) : (value as Record<string, unknown>)[key];
      });
    }
    return values.filter((value) => typeof value === 'string');
  });
}

function normalised(names: string[]): string[] {
  const clean = names.map((name) =>
    name
      .trim()
      .toLowerCase()
      .replace(/^.*\/|\.$/g, ''),
  );
  return [...new Set(clean)].filter((name) => name !== '');
}
