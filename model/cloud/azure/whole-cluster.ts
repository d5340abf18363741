// Deleting an AKS cluster deletes its node resource group, and everything in that.
import { isMarked } from '../../marks.ts';
import { count, listOf } from '../../text.ts';
import type { CloudFinding } from '../findings.ts';
import { same, uidOf, type ArmResource, type Lock, type PublicIp } from './arm.ts';
import { unaccountedFor, type AksCluster } from './group-contents.ts';
import { locksOnDeleting, lockVerdict } from './locks.ts';
import { addressesOf } from './services.ts';
import { earlier, inGroup, refuse, resourceOf, type Site, type Verdict } from './site.ts';

export interface WholeCluster {
  /** Absent once it is gone, as is `group`. */
  cluster?: AksCluster;
  group?: ArmResource;
  contents: ArmResource[];
  ips: PublicIp[];
  locks: Lock[];
  allowDelete: boolean;
}

const KINDS: Record<string, string> = {
  'microsoft.network/publicipaddresses': 'PublicIP',
  'microsoft.network/loadbalancers': 'LoadBalancer',
  'microsoft.compute/disks': 'Disk',
};
const kindOf = ({ type = 'Resource' }: ArmResource) => KINDS[type.toLowerCase()] ?? type;
const label = (item: ArmResource) => `${kindOf(item)} ${item.name}`;

export function clusterResource(site: Site, cluster: AksCluster) {
  const { id, name, identity } = cluster;
  return resourceOf(site, 'Cluster', { id, name, stamp: identity });
}

/** `parts` are the look's other findings. It returns those that still hold, and its own. */
export function wholeClusterFindings(site: Site, whole: WholeCluster, parts: CloudFinding[]) {
  const { cluster, group, contents } = whole;
  const inside = ({ resource, memo }: CloudFinding) =>
    inGroup(site, memo?.balancer ?? resource.cloudId ?? '');
  // Once it is under way there is nothing left to ask or refuse, only an outcome to report.
  const deleting =
    same(cluster ? cluster.state : group?.properties?.provisioningState, 'Deleting') ||
    Boolean(earlier(site, cluster ? 'Cluster' : 'ResourceGroup').at(-1)?.memo?.operation);
  const flagged = deleting ? [] : unaccountedFor(contents, parts, cluster);
  const refusal = deleting ? undefined : refusalOf(whole);
  const addresses = [
    ...whole.ips.filter(({ id }) => inGroup(site, id)).flatMap(addressesOf),
    ...parts.filter(inside).flatMap((one) => one.addresses ?? []),
  ];
  const takesAlong = {
    ...(refusal ?? { fate: 'delete' as const, reason: reasonFor(whole, flagged) }),
    ...(!refusal && flagged.length > 0 && approvalFor(site, flagged)),
    owners: [],
    after: [],
    contents: contents.map((item) => resourceOf(site, kindOf(item), item)),
    addresses: [...new Set(addresses)],
  };

  // Nothing inside can be kept, and what is unproven is part of the one question about the group.
  const findings = parts
    .filter((one) => !inside(one) || (cluster && one.fate === 'delete' && !one.needs))
    .map((one): CloudFinding => {
      const handsOff = (cluster?.lockedDown || deleting) && (inside(one) || one.after.length > 0);
      return !cluster || handsOff ? { ...one, owners: [], phase: 'leftovers' } : one;
    });
  if (cluster) {
    const resource = clusterResource(site, cluster);
    findings.push({ ...takesAlong, resource, phase: 'cluster', createdAt: cluster.createdAt });
  }
  if (!group) return findings;

  const known = earlier(site, 'ResourceGroup').find((one) => same(one.resource.cloudId, group.id));
  const fresh = resourceOf(site, 'ResourceGroup', { ...group, stamp: cluster?.identity });
  const last = { resource: known?.resource ?? fresh, phase: 'leftovers' as const };
  if (!cluster) return [...findings, { ...takesAlong, ...last }];
  const reason = 'AKS deletes its node resource group with the cluster.';
  const after = [{ uid: clusterResource(site, cluster).uid, reason }];
  return [...findings, { ...last, fate: 'delete' as const, reason, owners: [], after }];
}

function refusalOf({ cluster, group, contents, locks, allowDelete }: WholeCluster) {
  if (cluster && !allowDelete) return refuse('The config does not set allowDelete for it.');
  const tops = [cluster, group].filter((one) => one !== undefined);
  let verdict: Verdict | undefined;
  for (const mark of ['protect', 'retain'] as const) {
    const marked = [...tops, ...contents].filter(({ tags }) => isMarked(mark, tags));
    if (marked.length === 0) continue;
    const names = listOf(
      marked.map(({ name }) => name),
      10,
    );
    verdict ??= refuse(
      `The tag unwind-${mark} is on ${names}, and nothing in a node resource group outlives its cluster.`,
    );
  }
  return lockVerdict(tops.flatMap(({ id }) => locksOnDeleting(id, locks))) ?? verdict;
}

function reasonFor({ cluster, group, contents }: WholeCluster, flagged: ArmResource[]): string {
  const held = count(contents.length, 'resource');
  const opening = cluster
    ? `The whole cluster goes${group ? `, and with it ${held} in ${group.name}` : ''}.`
    : `It is the node resource group of ${group?.managedBy}, which is gone, and holds ${held}.`;
  if (flagged.length === 0) return opening;
  return `${opening} Put there by a user, or meant to stay: ${listOf(flagged.map(label), 10)}.`;
}

/** A question stands while its list only shrinks. Anything new on it makes a new question. */
function approvalFor(site: Site, flagged: ArmResource[]): Pick<CloudFinding, 'needs' | 'memo'> {
  const uids = flagged.map(uidOf).toSorted();
  const asked = earlier(site, 'Cluster', 'ResourceGroup').findLast(({ needs, memo }) => {
    const before = new Set(memo?.flagged?.split('\n'));
    return needs && uids.every((uid) => before.has(uid));
  });
  if (asked) return { needs: asked.needs, memo: { flagged: asked.memo?.flagged ?? '' } };
  const names = listOf(flagged.map(label), 200);
  return {
    needs: {
      kind: 'delete-unproven',
      cause: `aks-node-group:${site.clusterName}:${checksum(uids.join('\n'))}`,
      reason: `The node resource group takes along what a user put there, or meant to keep: ${names}. Move out whatever must stay.`,
      leaks: [],
    },
    memo: { flagged: uids.join('\n') },
  };
}

/** FNV-1a, 64 bits. */
function checksum(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (let at = 0; at < text.length; at++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(at))) * 0x100000001b3n);
  }
  return hash.toString(16);
}
