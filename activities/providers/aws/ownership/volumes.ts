import { describe } from '../../../../model/resource.ts';
import type { CloudFinding, Volume } from '../../../../model/cloud/findings.ts';
import { coversNamespace, goes, recall, stays } from '../../../../model/cloud/scope.ts';
import {
  decideByClaimUid,
  keptForVolume,
  UNKNOWN_RECLAIM_POLICY,
  volumeOwner,
} from '../../../../model/cloud/disks.ts';
import { clustersNamed } from './tags.ts';
import type { Context, Disk, Inventory } from './inventory.ts';
import {
  disowned,
  marked,
  finding,
  isToBeDeleted,
  keep,
  unlessSpared,
  type Verdict,
} from './decision.ts';

export const CLAIM_NAMESPACE_TAG = 'kubernetes.io/created-for/pvc/namespace';
export const VOLUME_NAME_TAGS = ['CSIVolumeName', 'kubernetes.io/created-for/pv/name'];

/** The in-tree driver writes a handle as `aws://<zone>/<id>`. */
export function ebsVolumeId({ handle }: Volume): string | undefined {
  return /^(?:aws:\/\/[^/]*\/)?(vol-[0-9a-f]+)$/.exec(handle)?.[1];
}

export function judgeVolumes(inventory: Inventory, at: Context): CloudFinding[] {
  return inventory.volumes.flatMap((disk) => {
    const volumes = at.scope.volumes.filter((volume) => ebsVolumeId(volume) === disk.id);
    const verdict = volumes.length > 0 ? byVolumes(disk, volumes, at) : byTags(disk, at);
    if (!verdict) return [];
    // With no driver to detach it, only the end of its node frees it.
    const late = isToBeDeleted(verdict) && at.scope.wholeCluster && disk.attachedTo.length > 0;
    const timed: Verdict = late ? { ...verdict, phase: 'leftovers', owners: [] } : verdict;
    return [finding('Volume', disk, timed, at)];
  });
}

function byVolumes(disk: Disk, volumes: Volume[], at: Context): Verdict | undefined {
  const { scope } = at;
  const staying = volumes.find(stays);
  const owners = volumes.filter(goes).map(volumeOwner);
  if (staying && owners.length === 0) {
    const involved = coversNamespace(scope, staying.claim?.namespace) || recall(scope, disk.id);
    return involved ? keptForVolume(staying, volumes) : undefined;
  }
  // The driver deletes the disk with any one of its volumes, and reads no tag first.
  const protection = marked(disk.tags);
  if (protection) return { ...protection, owners };
  if (staying) return keptForVolume(staying, volumes);
  const foreign = disowned(disk, at, true);
  if (foreign) return { ...foreign, owners, retained: true };
  const reason = `It backs ${owners.map(describe).join(' and ')}, whose reclaim policy is Delete.`;
  return { decision: 'delete', reason, owners };
}

function byTags(disk: Disk, at: Context): Verdict | undefined {
  const { id, tags, attachedTo } = disk;
  const earlier = recall(at.scope, id);
  const volumeName = VOLUME_NAME_TAGS.map((key) => tags[key]).find(Boolean);
  const byUid = decideByClaimUid(at.scope, volumeName);
  if (earlier && !earlier.needs && byUid?.decision !== 'keep') {
    const { decision, reason, owners } = earlier;
    const phase = decision === 'delete' ? byUid?.phase : undefined;
    return unlessSpared({ decision, reason, owners, phase }, disk, at, true);
  }
  const verdict = byUid ?? byNamespaceTag(disk, volumeName, at);
  if (isToBeDeleted(verdict) && attachedTo.length > 0 && !at.scope.wholeCluster) {
    return keep(`It has no PersistentVolume, but ${attachedTo.join(', ')} uses it.`);
  }
  return verdict && unlessSpared(verdict, disk, at, isToBeDeleted(byUid ?? earlier));
}

/** No tag records the reclaim policy, so a retained disk looks just like a leaked one. */
function byNamespaceTag(
  { tags }: Disk,
  volumeName: string | undefined,
  { scope, clusterName }: Context,
): Verdict | undefined {
  const namespace = tags[CLAIM_NAMESPACE_TAG];
  if (!volumeName || !coversNamespace(scope, namespace)) return undefined;
  const clusters = clustersNamed(tags);
  if (clusters.includes(clusterName)) {
    return {
      decision: 'delete',
      reason: `Its tags name the cluster ${clusterName} and PersistentVolume ${volumeName}, which no longer exists.`,
      needs: UNKNOWN_RECLAIM_POLICY,
    };
  }
  if (clusters.length > 0 || coversNamespace(scope, undefined)) return undefined;
  return keep(
    `Its tags name a claim in the namespace ${namespace} but no cluster, so it may be another cluster's.`,
  );
}
