import { describe } from '../../../../model/resource.ts';
import type { CloudFinding, Volume } from '../../../../model/cloud/findings.ts';
import { coversNamespace, goes, recall, stays } from '../../../../model/cloud/scope.ts';
import { unproven } from '../../../../model/cloud/unproven.ts';
import { clustersNamed } from './tags.ts';
import type { Context, Disk, Inventory } from './inventory.ts';
import { finding, isToBeDeleted, keep, unlessSpared, type Verdict } from './decision.ts';

export const CLAIM_NAMESPACE_TAG = 'kubernetes.io/created-for/pvc/namespace';
export const VOLUME_NAME_TAGS = ['CSIVolumeName', 'kubernetes.io/created-for/pv/name'];

/** The in-tree driver writes a handle as `aws://<zone>/<id>`. */
export function ebsVolumeId({ handle }: Volume): string | undefined {
  return /^(?:aws:\/\/[^/]*\/)?(vol-[0-9a-f]+)$/.exec(handle)?.[1];
}

export function judgeVolumes(inventory: Inventory, at: Context): CloudFinding[] {
  return inventory.volumes.flatMap((disk) => {
    const volumes = at.scope.volumes.filter((volume) => ebsVolumeId(volume) === disk.id);
    const standing = volumes.length > 0 ? byVolumes(volumes, at) : byTags(disk, at);
    if (!standing) return [];
    const known = volumes.length > 0 || isToBeDeleted(recall(at.scope, disk.id));
    const verdict = unlessSpared(standing, disk, at, known);
    // With no driver to detach it, only the end of its node frees it.
    const late = isToBeDeleted(verdict) && at.scope.wholeCluster && disk.attachedTo.length > 0;
    const timed: Verdict = late ? { ...verdict, phase: 'leftovers', owners: [] } : verdict;
    return [finding('Volume', disk, timed, at)];
  });
}

function byVolumes(volumes: Volume[], { scope }: Context): Verdict | undefined {
  const [going, staying] = [volumes.find(goes), volumes.find(stays)];
  if (staying) {
    if (!going && !coversNamespace(scope, staying.claim?.namespace)) return undefined;
    const { name, reclaimPolicy } = staying;
    return keep(`PersistentVolume ${name} keeps it (reclaim policy ${reclaimPolicy}).`);
  }
  const owners = volumes.map(({ name }) => ({ kind: 'PersistentVolume', name }));
  const reason = `It backs ${owners.map(describe).join(' and ')}, whose reclaim policy is Delete.`;
  return { decision: 'delete', reason, owners };
}

/** No tag records the reclaim policy, so a retained disk looks just like a leaked one. */
function byTags({ id, tags, attachedTo }: Disk, { scope, clusterName }: Context) {
  const earlier = recall(scope, id);
  if (earlier && !earlier.needs) {
    const { decision, reason, owners } = earlier;
    return { decision, reason, owners };
  }
  const volumeName = VOLUME_NAME_TAGS.map((key) => tags[key]).find(Boolean);
  if (!volumeName || !clustersNamed(tags).includes(clusterName)) return undefined;
  if (!coversNamespace(scope, tags[CLAIM_NAMESPACE_TAG])) return undefined;
  if (attachedTo.length > 0 && !scope.wholeCluster) {
    return keep(`It has no PersistentVolume, but ${attachedTo.join(', ')} uses it.`);
  }
  return {
    decision: 'delete',
    reason: `Its tags name the cluster ${clusterName} and PersistentVolume ${volumeName}, which no longer exists.`,
    needs: unproven(
      'reclaim-policy-unknown',
      'Their PersistentVolumes are gone, and no tag records a reclaim policy: these disks may have been retained on purpose. Their data cannot be restored.',
    ),
  } satisfies Verdict;
}
