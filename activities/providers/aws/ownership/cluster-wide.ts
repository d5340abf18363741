import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import type { AwsInventory, AwsItem, AwsRuleContext } from './inventory.ts';

/** The cluster's VPC, which EKS can no longer give once the cluster is gone. */
export function rememberedVpc({ remembered }: CloudScope): string | undefined {
  return remembered.find(({ memo }) => memo?.clusterVpc)?.memo?.clusterVpc;
}

/** Whether EKS made it for the cluster. Only AWS can write a tag that starts with `aws:`. */
export function isClusterSecurityGroup(
  { id, name, tags }: AwsItem,
  { cluster }: AwsInventory,
  { clusterName, scope }: AwsRuleContext,
): boolean {
  return (
    id === cluster?.securityGroupId ||
    recall(scope, id)?.memo?.madeByEks !== undefined ||
    (tags['aws:eks:cluster-name'] === clusterName && name.startsWith('eks-cluster-sg-'))
  );
}

/** Keeps what a cluster that stays still needs, and notes its VPC on every finding. */
export function withClusterRules(
  findings: CloudFinding[],
  { vpcId }: AwsRuleContext,
): CloudFinding[] {
  const clusterStays = findings.some(
    ({ resource, decision }) => resource.kind === 'Cluster' && decision === 'refuse',
  );
  return findings
    .map((found) => (clusterStays && found.phase ? keptWithCluster(found) : found))
    .map((found) => (vpcId ? { ...found, memo: { ...found.memo, clusterVpc: vpcId } } : found));
}

function keptWithCluster({ resource, owners }: CloudFinding): CloudFinding {
  return {
    resource,
    owners,
    decision: 'keep',
    reason: 'The cluster stays, and needs it.',
    after: [],
  };
}
