import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import type { AwsRuleContext } from './inventory.ts';

/** The cluster's VPC, which EKS can no longer give once the cluster is gone. */
export function rememberedVpc({ remembered }: CloudScope): string | undefined {
  return remembered.find(({ memo }) => memo?.clusterVpc)?.memo?.clusterVpc;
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
