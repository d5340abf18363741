import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import type { AwsRuleContext, EksCluster, EksPart, AwsInventory } from './inventory.ts';
import {
  after,
  finding,
  isToBeDeleted,
  liftProtection,
  byProtectionTag,
  type ResourceDecision,
} from './decision.ts';

/** The refusal to give when the cluster is not the one that earlier looks saw. */
export function replacement(
  { cluster }: AwsInventory,
  context: AwsRuleContext,
): CloudFinding | undefined {
  const planned = context.scope.remembered.find(
    ({ resource, decision }) =>
      resource.kind === 'Cluster' && decision === 'delete' && resource.uid !== cluster?.uid,
  );
  if (!cluster || !planned) return undefined;
  const reason = `It was created at ${cluster.createdAt}, and replaces the cluster that was planned for. Tags cannot tell the resources of the two apart.`;
  return finding('Cluster', cluster, { decision: 'refuse', reason }, context);
}

export function decideEks(inventory: AwsInventory, context: AwsRuleContext): CloudFinding[] {
  const { cluster, nodeGroups, fargateProfiles } = inventory;
  if (!cluster || !context.scope.wholeCluster) return [];
  const parts = [
    ...nodeGroups.map((part) => ({ kind: 'NodeGroup', part })),
    ...fargateProfiles.toSorted(deletingFirst).map((part) => ({ kind: 'FargateProfile', part })),
  ];
  const taggedParts = parts.flatMap(({ kind, part }) => {
    const decided = byProtectionTag(part.tags);
    return decided ? [finding(kind, part, decided, context)] : [];
  });
  const stop = whyItStays(cluster, taggedParts, context);
  if (stop) return [...taggedParts, finding('Cluster', cluster, stop, context)];

  const reason = 'The spec asks for the cluster to be deleted.';
  const deletion = finding(
    'Cluster',
    cluster,
    { decision: 'delete', reason, phase: 'cluster' },
    context,
  );
  const lifts = isProtected(cluster) ? [liftProtection(deletion)] : [];
  const unprotected = after(lifts, 'The cluster has deletion protection');
  const children: CloudFinding[] = [];
  for (const { kind, part } of parts) {
    const profiles = children.filter((it) => it.resource.kind === 'FargateProfile');
    const decided: ResourceDecision = {
      decision: 'delete',
      reason: `It is part of the cluster ${cluster.name}.`,
      phase: 'cluster',
      after: [...unprotected, ...after(profiles, 'EKS deletes one Fargate profile at a time')],
    };
    children.push(finding(kind, part, decided, context));
  }
  const emptied = after(children, 'EKS deletes a cluster only after its nodes');
  return [...lifts, ...children, { ...deletion, after: [...unprotected, ...emptied] }];
}

export const isProtected = (cluster: EksCluster) =>
  cluster.deletionProtection && cluster.status !== 'DELETING';

function whyItStays(
  cluster: EksCluster,
  parts: CloudFinding[],
  context: AwsRuleContext,
): ResourceDecision | undefined {
  if (!context.allowDelete)
    return { decision: 'refuse', reason: 'Its config does not set allowDelete.' };
  const part = parts.find((it) => !isToBeDeleted(it))?.resource;
  const why =
    byProtectionTag(cluster.tags)?.reason ?? (part && `Its ${part.kind} ${part.name} must stay.`);
  // Merely keeping it would still have it emptied.
  return why === undefined
    ? undefined
    : { decision: 'refuse', reason: `${why} So it cannot be deleted.` };
}

function deletingFirst(a: EksPart, b: EksPart): number {
  const rank = ({ status }: EksPart) => (status === 'DELETING' ? 0 : 1);
  return rank(a) - rank(b) || a.name.localeCompare(b.name);
}
