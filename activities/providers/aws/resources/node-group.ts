import { paginateListNodegroups } from '@aws-sdk/client-eks';
import { collect, unless } from '../replies.ts';
import { surveyed, type Look, type ResourceType } from '../resource-type.ts';
import { deleteFromCluster, EKS_NOT_FOUND, eksPart } from './cluster.ts';

export const nodeGroups: ResourceType = {
  kind: 'NodeGroup',

  async find(look) {
    const { aws, options, at } = look;
    if (!look.cluster || !at.scope.wholeCluster) return {};
    const pages = paginateListNodegroups(
      { client: aws.eks },
      { clusterName: at.clusterName },
      options,
    );
    const names = await unless(
      EKS_NOT_FOUND,
      collect(pages, (page) => page.nodegroups),
    );
    const found = await Promise.all((names ?? []).map((name) => read(look, name)));
    return { nodeGroups: found.filter((it) => it !== undefined) };
  },

  exists: async ({ name, uid }, look) => (await read(look, name))?.uid === uid,

  carryOut(finding, attempt) {
    const { aws, options, at } = attempt;
    const before = surveyed(attempt.inventory.nodeGroups, finding);
    const input = { clusterName: at.clusterName, nodegroupName: before.name };
    return deleteFromCluster(attempt, before, {
      read: () => read(attempt, before.name),
      send: () => aws.eks.deleteNodegroup(input, options),
    });
  },
};

async function read({ aws, options, at: { clusterName } }: Look, name: string) {
  const call = aws.eks.describeNodegroup({ clusterName, nodegroupName: name }, options);
  const found = (await unless(EKS_NOT_FOUND, call))?.nodegroup;
  // Terraform and Pulumi know it by the two names, not by its ARN.
  return found && { ...eksPart(name, found.nodegroupArn, found), id: `${clusterName}:${name}` };
}
