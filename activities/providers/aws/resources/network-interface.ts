// The interfaces that a cluster's CNI leaves behind.
import { keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { unproven } from '../../../../model/cloud/unproven.ts';
import { CHANGED } from '../../resource-type.ts';
import type { AwsCall } from '../call.ts';
import { isClusterSecurityGroup } from '../ownership/cluster-wide.ts';
import { finding, unlessKept } from '../ownership/decision.ts';
import type { AwsInventory, AwsRuleContext, NetworkInterface } from '../ownership/inventory.ts';
import { clusterTag } from '../ownership/tags.ts';
import { collectFiltered, tagsFrom, whyBusy, WITH_MANAGED } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';
import { readInstances } from './instance.ts';

export const networkInterfaces: AwsResourceType = {
  kinds: ['NetworkInterface'],
  permissions: [
    { policy: 'plan', actions: ['ec2:DescribeNetworkInterfaces', 'ec2:DescribeInstances'] },
    {
      policy: 'clusters',
      actions: ['ec2:DeleteNetworkInterface'],
      on: ['ec2:network-interface/*'],
    },
  ],

  async list(session) {
    if (!session.context.scope.wholeCluster) return { interfaces: [] };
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

  decide: (inventory, context) =>
    inventory.interfaces.flatMap((eni) => {
      const decided = context.scope.wholeCluster && decideInterface(eni, inventory, context);
      return decided ? [finding('NetworkInterface', eni, decided, context)] : [];
    }),

  exists: async ({ uid }, session) =>
    (await readInterfaces(session, 'network-interface-id', [uid])).length > 0,

  async remove(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.interfaces, finding);
    const [now] = await readInterfaces(attempt, 'network-interface-id', [before.id]);
    return ifUnchanged(before, now, async ({ id, status }) => {
      if (status !== 'available') return CHANGED;
      const deletion = aws.ec2.deleteNetworkInterface({ NetworkInterfaceId: id }, options);
      const gone = ['InvalidNetworkInterfaceID.NotFound'];
      const busy = await whyBusy(deletion, gone, ['InvalidNetworkInterface.InUse']);
      return busy ? { waiting: busy } : 'done';
    });
  },
};

export async function readInterfaces({ aws, options }: AwsCall, filter: string, values: string[]) {
  const listed = await collectFiltered(
    filter,
    values,
    (input) =>
      aws.sdk.ec2.paginateDescribeNetworkInterfaces(
        { client: aws.ec2 },
        { ...input, ...WITH_MANAGED },
        options,
      ),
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

const CNI_INSTANCE_TAG = 'node.k8s.amazonaws.com/instance_id';
const CNI_CLUSTER_TAG = 'cluster.k8s.amazonaws.com/name';

function decideInterface(
  eni: NetworkInterface,
  inventory: AwsInventory,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const { tags, instance } = eni;
  const instanceId = tags[CNI_INSTANCE_TAG];
  if (!instanceId || eni.status !== 'available') return undefined;
  const earlier = recall(context.scope, eni.id);
  const provenEarlier = earlier && !earlier.needs;
  const ours =
    CNI_CLUSTER_TAG in tags
      ? tags[CNI_CLUSTER_TAG] === context.clusterName
      : (clusterTag(instance?.tags ?? {}, context.clusterName) ?? provenEarlier);
  const inClusterGroup = inventory.securityGroups.some(
    (group) =>
      eni.securityGroups?.includes(group.id) && isClusterSecurityGroup(group, inventory, context),
  );
  if (!ours && (CNI_CLUSTER_TAG in tags || !inClusterGroup)) return undefined;
  if (instance && instance.state !== 'terminated') {
    return keep(`Its instance ${instanceId} is ${instance.state}, and may yet attach it.`);
  }
  const reason = `The CNI made it for ${instanceId}, which is terminated.`;
  const doubt =
    "A CNI left these network interfaces in the cluster's security group, which cannot go before them, but no tag names the cluster.";
  const needs = ours ? undefined : unproven('cluster-security-group', doubt);
  return unlessKept({ decision: 'delete', reason, phase: 'leftovers', needs }, eni, context);
}
