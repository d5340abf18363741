import { after, isToBeDeleted, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { Refused } from '../../../../model/errors.ts';
import { CHANGED, type WriteOutcome } from '../../resource-type.ts';
import type { AwsCall } from '../call.ts';
import { byProtectionTag, finding, liftProtection } from '../ownership/decision.ts';
import type { AwsInventory, AwsRuleContext, EksCluster, EksPart } from '../ownership/inventory.ts';
import { unless, whyBusy } from '../replies.ts';
import type { AwsAttempt, AwsResourceType } from '../resource-type.ts';

export const EKS_NOT_FOUND = ['ResourceNotFound'];

export const clusters: AwsResourceType = {
  kinds: ['Cluster'],
  permissions: [
    { policy: 'plan', actions: ['eks:DescribeCluster'], on: ['eks:cluster/*'] },
    {
      policy: 'clusters',
      actions: ['eks:DeleteCluster', 'eks:UpdateClusterConfig'],
      on: ['eks:cluster/CLUSTER_PREFIX*'],
    },
  ],

  list: async ({ cluster }) => ({ cluster }),

  decide: decideEks,

  exists: async ({ name, uid }, session) => (await readCluster(session, name))?.uid === uid,

  async remove(finding, attempt) {
    const { aws, options } = attempt;
    const name = attempt.context.clusterName;
    if (finding.decision === 'delete') {
      return deleteFromCluster(attempt, attempt.inventory.cluster, {
        read: () => readCluster(attempt, name),
        send: () => aws.eks.deleteCluster({ name }, options),
      });
    }
    const cluster = await sameCluster(attempt);
    if (!cluster || !isProtected(cluster)) return 'done';
    if (byProtectionTag(cluster.tags)) return CHANGED;
    const update = aws.eks.updateClusterConfig({ name, deletionProtection: false }, options);
    const busy = await whyBusy(update, EKS_NOT_FOUND, ['ResourceInUse']);
    const updated = await sameCluster(attempt);
    return updated && isProtected(updated)
      ? { waiting: busy ?? 'EKS is updating the cluster.' }
      : 'done';
  },
};

export async function readCluster({ aws, options }: AwsCall, name: string) {
  const reply = await unless(EKS_NOT_FOUND, aws.eks.describeCluster({ name }, options));
  if (!reply) return undefined;
  const { cluster } = reply;
  if (!cluster?.createdAt) throw new Error(`EKS gave no creation time for the cluster ${name}`);
  return {
    ...eksPart(name, cluster.arn, cluster),
    vpcId: cluster.resourcesVpcConfig?.vpcId,
    securityGroupId: cluster.resourcesVpcConfig?.clusterSecurityGroupId,
    deletionProtection: cluster.deletionProtection ?? false,
    server: cluster.endpoint,
    authority: cluster.certificateAuthority?.data,
  };
}

/** An EKS ARN can come back for a replacement, so the creation time is part of the identity. */
export function eksPart(
  name: string,
  arn: string | undefined,
  part: {
    createdAt?: Date;
    status?: string;
    tags?: Record<string, string>;
    health?: { issues?: { code?: string; message?: string }[] };
  },
) {
  const { status = 'UNKNOWN', tags = {} } = part;
  const createdAt = part.createdAt?.toISOString();
  const issues = part.health?.issues?.map(({ code, message }) => `${code}: ${message}`).join(' ');
  return { id: arn ?? '', uid: `${arn}@${createdAt}`, name, createdAt, status, tags, issues };
}

async function sameCluster(attempt: AwsAttempt): Promise<EksCluster | undefined> {
  const now = await readCluster(attempt, attempt.context.clusterName);
  if (now && now.uid !== attempt.inventory.cluster?.uid) {
    throw new Refused(`The cluster ${now.name} was replaced by one created at ${now.createdAt}`);
  }
  return now;
}

/** Deletes a cluster or one of its parts. EKS deletes by name, so both are read again first. */
export async function deleteFromCluster(
  attempt: AwsAttempt,
  before: EksPart | undefined,
  { read, send }: { read: () => Promise<EksPart | undefined>; send: () => Promise<unknown> },
): Promise<WriteOutcome> {
  const now = await read();
  const cluster = await sameCluster(attempt);
  if (!cluster || !now || now.uid !== before?.uid) return 'done';
  const deleting = { waiting: `EKS is deleting it. ${now.issues ?? ''}`.trim() };
  if (now.status === 'DELETING') return deleting;
  if (byProtectionTag(cluster.tags) ?? byProtectionTag(now.tags)) return CHANGED;
  if (isProtected(cluster)) return { waiting: 'The cluster has deletion protection.' };
  const busy = await whyBusy(send(), EKS_NOT_FOUND, ['ResourceInUse']);
  if (busy) return { waiting: busy };
  if (!(await read())) return 'done';
  return now.status === 'DELETE_FAILED'
    ? { waiting: `EKS failed to delete it, and is trying again. ${now.issues ?? ''}`.trim() }
    : deleting;
}

/** The refusal to give when the cluster is not the one that was planned for. */
export function replacement(
  cluster: EksCluster | undefined,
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

function decideEks(inventory: AwsInventory, context: AwsRuleContext): CloudFinding[] {
  const { cluster, nodeGroups, fargateProfiles, capabilities = [] } = inventory;
  if (!cluster || !context.scope.wholeCluster) return [];
  const parts = [
    ...capabilities.map((part) => ({ kind: 'Capability', part })),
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
  const emptied = after(children, 'EKS deletes a cluster only after its nodes and capabilities');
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
