// What a cluster's nodes leave behind.
import { unproven } from '../../../../model/cloud/unproven.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { clusterTag, isClusterSecurityGroup } from './tags.ts';
import type { Context, Instance, Inventory, NetworkInterface } from './inventory.ts';
import { finding, keep, unlessSpared, type Verdict } from './decision.ts';

export const CNI_INSTANCE_TAG = 'node.k8s.amazonaws.com/instance_id';
const CNI_CLUSTER_TAG = 'cluster.k8s.amazonaws.com/name';
const KARPENTER_TAGS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'];

export function judgeNodes(inventory: Inventory, at: Context): CloudFinding[] {
  if (!at.scope.wholeCluster) return [];
  return [
    ...inventory.instances.flatMap((instance) => {
      const verdict = instanceVerdict(instance, at);
      return verdict ? [finding('Instance', instance, verdict, at)] : [];
    }),
    ...inventory.interfaces.flatMap((eni) => {
      const verdict = interfaceVerdict(eni, inventory, at);
      return verdict ? [finding('NetworkInterface', eni, verdict, at)] : [];
    }),
  ];
}

function instanceVerdict(instance: Instance, at: Context): Verdict | undefined {
  const { tags, state } = instance;
  const cluster = clusterTag(tags, at.clusterName);
  const goesWithEks = 'eks:nodegroup-name' in tags || 'eks:kubernetes-node-pool-name' in tags;
  if (!cluster || state === 'terminated' || goesWithEks) return undefined;
  const pool = KARPENTER_TAGS.find((key) => key in tags);
  if (!pool) return keep("It has the cluster's tag, but neither EKS nor Karpenter made it.");
  const reason = `It is tagged ${cluster} and ${pool}=${tags[pool]}.`;
  return unlessSpared({ decision: 'delete', reason, phase: 'leftovers' }, instance, at);
}

function interfaceVerdict(
  eni: NetworkInterface,
  inventory: Inventory,
  at: Context,
): Verdict | undefined {
  const { tags, instance } = eni;
  const instanceId = tags[CNI_INSTANCE_TAG];
  if (!instanceId || eni.status !== 'available') return undefined;
  const earlier = recall(at.scope, eni.id);
  const provenEarlier = earlier && !earlier.needs;
  const ours =
    CNI_CLUSTER_TAG in tags
      ? tags[CNI_CLUSTER_TAG] === at.clusterName
      : (clusterTag(instance?.tags ?? {}, at.clusterName) ?? provenEarlier);
  const inClusterGroup = inventory.securityGroups.some(
    (group) =>
      eni.securityGroups?.includes(group.id) && isClusterSecurityGroup(group, at.clusterName),
  );
  if (!ours && (CNI_CLUSTER_TAG in tags || !inClusterGroup)) return undefined;
  if (instance && instance.state !== 'terminated') {
    return keep(`Its instance ${instanceId} is ${instance.state}, and may yet attach it.`);
  }
  const reason = `The CNI made it for ${instanceId}, which is terminated.`;
  const doubt =
    "A CNI left these network interfaces in the cluster's security group, which cannot go before them, but no tag names the cluster.";
  const needs = ours ? undefined : unproven('cluster-security-group', doubt);
  return unlessSpared({ decision: 'delete', reason, phase: 'leftovers', needs }, eni, at);
}
