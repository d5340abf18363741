// Resource Manager's JSON, as far as the rules read it. Real replies carry more.
import type { Tags } from '../../../../model/cloud/decision.ts';

export interface Reference {
  id: string;
}

export interface ArmResource {
  id: string;
  name: string;
  type?: string;
  etag?: string;
  tags?: Tags;
  managedBy?: string;
  createdTime?: string;
  /** Not Azure's: an identity that was learnt elsewhere, for a type that carries none. */
  stamp?: string;
  properties?: { provisioningState?: string; resourceGuid?: string; uniqueId?: string };
}

type With<Properties> = ArmResource & { properties: Properties };

export type PublicIp = With<{
  ipAddress?: string;
  dnsSettings?: { fqdn?: string };
  ipConfiguration?: Reference;
  natGateway?: Reference;
}>;

export type ManagedDisk = With<{ diskState?: string; timeCreated?: string }> & {
  managedByExtended?: string[];
};

/** A frontend, rule or probe. */
export interface BalancerPart {
  id: string;
  name: string;
  properties?: {
    publicIPAddress?: Reference;
    privateIPAddress?: string;
    frontendIPConfiguration?: Reference;
    frontendIPConfigurations?: Reference[];
    probe?: Reference;
  };
}

export type LoadBalancer = With<{
  frontendIPConfigurations?: BalancerPart[];
  loadBalancingRules?: BalancerPart[];
  probes?: BalancerPart[];
  outboundRules?: BalancerPart[];
  inboundNatRules?: BalancerPart[];
  inboundNatPools?: BalancerPart[];
}>;

export type Lock = With<{ level: string }>;

/** Azure compares ids, names and tag names without regard to case, and returns them in any. */
export function same(a: string | undefined, b: string | undefined): boolean {
  return a !== undefined && a.toLowerCase() === b?.toLowerCase();
}

/** Whether `id` is `scope` or lies under it. */
export function isWithin(id: string, scope: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${scope}/`.toLowerCase());
}

export function tag(resource: { tags?: Tags }, name: string): string | undefined {
  return Object.entries(resource.tags ?? {}).find(([key]) => same(key, name))?.[1];
}

export function nameIn(id: string): string {
  return id.slice(id.lastIndexOf('/') + 1);
}

export function groupIn(id: string): string | undefined {
  return /^\/subscriptions\/[^/]+\/resourceGroups\/([^/]+)/i.exec(id)?.[1];
}

/** Whether text from a cluster can be one segment of an id, and lead nowhere else. */
export function isArmName(text: string): boolean {
  return /^[\p{L}\p{N}_().-]+$/u.test(text) && !text.endsWith('.');
}

/** The id, with whatever differs for a resource made again under it. */
export function uidOf({ id, properties, createdTime, stamp: given }: ArmResource): string {
  const stamp = given ?? properties?.resourceGuid ?? properties?.uniqueId ?? createdTime;
  return stamp ? `${id.toLowerCase()}#${stamp}` : id.toLowerCase();
}

export function uniqueById<T extends Reference>(items: T[]): T[] {
  return [...new Map(items.map((item) => [item.id.toLowerCase(), item])).values()];
}
