import { collect, unless } from '../replies.ts';
import { listedItem, type AwsResourceType, type AwsSession } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

/** Decided with their cluster. */
export const fargateProfiles: AwsResourceType = {
  kinds: ['FargateProfile'],
  permissions: [
    { policy: 'plan', actions: ['eks:ListFargateProfiles'], on: ['eks:cluster/*'] },
    { policy: 'plan', actions: ['eks:DescribeFargateProfile'], on: ['eks:fargateprofile/*'] },
    {
      policy: 'clusters',
      actions: ['eks:DeleteFargateProfile'],
      on: ['eks:fargateprofile/CLUSTER_PREFIX*'],
    },
  ],

  async list(session) {
    const { aws, options, context } = session;
    if (!session.cluster || !context.scope.wholeCluster) return { fargateProfiles: [] };
    const pages = aws.sdk.eks.paginateListFargateProfiles(
      { client: aws.eks },
      { clusterName: context.clusterName },
      options,
    );
    const names = await unless(
      EKS_NOT_FOUND,
      collect(pages, (page) => page.fargateProfileNames),
    );
    const found = await Promise.all((names ?? []).map((name) => read(session, name)));
    return { fargateProfiles: found.filter((it) => it !== undefined) };
  },

  exists: async ({ name, uid }, session) => (await read(session, name))?.uid === uid,

  remove(finding, attempt) {
    const { aws, options, context } = attempt;
    const before = listedItem(attempt.inventory.fargateProfiles, finding);
    const input = { clusterName: context.clusterName, fargateProfileName: before.name };
    return deleteFromCluster(attempt, before, {
      read: () => read(attempt, before.name),
      send: () => aws.eks.deleteFargateProfile(input, options),
    });
  },
};

async function read({ aws, options, context: { clusterName } }: AwsSession, name: string) {
  const call = aws.eks.describeFargateProfile({ clusterName, fargateProfileName: name }, options);
  const found = (await unless(EKS_NOT_FOUND, call))?.fargateProfile;
  // Terraform and Pulumi know it by the two names, not by its ARN.
  return (
    found && { ...eksPart(name, found.fargateProfileArn, found), id: `${clusterName}:${name}` }
  );
}
