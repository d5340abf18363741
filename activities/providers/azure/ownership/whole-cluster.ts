// Deleting an AKS cluster deletes its node resource group, and everything in that.
import { hasProtection } from '../../../../model/protection.ts';
import { count, listOf } from '../../../../model/text.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { same, type ArmResource, type Lock, type PublicIp } from './arm.ts';
import { kindOf, label, unaccountedFor, type AksCluster } from './group-contents.ts';
import { approvalFor } from './group-approval.ts';
import { locksOnDeleting, refusalForLock } from './locks.ts';
import { addressesOf } from './services.ts';
import {
  earlier,
  inGroup,
  refuse,
  resourceOf,
  type AzureRuleContext,
  type ResourceDecision,
} from './scope.ts';

export interface WholeCluster {
  /** Absent once it is gone, as is `group`. */
  cluster?: AksCluster;
  group?: ArmResource;
  contents: ArmResource[];
  ips: PublicIp[];
  locks: Lock[];
  allowDelete: boolean;
}

export function clusterResource(context: AzureRuleContext, cluster: AksCluster) {
  const { id, name, identity } = cluster;
  return resourceOf(context, 'Cluster', { id, name, stamp: identity });
}

/** `parts` are the look's other findings. It returns those that still hold, and its own. */
export function wholeClusterFindings(
  context: AzureRuleContext,
  whole: WholeCluster,
  parts: CloudFinding[],
) {
  const { cluster, group, contents } = whole;
  const inside = ({ resource, memo }: CloudFinding) =>
    inGroup(context, memo?.balancer ?? resource.cloudId ?? '');
  // Once it is under way there is nothing left to ask or refuse, only an outcome to report.
  const deleting =
    same(cluster ? cluster.state : group?.properties?.provisioningState, 'Deleting') ||
    Boolean(earlier(context, cluster ? 'Cluster' : 'ResourceGroup').at(-1)?.memo?.operation);
  const madeByAks =
    cluster?.madeByAks ?? earlier(context, 'Cluster').at(-1)?.memo?.madeByAks?.split('\n') ?? [];
  const flagged = deleting ? [] : unaccountedFor(contents, parts, madeByAks);
  const refusal = deleting ? undefined : refusalOf(whole);
  const addresses = [
    ...new Set([
      ...whole.ips.filter(({ id }) => inGroup(context, id)).flatMap(addressesOf),
      ...parts.filter(inside).flatMap((one) => one.addresses ?? []),
    ]),
  ];
  const approval = !refusal && flagged.length > 0 ? approvalFor(context, flagged) : undefined;
  const takesAlong = {
    ...(refusal ?? { decision: 'delete' as const, reason: reasonFor(whole, flagged) }),
    ...approval,
    owners: [],
    after: [],
    contents: contents.map((item) => resourceOf(context, kindOf(item), item)),
    // A finding has room for one question, and one about a DNS name must not displace this one.
    addresses: approval ? [] : addresses,
  };

  // Nothing inside can be kept, and what is unproven is part of the one question about the group.
  const findings = parts
    .filter(
      (one) => !inside(one) || ((cluster ?? approval) && one.decision === 'delete' && !one.needs),
    )
    .map((one): CloudFinding => {
      const handsOff = (cluster?.lockedDown || deleting) && (inside(one) || one.after.length > 0);
      return !cluster || handsOff ? { ...one, owners: [], phase: 'leftovers' } : one;
    });
  if (cluster) {
    const resource = clusterResource(context, cluster);
    const memo = { ...takesAlong.memo, madeByAks: madeByAks.join('\n') };
    findings.push({
      ...takesAlong,
      resource,
      memo,
      phase: 'cluster',
      createdAt: cluster.createdAt,
    });
  }
  if (!group) return findings;

  const known = earlier(context, 'ResourceGroup').find((one) =>
    same(one.resource.cloudId, group.id),
  );
  const fresh = resourceOf(context, 'ResourceGroup', { ...group, stamp: cluster?.identity });
  const last = { resource: known?.resource ?? fresh, phase: 'leftovers' as const };
  if (!cluster) return [...findings, { ...takesAlong, ...last }];
  const reason = 'AKS deletes its node resource group with the cluster.';
  const after = [{ uid: clusterResource(context, cluster).uid, reason }];
  const afterCluster = { decision: 'delete' as const, reason, owners: [], after };
  return [...findings, { ...last, ...afterCluster, addresses: approval ? addresses : [] }];
}

function refusalOf({ cluster, group, contents, locks, allowDelete }: WholeCluster) {
  if (cluster && !allowDelete) return refuse('The config does not set allowDelete for it.');
  const tops = [cluster, group].filter((one) => one !== undefined);
  let decided: ResourceDecision | undefined;
  for (const protection of ['protect', 'retain'] as const) {
    const tagged = [...tops, ...contents].filter(({ tags }) => hasProtection(protection, tags));
    if (tagged.length === 0) continue;
    const names = listOf(
      tagged.map(({ name }) => name),
      10,
    );
    decided ??= refuse(
      `The tag unwind-${protection} is on ${names}, and nothing in a node resource group outlives its cluster.`,
    );
  }
  return refusalForLock(tops.flatMap(({ id }) => locksOnDeleting(id, locks))) ?? decided;
}

function reasonFor({ cluster, group, contents }: WholeCluster, flagged: ArmResource[]): string {
  const held = count(contents.length, 'resource');
  const opening = cluster
    ? `The whole cluster goes${group ? `, and with it ${held} in ${group.name}` : ''}.`
    : `It is the node resource group of ${group?.managedBy}, which is gone, and holds ${held}.`;
  if (flagged.length === 0) return opening;
  return `${opening} Put there by a user, or meant to stay: ${listOf(flagged.map(label), 10)}.`;
}
