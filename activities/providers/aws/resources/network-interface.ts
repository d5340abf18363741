import { paginateDescribeNetworkInterfaces } from '@aws-sdk/client-ec2';
import { CNI_INSTANCE_TAG } from '../ownership/nodes.ts';
import type { AwsCall } from '../connection.ts';
import { collectFiltered, deleteUnlessBusy, tagsFrom } from '../replies.ts';
import { CHANGED, ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';
import { readInstances } from './instance.ts';

export const networkInterfaces: ResourceType = {
  kind: 'NetworkInterface',

  async find(session) {
    if (!session.context.scope.wholeCluster) return {};
    const listed = await readInterfaces(session, 'tag-key', [CNI_INSTANCE_TAG]);
    const loose = listed.filter(({ status }) => status === 'available');
    const ids = loose.flatMap(({ tags }) => tags[CNI_INSTANCE_TAG] ?? []);
    const instances = await readInstances(session, 'instance-id', ids);
    return {
      interfaces: loose.map((eni) => ({
        ...eni,
        instance: instances.find(({ id }) => id === eni.tags[CNI_INSTANCE_TAG]),
      })),
    };
  },

  exists: async ({ uid }, session) =>
    (await readInterfaces(session, 'network-interface-id', [uid])).length > 0,

  async carryOut(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.interfaces, finding);
    const [now] = await readInterfaces(attempt, 'network-interface-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, status }) => {
      if (status !== 'available') return CHANGED;
      const deletion = aws.ec2.deleteNetworkInterface({ NetworkInterfaceId: id }, options);
      const [gone, busy] = ['InvalidNetworkInterfaceID.NotFound', 'InvalidNetworkInterface.InUse'];
      return (await deleteUnlessBusy(deletion, [gone], [busy])) ? 'done' : CHANGED;
    });
  },
};

export async function readInterfaces({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) => paginateDescribeNetworkInterfaces({ client: aws.ec2 }, input, options),
    (page) => page.NetworkInterfaces,
  );
  return listed.map(({ NetworkInterfaceId: id = '', ...it }) => ({
    id,
    name: id,
    description: it.Description ?? '',
    status: it.Status ?? 'unknown',
    tags: tagsFrom(it.TagSet),
    vpcId: it.VpcId,
    securityGroups: (it.Groups ?? []).flatMap(({ GroupId }) => GroupId ?? []),
  }));
}
