// Which persistent disks are the environment's.
import { isToBeDeleted, keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import {
  decideByClaimUid,
  deletedWithVolumes,
  keptForVolume,
  UNKNOWN_RECLAIM_POLICY,
  volumeOwner,
} from '../../../../model/cloud/disks.ts';
import type { CloudFinding, Volume } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  goes,
  keptForUser,
  recall,
  stays,
  stillKeptForUser,
} from '../../../../model/cloud/scope.ts';
import { describe } from '../../../../model/resource.ts';
import { listOf } from '../../../../model/text.ts';
import { byProtectionLabel, pathOf, resourceOf, uidOf, type ComputeResource } from './compute.ts';
import type { GcpRuleContext } from './context.ts';
import { byReplacement } from './decision.ts';
import { fieldsIn } from './parts.ts';

export interface Disk extends ComputeResource {
  /** The machines that it is attached to. */
  users?: string[];
  status?: string;
}

export const DISK_DRIVERS = /^(pd\.csi\.storage\.gke\.io|kubernetes\.io\/gce-pd)$/;

export const machinesOf = ({ users = [] }: Disk) => users.map((it) => it.replace(/.*\//, ''));

/** The CSI driver writes this for a project or zone that an in-tree volume did not name. */
const ANY = 'UNSPECIFIED';

/** An in-tree volume gives only a name, which disks in several zones can have. */
export function isHandleOf(handle: string, { name, selfLink }: Disk): boolean {
  if (!handle.includes('/')) return handle === name;
  const [wanted, actual] = [pathOf(handle).split('/'), pathOf(selfLink).split('/')];
  return actual.every((segment, at) => [segment, ANY].includes(wanted[at] ?? ''));
}

function madeFor({ description }: Disk) {
  const fields = fieldsIn(description);
  const [namespace, claim, volume] = ['pvc/namespace', 'pvc/name', 'pv/name'].map(
    (key) => fields[`kubernetes.io/created-for/${key}`],
  );
  return { namespace, claim, volume };
}

/** GKE labels a disk with the cluster whose node last had it. */
function labelledFor({ labels = {} }: Disk, { clusterName, location }: GcpRuleContext) {
  const { 'goog-k8s-cluster-name': name, 'goog-k8s-cluster-location': place } = labels;
  if (!name) return undefined;
  return name === clusterName && place === location ? 'this' : 'other';
}

export function decideDisks(disks: Disk[], context: GcpRuleContext): CloudFinding[] {
  const { scope } = context;
  const ofDriver = scope.volumes.filter(({ driver }) => DISK_DRIVERS.test(driver));
  const byName = Map.groupBy(ofDriver, ({ handle }) => handle.replace(/.*\//, ''));
  return disks.flatMap((disk): CloudFinding[] => {
    const volumes = (byName.get(disk.name) ?? []).filter(({ handle }) => isHandleOf(handle, disk));
    const decided =
      volumes.length > 0 ? byVolumes(disk, volumes, disks, context) : withNoVolume(disk, context);
    if (!decided) return [];
    const final = isToBeDeleted(decided) ? unlessKept(disk, decided, context) : decided;
    const resource = resourceOf(context, 'Disk', disk);
    return [
      {
        resource,
        after: [],
        createdAt: disk.creationTimestamp,
        ...final,
        owners: final.owners ?? [],
      },
    ];
  });
}

function unlessKept(
  disk: Disk,
  decided: ResourceDecision,
  context: GcpRuleContext,
): ResourceDecision {
  const { scope, gke } = context;
  const machines = machinesOf(disk);
  const before = stillKeptForUser(scope, uidOf(disk));
  const outside = gke ? machines.filter((name) => !/^gk[e3]-/.test(name)) : [];
  const kept =
    (before && keptForUser(before.reason)) ??
    byProtectionLabel(disk) ??
    byReplacement(disk, scope) ??
    (outside[0] ? keep(`It is attached to ${listOf(outside)}, outside the cluster.`) : undefined);
  if (kept) return { ...kept, owners: decided.owners };
  // With no driver to detach it, only the end of its node frees it.
  const late = scope.wholeCluster && machines.length > 0;
  return late ? { ...decided, phase: 'leftovers', owners: [] } : decided;
}

function byVolumes(
  disk: Disk,
  volumes: Volume[],
  all: Disk[],
  context: GcpRuleContext,
): ResourceDecision | undefined {
  const { scope } = context;
  const staying = volumes.find(stays);
  const owners = volumes.filter(goes).map(volumeOwner);
  if (staying) {
    const involved =
      owners.length > 0 ||
      volumes.some(({ claim }) => coversNamespace(scope, claim?.namespace)) ||
      recall(scope, uidOf(disk));
    return involved ? keptForVolume(staying, volumes) : undefined;
  }
  const { namespace, volume } = madeFor(disk);
  const isMeant = ({ name, handle }: Volume) =>
    name === volume || !all.some((other) => other !== disk && isHandleOf(handle, other));
  const isExact = ({ handle }: Volume) => pathOf(handle) === pathOf(disk.selfLink);
  // Once the disk that was meant is gone, its namesake in another zone is the only one left.
  const meantOther = scope.remembered.some(
    ({ resource, decision }) =>
      decision === 'delete' &&
      resource.name === disk.name &&
      resource.cloudId !== pathOf(disk.selfLink),
  );
  const backed = listOf(owners.map(describe));
  if (!volumes.some((it) => isExact(it) || (isMeant(it) && !meantOther)))
    return keep(`${backed} gives no zone, and another disk has the same name.`);

  const isOthers = context.gke && labelledFor(disk, context) === 'other';
  const doubt = isOthers ? 'its labels name another cluster' : undefined;
  return deletedWithVolumes(scope, volumes, { namespace, doubt });
}

function withNoVolume(disk: Disk, context: GcpRuleContext): ResourceDecision | undefined {
  const { scope } = context;
  const earlier = recall(scope, uidOf(disk));
  const byUid = decideByClaimUid(scope, madeFor(disk).volume, earlier);
  if (earlier && !earlier.needs && byUid?.decision !== 'keep') {
    const { decision, reason, owners } = earlier;
    return { decision, reason, owners, phase: decision === 'delete' ? byUid?.phase : undefined };
  }
  const decided = byUid ?? byDescription(disk, context);
  const machines = machinesOf(disk);
  // Once the cluster is gone, any machine that has the disk is another's.
  const mayBeNode = scope.wholeCluster && (!context.gke || context.cluster);
  return isToBeDeleted(decided) && machines.length > 0 && !mayBeNode
    ? keep(`It has no PersistentVolume, but ${listOf(machines)} uses it.`)
    : decided;
}

/** Nothing on a disk records its reclaim policy, so a retained one looks just like a leaked one. */
function byDescription(disk: Disk, context: GcpRuleContext): ResourceDecision | undefined {
  const { scope, clusterName } = context;
  const { namespace, claim, volume } = madeFor(disk);
  if (!volume || !namespace || !coversNamespace(scope, namespace)) return undefined;
  const cluster = labelledFor(disk, context);
  if (cluster === 'other' || (!cluster && coversNamespace(scope, undefined))) return undefined;
  const made = `It was made for the claim ${namespace}/${claim}`;
  if (!cluster)
    return keep(`${made}, but its labels name no cluster, so it may be another cluster's.`);
  if (Date.parse(disk.creationTimestamp ?? '') < Date.parse(context.cluster?.createTime ?? ''))
    return keep(`It is older than the cluster, so it belongs to an earlier ${clusterName}.`);
  return {
    decision: 'delete',
    reason: `${made} in the cluster ${clusterName}, and its PersistentVolume ${volume} no longer exists.`,
    needs: UNKNOWN_RECLAIM_POLICY,
  };
}
