import { paginateDescribeVolumes } from '@aws-sdk/client-ec2';
import type { EbsVolume } from '../ownership/inventory.ts';
import { CLAIM_NAMESPACE_TAG, ebsVolumeId, VOLUME_NAME_TAGS } from '../ownership/volumes.ts';
import { coversNamespace, goes } from '../../../../model/cloud/scope.ts';
import { listOf } from '../../../../model/text.ts';
import type { AwsCall } from '../connection.ts';
import { collectFiltered, deleteUnlessBusy, tagsFrom } from '../replies.ts';
import { ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';

export const volumes: ResourceType = {
  kind: 'Volume',

  async find(session) {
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

  exists: async ({ uid }, session) => (await readVolumes(session, 'volume-id', [uid])).length > 0,

  async carryOut(finding, attempt) {
    const before = listedItem(attempt.inventory.volumes, finding);
    const [now] = await readVolumes(attempt, 'volume-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, attachedTo, state }) => {
      if (state === 'deleting') return { waiting: 'EC2 is deleting it.' };
      if (attachedTo.length > 0) return { waiting: `It is attached to ${listOf(attachedTo)}.` };
      const deletion = attempt.aws.ec2.deleteVolume({ VolumeId: id }, attempt.options);
      const busy = ['VolumeInUse', 'IncorrectState'];
      if (await deleteUnlessBusy(deletion, ['InvalidVolume.NotFound'], busy)) return 'done';
      return { waiting: 'EC2 has yet to release it.' };
    });
  },
};

export async function readVolumes({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) => paginateDescribeVolumes({ client: aws.ec2 }, input, options),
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
