// What cloud-provider-azure makes for a Service of type LoadBalancer.
import { randomUUID } from 'node:crypto';
import { BALANCER, relinkIps } from './network.ts';
import type { BasicSeeds, Tags } from './seed-resources.ts';
import { groupId, newEtag, type Json, type Store, type Stored } from './store.ts';

export interface ServiceOptions {
  namespace: string;
  name: string;
  uid: string;
  ports?: number[];
  internal?: boolean;
  /** Where an annotation put its IP. */
  ipGroup?: string;
  ipTags?: Tags;
  /** An IP that exists already: a user's own, or another Service's, whose frontend it then shares. */
  ip?: { id: string; address: string };
  sharedProbe?: boolean;
}

const SHARED_PROBE = 'cluster-service-shared-health-probe';

function addPart(balancer: Stored, list: string, name: string, properties: Json): { id: string } {
  const id = `${balancer.id}/${list}/${name}`;
  const parts: Json[] = (balancer.properties[list] ??= []);
  if (!parts.some((one) => one.id === id)) parts.push({ id, name, properties });
  balancer.etag = newEtag();
  return { id };
}

export function seedBalancers(store: Store, seed: BasicSeeds, group: string, outboundIp: string) {
  const idOf = (name: string) => `${groupId(group)}/providers/${BALANCER}/${name}`;
  const balancerNamed = (name: string) => {
    const properties = { resourceGuid: randomUUID(), frontendIPConfigurations: [] };
    if (!store.get(idOf(name)))
      seed.resource(group, BALANCER, name, { sku: { name: 'Standard' }, properties });
    return store.require(idOf(name));
  };

  const shared = balancerNamed('kubernetes');
  const egress = addPart(shared, 'frontendIPConfigurations', 'outbound', {
    publicIPAddress: { id: outboundIp },
  });
  addPart(shared, 'outboundRules', 'aksOutboundRule', { frontendIPConfigurations: [egress] });
  relinkIps(store);
  let privateAddresses = 0;

  function ipFor({ namespace, name, ip, ipGroup = group, ipTags }: ServiceOptions, prefix: string) {
    const service = `${namespace}/${name}`;
    const tags = ip && store.require(ip.id).tags;
    if (tags?.['k8s-azure-service']) tags['k8s-azure-service'] += `,${service}`;
    const made = {
      'k8s-azure-service': service,
      'k8s-azure-cluster-name': 'kubernetes',
      ...ipTags,
    };
    return ip ?? seed.publicIp(ipGroup, `kubernetes-${prefix}`, made);
  }

  /** Returns its IP's id (empty for an internal one), its address, and the prefix of its parts. */
  function service(options: ServiceOptions) {
    const { uid, ports = [80], internal, sharedProbe } = options;
    const prefix = `a${uid.replaceAll('-', '')}`.slice(0, 32);
    const balancer = balancerNamed(internal ? 'kubernetes-internal' : 'kubernetes');
    const ip = internal
      ? { id: '', address: `198.19.0.${++privateAddresses}` }
      : ipFor(options, prefix);
    const where = internal ? { privateIPAddress: ip.address } : { publicIPAddress: { id: ip.id } };
    const held: string | undefined = store.get(ip.id)?.properties.ipConfiguration?.id;
    const frontend = held
      ? { id: held }
      : addPart(balancer, 'frontendIPConfigurations', prefix, where);
    const backendAddressPool = addPart(balancer, 'backendAddressPools', 'kubernetes', {});
    for (const port of ports) {
      const name = `${prefix}-TCP-${port}`;
      const probe = addPart(balancer, 'probes', sharedProbe ? SHARED_PROBE : name, {
        port: 30_000,
      });
      addPart(balancer, 'loadBalancingRules', name, {
        protocol: 'Tcp',
        frontendPort: port,
        frontendIPConfiguration: frontend,
        backendAddressPool,
        probe,
      });
    }
    relinkIps(store);
    return { ...ip, prefix };
  }

  /** The names of a balancer's frontends, rules and probes, for a test to check. */
  function parts(name = 'kubernetes') {
    const { properties } = store.require(idOf(name));
    const names = (list: string): string[] => (properties[list] ?? []).map((one: Json) => one.name);
    return {
      frontends: names('frontendIPConfigurations'),
      rules: names('loadBalancingRules'),
      probes: names('probes'),
    };
  }

  return { balancer: shared.id, service, parts };
}
