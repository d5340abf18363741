// The kinds that external-dns publishes names for, from its `source` package.

export interface DnsSource {
  types: string[];
  /** The kind as an ownership record's `resource` label spells it, in lower case. */
  label?: string;
  /** Dotted paths to host names. A list on the way stands for each item, and `*` for each value. */
  hosts: string[];
  /** Paths to Traefik rules, such as Host(`a.example.com`) && Path(`/`). */
  rules?: string[];
  /** Paths to what its records point at, besides a load balancer's status. */
  targets?: string[];
}

const GATEWAY_API = 'gateway.networking.k8s.io';

export const DNS_SOURCES: DnsSource[] = [
  {
    types: ['Ingress.networking.k8s.io'],
    label: 'ingress',
    hosts: ['spec.rules.host', 'spec.tls.hosts'],
  },
  { types: ['Service'], label: 'service', hosts: [] },
  // These publish nothing themselves, but a route with no host names takes its listener's.
  {
    types: [
      `Gateway.${GATEWAY_API}`,
      `ListenerSet.${GATEWAY_API}`,
      'XListenerSet.gateway.networking.x-k8s.io',
    ],
    hosts: ['spec.listeners.hostname'],
  },
  ...['HTTPRoute', 'GRPCRoute', 'TLSRoute', 'TCPRoute', 'UDPRoute'].map((kind) => ({
    types: [`${kind}.${GATEWAY_API}`],
    label: kind.toLowerCase(),
    hosts: ['spec.hostnames'],
  })),
  ...['IngressRoute', 'IngressRouteTCP', 'IngressRouteUDP'].map((kind) => ({
    types: [`${kind}.traefik.io`, `${kind}.traefik.containo.us`],
    label: kind.toLowerCase(),
    hosts: [],
    rules: ['spec.routes.match'],
  })),
  { types: ['Gateway.networking.istio.io'], label: 'gateway', hosts: ['spec.servers.hosts'] },
  { types: ['VirtualService.networking.istio.io'], label: 'virtualservice', hosts: ['spec.hosts'] },
  {
    types: ['Route.route.openshift.io'],
    label: 'route',
    hosts: ['spec.host', 'status.ingress.host'],
    targets: ['status.ingress.routerCanonicalHostname'],
  },
  { types: ['HTTPProxy.projectcontour.io'], label: 'httpproxy', hosts: ['spec.virtualhost.fqdn'] },
  {
    types: ['DNSEndpoint.externaldns.k8s.io'],
    label: 'crd',
    hosts: ['spec.endpoints.dnsName'],
    targets: ['spec.endpoints.targets'],
  },
  {
    types: ['TCPIngress.configuration.konghq.com'],
    label: 'tcpingress',
    hosts: ['spec.rules.host'],
  },
  {
    types: ['RouteGroup.zalando.org'],
    label: 'routegroup',
    hosts: ['spec.hosts'],
    targets: ['status.loadBalancer.routeGroup.hostname', 'status.loadBalancer.routeGroup.ip'],
  },
  { types: ['Host.getambassador.io'], label: 'host', hosts: ['spec.hostname'] },
  {
    types: ['Proxy.gloo.solo.io'],
    label: 'proxy',
    hosts: [
      'spec.listeners.httpListener.virtualHosts.domains',
      'spec.listeners.aggregateListener.httpResources.virtualHosts.*.domains',
    ],
  },
  // Gloo writes every team's names into one Proxy, from these.
  { types: ['VirtualService.gateway.solo.io'], hosts: ['spec.virtualHost.domains'] },
  ...['VirtualServer', 'TransportServer'].map((kind) => ({
    types: [`${kind}.cis.f5.com`],
    label: `f5-${kind.toLowerCase()}`,
    hosts: ['spec.host', 'spec.hostAliases'],
    targets: ['spec.virtualServerAddress', 'status.vsAddress'],
  })),
];

const BY_TYPE = new Map(DNS_SOURCES.flatMap((it) => it.types.map((type) => [type, it] as const)));

export function dnsSourceFor(type: string): DnsSource | undefined {
  return BY_TYPE.get(type);
}
