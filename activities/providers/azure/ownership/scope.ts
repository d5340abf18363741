import { byProtection, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { recallKinds, coversNamespace } from '../../../../model/cloud/scope.ts';
import type { Resource } from '../../../../model/resource.ts';
import {
  isWithin,
  uidOf,
  type ArmResource,
  type LoadBalancer,
  type Lock,
  type ManagedDisk,
  type PublicIp,
} from './arm.ts';
import type { AksCluster } from './group-contents.ts';

/** Where one cluster's controllers put things, and what is asked of it. */
export interface AzureRuleContext {
  account: string;
  clusterName: string;
  /** The id of the node resource group. An AKS cluster that is gone may have none. */
  group?: string;
  /** AKS gives each cluster a group of its own. Clusters that it does not manage may share one. */
  aks: boolean;
  /** The id of the account's subscription. */
  subscription: string;
  allowDelete: boolean;
  scope: CloudScope;
}

/** What the Azure rules are told about a subscription, as plain data. */
export interface AzureInventory {
  balancers: LoadBalancer[];
  ips: PublicIp[];
  disks: ManagedDisk[];
  /** Read only when the node resource group goes. Its cluster and group are absent once gone. */
  nodeGroup?: { cluster?: AksCluster; group?: ArmResource; listed: ArmResource[]; locks: Lock[] };
}

export function inGroup({ group }: AzureRuleContext, id: string): boolean {
  return group !== undefined && isWithin(id, group);
}

export function coversAll({ scope }: AzureRuleContext): boolean {
  return scope.wholeCluster || scope.namespaces === 'all';
}

export function covers({ scope }: AzureRuleContext, namespace: string): boolean {
  return coversNamespace(scope, namespace);
}

/** Whether the node resource group itself goes, with everything in it. */
export function groupGoes(context: AzureRuleContext): boolean {
  return context.aks && context.scope.wholeCluster;
}

export function resourceOf(context: AzureRuleContext, kind: string, item: ArmResource): Resource {
  const { account } = context;
  return { system: 'azure', kind, name: item.name, uid: uidOf(item), account, cloudId: item.id };
}

export function earlier(context: AzureRuleContext, ...kinds: string[]): CloudFinding[] {
  return recallKinds(context, 'azure', kinds);
}

/** What `unwind-protect` or `unwind-retain` decides for something that would otherwise go. */
export function byProtectionTag(
  { tags }: ArmResource,
  subject = 'It',
): ResourceDecision | undefined {
  return byProtection(tags, (protection) => `${subject} is tagged unwind-${protection}.`);
}
