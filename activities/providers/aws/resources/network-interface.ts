// What a cluster's nodes leave behind.
import { paginateDescribeNetworkInterfaces } from '@aws-sdk/client-ec2';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { unproven } from '../../../../model/cloud/unproven.ts';
import type { AwsCall } from '../connection.ts';
import { finding, keep, unlessKept, type ResourceDecision } from '../ownership/decision.ts';
import type {
  AwsInventory,
  AwsRuleContext,
  Ec2Instance,
  NetworkInterface,
} from '../ownership/inventory.ts';
import { clusterTag, isClusterSecurityGroup } from '../ownership/tags.ts';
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

export const CNI_INSTANCE_TAG = 'node.k8s.amazonaws.com/instance_id';
const CNI_CLUSTER_TAG = 'cluster.k8s.amazonaws.com/name';
const KARPENTER_TAGS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'];

export function judgeNodes(inventory: AwsInventory, context: AwsRuleContext): CloudFinding[] {
  if (!context.scope.wholeCluster) return [];
  return [
    ...inventory.instances.flatMap((instance) => {
      const decided = decideInstance(instance, context);
      return decided ? [finding('Instance', instance, decided, context)] : [];
    }),
    ...inventory.interfaces.flatMap((eni) => {
      const decided = decideInterface(eni, inventory, context);
      return decided ? [finding('NetworkInterface', eni, decided, context)] : [];
    }),
  ];
}

function decideInstance(
  instance: Ec2Instance,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const { tags, state } = instance;
  const cluster = clusterTag(tags, context.clusterName);
  const goesWithEks = 'eks:nodegroup-name' in tags || 'eks:kubernetes-node-pool-name' in tags;
  if (!cluster || state === 'terminated' || goesWithEks) return undefined;
  const pool = KARPENTER_TAGS.find((key) => key in tags);
  if (!pool) return keep("It has the cluster's tag, but neither EKS nor Karpenter made it.");
  const reason = `It is tagged ${cluster} and ${pool}=${tags[pool]}.`;
  return unlessKept({ decision: 'delete', reason, phase: 'leftovers' }, instance, context);
}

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
      eni.securityGroups?.includes(group.id) && isClusterSecurityGroup(group, context.clusterName),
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
