// How cloud-provider-azure ties what it makes to a Service.
import { defaultBalancerName } from '../../../../model/cloud/balancer-name.ts';
import type { Exposure } from '../../../../model/cloud/findings.ts';
import type { Named } from '../../../../model/resource.ts';
import { groupIn, same, tag, type PublicIp } from './arm.ts';
import { covers, earlier, type AzureRuleContext } from './scope.ts';

export type ServiceName = Required<Named>;

const ANNOTATION = 'service.beta.kubernetes.io/azure-';
export const IP_GROUP_ANNOTATION = `${ANNOTATION}load-balancer-resource-group`;

/** What starts the names of a Service's frontend, rules and probes, and ends its IP's. */
export function prefixOf(uid: string): string {
  return defaultBalancerName(uid).toLowerCase();
}

export function prefixIn(partName: string): string | undefined {
  return /^(a[0-9a-f]{31})(-|$)/.exec(partName.toLowerCase())?.[1];
}

export function prefixInIpName(name: string): string | undefined {
  return /-(a[0-9a-f]{31})(-ipv6)?$/.exec(name.toLowerCase())?.[1];
}

export function services({ scope }: AzureRuleContext, decision: Exposure['decision']): Exposure[] {
  return scope.exposures.filter((one) => one.kind === 'Service' && one.decision === decision);
}

function serviceName({ namespace, name }: Omit<ServiceName, 'kind'>): ServiceName {
  return { kind: 'Service', namespace, name };
}

/** The Services that go, or that went during this teardown, by prefix. */
export function goingServices(context: AzureRuleContext): Map<string, Named[]> {
  const going = new Map<string, Named[]>();
  for (const { memo, owners } of earlier(context, 'LoadBalancerRules', 'LoadBalancerFrontend')) {
    if (memo?.prefix) going.set(memo.prefix, owners);
  }
  for (const one of services(context, 'goes')) going.set(prefixOf(one.uid), [serviceName(one)]);
  for (const one of services(context, 'stays')) going.delete(prefixOf(one.uid));
  return going;
}

/** A Service that no longer exists goes with its namespace. */
export function serviceGoes(context: AzureRuleContext, { namespace, name }: ServiceName): boolean {
  const live = context.scope.exposures.filter(
    (one) => one.kind === 'Service' && one.namespace === namespace && one.name === name,
  );
  return live.length > 0
    ? live.every(({ decision }) => decision === 'goes')
    : covers(context, namespace);
}

export function clusterTag(ip: PublicIp): string | undefined {
  return tag(ip, 'k8s-azure-cluster-name') ?? tag(ip, 'kubernetes-cluster-name');
}

/** Empty for a user's own IP. The older key is a common word, so it counts only beside its twin. */
export function serviceTag(ip: PublicIp): string {
  const older = tag(ip, 'kubernetes-cluster-name') === undefined ? undefined : tag(ip, 'service');
  return tag(ip, 'k8s-azure-service') ?? older ?? '';
}

/** The Services in an IP's tag; none when any part of it is not `namespace/name`. */
export function taggedServices(ip: PublicIp): ServiceName[] {
  const entries = serviceTag(ip).toLowerCase().split(',');
  const found: ServiceName[] = [];
  for (const entry of entries.map((text) => text.trim()).filter(Boolean)) {
    const [, namespace, name] = /^([a-z0-9-]+)\/([a-z0-9-]+)$/.exec(entry) ?? [];
    if (!namespace || !name) return [];
    found.push(serviceName({ namespace, name }));
  }
  return found;
}

/** With its id, which is what an alias record in Azure DNS points at. */
export function addressesOf({ id, properties }: PublicIp): string[] {
  return [properties.ipAddress, properties.dnsSettings?.fqdn, id].flatMap((address) =>
    address ? [address.toLowerCase()] : [],
  );
}

/** Whether it answers at the address, or has asked for it. */
export function usesAddress({ addresses, annotations }: Exposure, address?: string): boolean {
  const asked = ['ipv4', 'ipv6'].map((it) => annotations[`${ANNOTATION}load-balancer-${it}`]);
  return [...addresses, ...asked].some((one) => same(one, address));
}

export function usesIp(context: AzureRuleContext, exposure: Exposure, ip: PublicIp): boolean {
  const { annotations } = exposure;
  const group = annotations[IP_GROUP_ANNOTATION]?.trim() || groupIn(context.group ?? '');
  const names = ['pip-name', 'pip-name-ipv6'].map((key) => annotations[`${ANNOTATION}${key}`]);
  return (
    addressesOf(ip).some((address) => usesAddress(exposure, address)) ||
    (same(group, groupIn(ip.id)) && names.some((name) => same(name, ip.name)))
  );
}
