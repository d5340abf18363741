import { isToBeDeleted, keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import {
  decideByClaimUid,
  deletedWithVolumes,
  keptForVolume,
  UNKNOWN_RECLAIM_POLICY,
  volumeOwner,
} from '../../../../model/cloud/disks.ts';
import type { CloudFinding, Volume } from '../../../../model/cloud/findings.ts';
import { coversNamespace, goes, recall, stays } from '../../../../model/cloud/scope.ts';
import { listOf } from '../../../../model/text.ts';
import type { AwsCall } from '../call.ts';
import { byProtectionTag, finding, unlessKept, whyNotOurs } from '../ownership/decision.ts';
import type { AwsInventory, AwsRuleContext, EbsVolume } from '../ownership/inventory.ts';
import { clustersNamed } from '../ownership/tags.ts';
import { collectFiltered, tagsFrom, whyBusy, WITH_MANAGED } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';

export const volumes: AwsResourceType = {
  kinds: ['Volume'],
  permissions: [
    { policy: 'plan', actions: ['ec2:DescribeVolumes'] },
    { policy: 'teardown', actions: ['ec2:DeleteVolume'], on: ['ec2:volume/*'] },
  ],
  volumeDrivers: /\bebs\b/,

  async list(session) {
    const { scope } = session.context;
    const ids = [
      ...scope.volumes
        .filter((volume) => goes(volume) || coversNamespace(scope, volume.claim?.namespace))
        .flatMap((volume) => ebsVolumeId(volume) ?? []),
      ...scope.remembered.flatMap(({ resource }) =>
        resource.kind === 'Volume' ? resource.uid : [],
      ),
    ];
    const lists = await Promise.all([
      readVolumes(session, 'volume-id', ids),
      readVolumes(
        session,
        'tag:CSIVolumeName',
        (scope.unboundClaims ?? []).map(({ uid }) => `*-${uid}`),
      ),
      scope.wholeCluster || scope.namespaces === 'all'
        ? readVolumes(session, 'tag-key', VOLUME_NAME_TAGS)
        : readVolumes(session, `tag:${CLAIM_NAMESPACE_TAG}`, scope.namespaces),
    ]);
    return { volumes: [...new Map(lists.flat().map((disk) => [disk.id, disk])).values()] };
  },

  decide: decideVolumes,

  exists: async ({ uid }, session) => (await readVolumes(session, 'volume-id', [uid])).length > 0,

  async remove(finding, attempt) {
    const before = listedItem(attempt.inventory.volumes, finding);
    const [now] = await readVolumes(attempt, 'volume-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, attachedTo, state }) => {
      if (state === 'deleting') return { waiting: 'EC2 is deleting it.' };
      if (attachedTo.length > 0) return { waiting: `It is attached to ${listOf(attachedTo)}.` };
      const deletion = attempt.aws.ec2.deleteVolume({ VolumeId: id }, attempt.options);
      const gone = ['InvalidVolume.NotFound'];
      const busy = await whyBusy(deletion, gone, ['VolumeInUse', 'IncorrectState']);
      return busy ? { waiting: `EC2 has yet to release it. ${busy}` } : 'done';
    });
  },
};

export async function readVolumes({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) =>
      aws.sdk.ec2.paginateDescribeVolumes(
        { client: aws.ec2 },
        { ...input, ...WITH_MANAGED },
        options,
      ),
    (page) => page.Volumes,
  );
  return listed
    .filter(({ State }) => State !== 'deleted')
    .map(({ VolumeId: id = '', ...it }): EbsVolume & { state?: string } => ({
      id,
      name: id,
      state: it.State,
      tags: tagsFrom(it.Tags),
      createdAt: it.CreateTime?.toISOString(),
      attachedTo: (it.Attachments ?? [])
        .filter(({ State }) => State !== 'detached')
        .map(({ InstanceId }) => InstanceId ?? 'a managed resource'),
    }));
}

export const CLAIM_NAMESPACE_TAG = 'kubernetes.io/created-for/pvc/namespace';
export const VOLUME_NAME_TAGS = ['CSIVolumeName', 'kubernetes.io/created-for/pv/name'];

/** The in-tree driver writes a handle as `aws://<zone>/<id>`. */
function ebsVolumeId({ handle }: Volume): string | undefined {
  return /^(?:aws:\/\/[^/]*\/)?(vol-[0-9a-f]+)$/.exec(handle)?.[1];
}

function decideVolumes(inventory: AwsInventory, context: AwsRuleContext): CloudFinding[] {
  return inventory.volumes.flatMap((disk) => {
    const volumes = context.scope.volumes.filter((volume) => ebsVolumeId(volume) === disk.id);
    const decided = volumes.length > 0 ? byVolumes(disk, volumes, context) : byTags(disk, context);
    if (!decided) return [];
    // With no driver to detach it, only the end of its node frees it.
    const late = isToBeDeleted(decided) && context.scope.wholeCluster && disk.attachedTo.length > 0;
    const timed: ResourceDecision = late ? { ...decided, phase: 'leftovers', owners: [] } : decided;
    return [finding('Volume', disk, timed, context)];
  });
}

function byVolumes(
  disk: EbsVolume,
  volumes: Volume[],
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const { scope } = context;
  const staying = volumes.find(stays);
  const owners = volumes.filter(goes).map(volumeOwner);
  if (staying && owners.length === 0) {
    const involved = coversNamespace(scope, staying.claim?.namespace) || recall(scope, disk.id);
    return involved ? keptForVolume(staying, volumes) : undefined;
  }
  // The driver deletes the disk with any one of its volumes, and reads no tag first.
  const protection = byProtectionTag(disk.tags);
  if (protection) return { ...protection, owners };
  if (staying) return keptForVolume(staying, volumes);
  const foreign = whyNotOurs(disk, context, true);
  if (foreign) return { ...foreign, owners, retained: true };
  return deletedWithVolumes(scope, volumes, { namespace: disk.tags[CLAIM_NAMESPACE_TAG] });
}

function byTags(disk: EbsVolume, context: AwsRuleContext): ResourceDecision | undefined {
  const { id, tags, attachedTo } = disk;
  const earlier = recall(context.scope, id);
  const volumeName = VOLUME_NAME_TAGS.map((key) => tags[key]).find(Boolean);
  const byUid = decideByClaimUid(context.scope, volumeName, earlier);
  if (earlier && !earlier.needs && byUid?.decision !== 'keep') {
    const { decision, reason, owners } = earlier;
    const phase = decision === 'delete' ? byUid?.phase : undefined;
    return unlessKept({ decision, reason, owners, phase }, disk, context, true);
  }
  const decided = byUid ?? byNamespaceTag(disk, volumeName, context);
  if (isToBeDeleted(decided) && attachedTo.length > 0 && !context.scope.wholeCluster) {
    return keep(`It has no PersistentVolume, but ${attachedTo.join(', ')} uses it.`);
  }
  return decided && unlessKept(decided, disk, context, isToBeDeleted(byUid ?? earlier));
}

/** No tag records the reclaim policy, so a retained disk looks just like a leaked one. */
function byNamespaceTag(
  { tags }: EbsVolume,
  volumeName: string | undefined,
  { scope, clusterName }: AwsRuleContext,
): ResourceDecision | undefined {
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
