import { collect, unless } from '../replies.ts';
import { listedItem, type AwsResourceType, type AwsSession } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

/** Decided with their cluster. */
export const nodeGroups: AwsResourceType = {
  kinds: ['NodeGroup'],
  permissions: [
    { policy: 'plan', actions: ['eks:ListNodegroups'], on: ['eks:cluster/*'] },
    { policy: 'plan', actions: ['eks:DescribeNodegroup'], on: ['eks:nodegroup/*'] },
    { policy: 'clusters', actions: ['eks:DeleteNodegroup'], on: ['eks:nodegroup/CLUSTER_PREFIX*'] },
  ],

  async list(session) {
    const { aws, options, context } = session;
    if (!session.cluster || !context.scope.wholeCluster) return { nodeGroups: [] };
    const pages = aws.sdk.eks.paginateListNodegroups(
      { client: aws.eks },
      { clusterName: context.clusterName },
      options,
    );
    const names = await unless(
      EKS_NOT_FOUND,
      collect(pages, (page) => page.nodegroups),
    );
    const found = await Promise.all((names ?? []).map((name) => read(session, name)));
    return { nodeGroups: found.filter((it) => it !== undefined) };
  },

  exists: async ({ name, uid }, session) => (await read(session, name))?.uid === uid,

  remove(finding, attempt) {
    const { aws, options, context } = attempt;
    const before = listedItem(attempt.inventory.nodeGroups, finding);
    const input = { clusterName: context.clusterName, nodegroupName: before.name };
    return deleteFromCluster(attempt, before, {
      read: () => read(attempt, before.name),
      send: () => aws.eks.deleteNodegroup(input, options),
    });
  },
};

async function read({ aws, options, context: { clusterName } }: AwsSession, name: string) {
  const call = aws.eks.describeNodegroup({ clusterName, nodegroupName: name }, options);
  const found = (await unless(EKS_NOT_FOUND, call))?.nodegroup;
  // Terraform and Pulumi know it by the two names, not by its ARN.
  return found && { ...eksPart(name, found.nodegroupArn, found), id: `${clusterName}:${name}` };
}
