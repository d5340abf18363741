import type { Exposure } from '../cloud/findings.ts';
import { INGRESS } from './kinds.ts';
import { listAt, textAt, type KubeObject } from './object.ts';

export const BINDING_TYPES = [
  'TargetGroupBinding.elbv2.k8s.aws',
  'TargetGroupBinding.eks.amazonaws.com',
];

export const EXPOSURE_TYPES = [
  INGRESS,
  'Service',
  ...['Gateway', 'HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'].map(
    (kind) => `${kind}.gateway.networking.k8s.io`,
  ),
  'Gateway.networking.istio.io',
  'VirtualService.networking.istio.io',
  'Route.route.openshift.io',
  'HTTPProxy.projectcontour.io',
  'DNSEndpoint.externaldns.k8s.io',
  ...BINDING_TYPES,
];

export function toExposure(object: KubeObject, decision: Exposure['decision']): Exposure {
  const { kind, namespace = '', name, uid, createdAt, finalizers, annotations } = object;
  const addresses = [
    ...listAt<{ hostname?: string; ip?: string }>(object, 'status.loadBalancer.ingress').flatMap(
      ({ hostname, ip }) => [hostname, ip],
    ),
    ...listAt<{ value?: string }>(object, 'status.addresses').map(({ value }) => value),
  ];
  return {
    kind,
    namespace,
    name,
    uid,
    createdAt,
    decision,
    finalizers,
    annotations,
    hostnames: normalised(hostnamesOf(object)),
    addresses: normalised(addresses),
    targetGroupArn: textAt(object, 'spec.targetGroupARN'),
  };
}

function hostnamesOf(object: KubeObject): unknown[] {
  const each = (path: string, key: string) =>
    listAt<Record<string, unknown>>(object, path).flatMap((item) => item[key]);
  const annotated = Object.entries(object.annotations)
    .filter(([key]) => /^external-dns\.(alpha\.)?kubernetes\.io\/(internal-)?hostname$/.test(key))
    .flatMap(([, names]) => names.split(','));
  return [
    ...annotated,
    ...each('spec.rules', 'host'),
    ...each('spec.tls', 'hosts'),
    ...each('spec.listeners', 'hostname'),
    ...each('spec.servers', 'hosts'),
    ...each('spec.endpoints', 'dnsName'),
    ...listAt(object, 'spec.hostnames'),
    ...listAt(object, 'spec.hosts'),
    textAt(object, 'spec.host'),
    textAt(object, 'spec.virtualhost.fqdn'),
  ];
}

function normalised(names: unknown[]): string[] {
  const clean = names
    .filter((name) => typeof name === 'string')
    .map((name) =>
      name
        .trim()
        .toLowerCase()
        .replace(/^.*\/|\.$/g, ''),
    );
  return [...new Set(clean)].filter((name) => name !== '');
}
