import { arnOf } from '../arn.ts';
import { sharedListing, type AwsCall } from '../call.ts';
import type { Balancer } from '../ownership/inventory.ts';
import { collect, tagsInBatches, unless } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';
import { decideBalancers } from './load-balancer.ts';

const NOT_FOUND = ['LoadBalancerNotFound', 'AccessPointNotFound'];

export const classicLoadBalancers: AwsResourceType = {
  kinds: ['ClassicLoadBalancer'],
  permissions: [
    {
      policy: 'plan',
      actions: ['elasticloadbalancing:DescribeLoadBalancers', 'elasticloadbalancing:DescribeTags'],
    },
    {
      policy: 'teardown',
      actions: ['elasticloadbalancing:DeleteLoadBalancer'],
      on: ['elasticloadbalancing:loadbalancer/*'],
    },
  ],

  list: async (session) => ({
    classicBalancers: await sharedListing(session, 'classic balancers', readClassicBalancers),
  }),

  decide: (inventory, context) => decideBalancers(inventory.classicBalancers, inventory, context),

  async exists({ name, uid }, session) {
    const found = await unless(NOT_FOUND, readClassicBalancers(session, [name]));
    return found?.[0]?.uid === uid;
  },

  async remove(finding, attempt) {
    const before = listedItem(attempt.inventory.classicBalancers, finding);
    const [now] = (await unless(NOT_FOUND, readClassicBalancers(attempt, [before.name]))) ?? [];
    return ifUnchanged(before, now, async () => {
      await attempt.aws.elb.deleteLoadBalancer({ LoadBalancerName: before.name }, attempt.options);
      return 'done';
    });
  },
};

export async function readClassicBalancers({ aws, options }: AwsCall, names?: string[]) {
  const input = { LoadBalancerNames: names };
  const pages = aws.sdk.elb.paginateDescribeLoadBalancers({ client: aws.elb }, input, options);
  const listed = await collect(pages, (page) => page.LoadBalancerDescriptions);
  const ids = listed.map(({ LoadBalancerName = '' }) => LoadBalancerName);
  const found = await tagsInBatches(ids, NOT_FOUND, async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await aws.elb.describeTags({ LoadBalancerNames }, options);
    return TagDescriptions.map(({ LoadBalancerName, Tags }) => [LoadBalancerName, Tags]);
  });
  return listed.flatMap(({ LoadBalancerName: name = '', ...it }): Balancer[] => {
    const [tags, createdAt] = [found.get(name), it.CreatedTime?.toISOString()];
    if (!tags) return [];
    const balancer: Balancer = {
      kind: 'ClassicLoadBalancer',
      id: name,
      // Its name is its only id, and can be used again.
      uid: `${arnOf(aws, 'elasticloadbalancing', `loadbalancer/${name}`)}@${createdAt}`,
      name,
      tags,
      vpcId: it.VPCId,
      createdAt,
      addresses: it.DNSName ? [it.DNSName.toLowerCase()] : [],
      securityGroups: it.SecurityGroups ?? [],
      deletionProtection: false,
      routes: [],
    };
    return [balancer];
  });
}
