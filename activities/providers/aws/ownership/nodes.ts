// What a cluster's nodes leave behind.
import { unproven } from '../../../../model/cloud/unproven.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { clusterTag, isClusterSecurityGroup } from './tags.ts';
import type { AwsRuleContext, Ec2Instance, AwsInventory, NetworkInterface } from './inventory.ts';
import { finding, keep, unlessKept, type ResourceDecision } from './decision.ts';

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
