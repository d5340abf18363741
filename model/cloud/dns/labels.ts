// The value of an external-dns ownership record.
import type { Named } from '../../resource.ts';

export interface Labels {
  ownerId: string;
  /** `<kind>/<namespace>/<name>`. Old versions and some sources leave it out. */
  resource?: string;
}

export function parseLabels(text: string): Labels | undefined {
  const labels = new Map(
    text.split(',').map((pair) => {
      const [key = '', ...value] = pair.split('=');
      return [key, value.join('=')];
    }),
  );
  if (labels.get('heritage') !== 'external-dns') return undefined;
  return {
    ownerId: labels.get('external-dns/owner') ?? '',
    resource: labels.get('external-dns/resource'),
  };
}

export function sameLabels(a: Labels, b: Labels): boolean {
  return a.ownerId === b.ownerId && a.resource === b.resource;
}

// `gateway` is missing on purpose: that is Istio's, not the Gateway API's.
const EXPOSURE_KINDS = new Map([
  ['crd', 'DNSEndpoint'],
  ...['Ingress', 'Service', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'].map(
    (kind) => [kind.toLowerCase(), kind] as const,
  ),
]);

export interface Source extends Named {
  /** The kind as the ownership record spells it, in lower case. */
  label: string;
  /** The label can mean only one kind, so an object that is not among the exposures has gone. */
  listed: boolean;
}

/** The object that a record was published for. */
export function sourceOf({ resource }: Labels): Source | undefined {
  const [kind, namespace, name, ...rest] = resource?.split('/') ?? [];
  if (!kind || !namespace || !name || rest.length > 0) return undefined;
  const label = kind.toLowerCase();
  const known = EXPOSURE_KINDS.get(label);
  return { kind: known ?? kind, namespace, name, label, listed: known !== undefined };
}
