import { hasProtection } from '../../../../model/protection.ts';
import type { Resource } from '../../../../model/resource.ts';
import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { coversNamespace } from '../../../../model/cloud/scope.ts';
import { isWithin, uidOf, type ArmResource } from './arm.ts';

/** Where one cluster's controllers put things, and what is asked of it. */
export interface Site {
  account: string;
  clusterName: string;
  /** The id of the node resource group. An AKS cluster that is gone may have none. */
  group?: string;
  /** AKS gives each cluster a group of its own. Clusters that it does not manage may share one. */
  aks: boolean;
  scope: CloudScope;
}

export function inGroup({ group }: Site, id: string): boolean {
  return group !== undefined && isWithin(id, group);
}

export function coversAll({ scope }: Site): boolean {
  return scope.wholeCluster || scope.namespaces === 'all';
}

export function covers({ scope }: Site, namespace: string): boolean {
  return coversNamespace(scope, namespace);
}

/** Whether the node resource group itself goes, with everything in it. */
export function groupGoes(site: Site): boolean {
  return site.aks && site.scope.wholeCluster;
}

export function resourceOf(site: Site, kind: string, item: ArmResource): Resource {
  const { account } = site;
  return { system: 'azure', kind, name: item.name, uid: uidOf(item), account, cloudId: item.id };
}

export function earlier({ scope, account }: Site, ...kinds: string[]): CloudFinding[] {
  return scope.remembered.filter(
    ({ resource }) =>
      resource.system === 'azure' && resource.account === account && kinds.includes(resource.kind),
  );
}

export type Verdict = Pick<CloudFinding, 'decision' | 'reason' | 'memo' | 'retained'>;

export const keep = (reason: string): Verdict => ({ decision: 'keep', reason });
export const refuse = (reason: string): Verdict => ({ decision: 'refuse', reason });

/** What `unwind-protect` or `unwind-retain` decides for something that would otherwise go. */
export function markVerdict({ tags }: ArmResource, subject = 'It'): Verdict | undefined {
  if (hasProtection('protect', tags)) return refuse(`${subject} is tagged unwind-protect.`);
  return hasProtection('retain', tags)
    ? { ...keep(`${subject} is tagged unwind-retain.`), retained: true }
    : undefined;
}
