import { isProtected } from '../ownership/eks.ts';
import type { EksCluster, EksPart } from '../ownership/inventory.ts';
import { byProtectionTag } from '../ownership/decision.ts';
import { Refused } from '../../../../model/errors.ts';
import type { Outcome } from '../../provider.ts';
import type { AwsCall } from '../connection.ts';
import { deleteUnlessBusy, unless } from '../replies.ts';
import { CHANGED, type AwsAttempt, type ResourceType } from '../resource-type.ts';

export const EKS_NOT_FOUND = ['ResourceNotFound'];

export const clusters: ResourceType = {
  kind: 'Cluster',

  find: async ({ cluster }) => ({ cluster }),

  exists: async ({ name, uid }, session) => (await readCluster(session, name))?.uid === uid,

  async carryOut(finding, attempt) {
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
    await deleteUnlessBusy(update, EKS_NOT_FOUND, ['ResourceInUse']);
    const updated = await sameCluster(attempt);
    return updated && isProtected(updated) ? { waiting: 'EKS is updating the cluster.' } : 'done';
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
    deletionProtection: cluster.deletionProtection ?? false,
    server: cluster.endpoint,
    authority: cluster.certificateAuthority?.data,
  };
}

/** An EKS ARN can come back for a replacement, so the creation time is part of the identity. */
export function eksPart(
  name: string,
  arn: string | undefined,
  part: { createdAt?: Date; status?: string; tags?: Record<string, string> },
) {
  const { status = 'UNKNOWN', tags = {} } = part;
  const createdAt = part.createdAt?.toISOString();
  return { id: arn ?? '', uid: `${arn}@${createdAt}`, name, createdAt, status, tags };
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
): Promise<Outcome> {
  const now = await read();
  const cluster = await sameCluster(attempt);
  if (!cluster || !now || now.uid !== before?.uid) return 'done';
  const deleting = { waiting: 'EKS is deleting it.' };
  if (now.status === 'DELETING') return deleting;
  if (byProtectionTag(cluster.tags) ?? byProtectionTag(now.tags)) return CHANGED;
  if (isProtected(cluster)) return { waiting: 'The cluster has deletion protection.' };
  if (!(await deleteUnlessBusy(send(), EKS_NOT_FOUND, ['ResourceInUse']))) {
    return { waiting: 'EKS is busy with an update, or with a node group or Fargate profile.' };
  }
  if (!(await read())) return 'done';
  return now.status === 'DELETE_FAILED'
    ? { waiting: 'EKS failed to delete it, and is trying again.' }
    : deleting;
}
