import { paginateListFargateProfiles } from '@aws-sdk/client-eks';
import { collect, unless } from '../replies.ts';
import { surveyed, type Look, type ResourceType } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

export const fargateProfiles: ResourceType = {
  kind: 'FargateProfile',

  async find(look) {
    const { aws, options, at } = look;
    if (!look.cluster || !at.scope.wholeCluster) return {};
    const pages = paginateListFargateProfiles(
      { client: aws.eks },
      { clusterName: at.clusterName },
      options,
    );
    const names = await unless(
      EKS_NOT_FOUND,
      collect(pages, (page) => page.fargateProfileNames),
    );
    const found = await Promise.all((names ?? []).map((name) => read(look, name)));
    return { fargateProfiles: found.filter((it) => it !== undefined) };
  },

  exists: async ({ name, uid }, look) => (await read(look, name))?.uid === uid,

  carryOut(finding, attempt) {
    const { aws, options, at } = attempt;
    const before = surveyed(attempt.inventory.fargateProfiles, finding);
    const input = { clusterName: at.clusterName, fargateProfileName: before.name };
    return deleteFromCluster(attempt, before, {
      read: () => read(attempt, before.name),
      send: () => aws.eks.deleteFargateProfile(input, options),
    });
  },
};

async function read({ aws, options, at: { clusterName } }: Look, name: string) {
  const call = aws.eks.describeFargateProfile({ clusterName, fargateProfileName: name }, options);
  const found = (await unless(EKS_NOT_FOUND, call))?.fargateProfile;
  // Terraform and Pulumi know it by the two names, not by its ARN.
  return (
    found && { ...eksPart(name, found.fargateProfileArn, found), id: `${clusterName}:${name}` }
  );
}
