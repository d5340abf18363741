import { paginateListFargateProfiles } from '@aws-sdk/client-eks';
import { collect, unless } from '../replies.ts';
import { listedItem, type AwsSession, type ResourceType } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

export const fargateProfiles: ResourceType = {
  kind: 'FargateProfile',

  async find(session) {
    const { aws, options, context } = session;
    if (!session.cluster || !context.scope.wholeCluster) return {};
    const pages = paginateListFargateProfiles(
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

  carryOut(finding, attempt) {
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
