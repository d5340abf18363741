// Which of a node resource group's contents AKS made. Whatever is not recognised is a user's.
import type { Tags } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { isWithin, same, type ArmResource } from './arm.ts';

/** What the rules need of an AKS cluster. */
export interface AksCluster {
  id: string;
  name: string;
  /** Differs for a cluster made again under the same name. */
  identity: string;
  state: string;
  stopped: boolean;
  etag?: string;
  tags: Tags;
  createdAt?: string;
  fqdn?: string;
  nodeGroup?: string;
  /** A deny assignment stops everyone but AKS from changing the node resource group. */
  lockedDown: boolean;
  /** The identities and outbound IPs that the cluster's own description says AKS made. */
  madeByAks: string[];
}

const KINDS: Record<string, string> = {
  'microsoft.network/publicipaddresses': 'PublicIP',
  'microsoft.network/loadbalancers': 'LoadBalancer',
  'microsoft.compute/disks': 'Disk',
};

export const kindOf = ({ type = 'Resource' }: ArmResource) => KINDS[type.toLowerCase()] ?? type;
export const label = (item: ArmResource) => `${kindOf(item)} ${item.name}`;

export function hasOwnListing({ type = '' }: ArmResource): boolean {
  return type.toLowerCase() in KINDS;
}

const AKS_NAMES: Record<string, RegExp> = {
  'microsoft.network/loadbalancers': /^kubernetes(-internal)?$/,
  'microsoft.network/networksecuritygroups': /^aks-agentpool-\d+-nsg$/,
  'microsoft.network/routetables': /^aks-agentpool-\d+-routetable$/,
  'microsoft.network/virtualnetworks': /^aks-vnet-\d+$/,
};

/** These two are on the group as well, from where a policy can copy them to anything in it. */
const GROUP_TAGS = /^aks-managed-cluster-(name|rg)$/i;

function isAksOwn(item: ArmResource, madeByAks: string[]): boolean {
  const type = item.type?.toLowerCase() ?? '';
  if (type === 'microsoft.compute/disks') return false;
  return (
    Object.keys(item.tags ?? {}).some(
      (key) => /^aks-managed-/i.test(key) && !GROUP_TAGS.test(key),
    ) ||
    (AKS_NAMES[type]?.test(item.name) ?? false) ||
    madeByAks.some((id) => same(id, item.id))
  );
}

/** What would go with the group although nothing shows that it is meant to. */
export function unaccountedFor(
  contents: ArmResource[],
  findings: CloudFinding[],
  madeByAks: string[],
): ArmResource[] {
  const own = contents.filter((item) => isAksOwn(item, madeByAks));
  return contents.filter((item) => {
    const finding = findings.find(({ resource }) => same(resource.cloudId, item.id));
    if (finding) return finding.decision === 'keep' || finding.needs !== undefined;
    return !own.some(({ id }) => isWithin(item.id, id));
  });
}
