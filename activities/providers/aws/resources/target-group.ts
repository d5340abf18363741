import { paginateDescribeTargetGroups } from '@aws-sdk/client-elastic-load-balancing-v2';
import type { TargetGroup } from '../ownership/inventory.ts';
import { sharedListing, type AwsCall } from '../connection.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { collect, deleteUnlessBusy, unless } from '../replies.ts';
import { ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';

export const targetGroups: ResourceType = {
  kind: 'TargetGroup',

  find: async (session) => ({
    targetGroups: await sharedListing(session, 'target groups', readTargetGroups),
  }),

  async exists({ uid }, { aws, options }) {
    const call = aws.elbv2.describeTargetGroups({ TargetGroupArns: [uid] }, options);
    return Boolean((await unless(ELB_NOT_FOUND, call))?.TargetGroups?.length);
  },

  async carryOut(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.targetGroups, finding);
    const [now] = await withTags(attempt, [before]);
    return ifUnchanged(before, now, async ({ id }) => {
      const deletion = aws.elbv2.deleteTargetGroup({ TargetGroupArn: id }, options);
      if (await deleteUnlessBusy(deletion, ELB_NOT_FOUND, ['ResourceInUse'])) return 'done';
      return { waiting: 'A listener or rule still forwards to it.' };
    });
  },
};

export async function readTargetGroups(session: AwsCall): Promise<TargetGroup[]> {
  const pages = paginateDescribeTargetGroups({ client: session.aws.elbv2 }, {}, session.options);
  const groups = (await collect(pages, (page) => page.TargetGroups)).map((it) => ({
    id: it.TargetGroupArn ?? '',
    name: it.TargetGroupName ?? '',
    vpcId: it.VpcId,
    balancers: it.LoadBalancerArns ?? [],
  }));
  return withTags(session, groups);
}
