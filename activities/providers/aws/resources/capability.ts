// EKS Capabilities, which are ACK, Argo CD and kro as AWS runs them.
import { collect, isDenied, statusOf, unless } from '../replies.ts';
import { listedItem, type AwsResourceType, type AwsSession } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

/** Decided with their cluster. */
export const capabilities: AwsResourceType = {
  kinds: ['Capability'],
  permissions: [
    { policy: 'plan', actions: ['eks:ListCapabilities'], on: ['eks:cluster/*'] },
    { policy: 'plan', actions: ['eks:DescribeCapability'], on: ['eks:capability/*'] },
    {
      policy: 'clusters',
      actions: ['eks:DeleteCapability'],
      on: ['eks:capability/CLUSTER_PREFIX*'],
    },
  ],

  async list(session) {
    const { aws, options, context } = session;
    if (!session.cluster || !context.scope.wholeCluster) return { capabilities: [] };
    const pages = aws.sdk.eks.paginateListCapabilities(
      { client: aws.eks },
      { clusterName: context.clusterName },
      options,
    );
    // Where EKS does not offer them, the call is denied or unknown. None can be missed this way:
    // EKS refuses to delete a cluster that has any, and its reason is shown.
    const listed = await collect(pages, (page) => page.capabilities).catch((error: unknown) => {
      if (isDenied(error) || statusOf(error) === 404) return [];
      throw error;
    });
    const found = await Promise.all(listed.map((it) => read(session, it.capabilityName ?? '')));
    return { capabilities: found.filter((it) => it !== undefined) };
  },

  exists: async ({ name, uid }, session) => (await read(session, name))?.uid === uid,

  remove(finding, attempt) {
    const { aws, options, context } = attempt;
    const before = listedItem(attempt.inventory.capabilities ?? [], finding);
    const input = { clusterName: context.clusterName, capabilityName: before.name };
    return deleteFromCluster(attempt, before, {
      read: () => read(attempt, before.name),
      send: () => aws.eks.deleteCapability(input, options),
    });
  },
};

async function read({ aws, options, context: { clusterName } }: AwsSession, name: string) {
  const call = aws.eks.describeCapability({ clusterName, capabilityName: name }, options);
  const found = (await unless(EKS_NOT_FOUND, call))?.capability;
  return found && eksPart(name, found.arn, found);
}
