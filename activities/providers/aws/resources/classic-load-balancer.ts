import { paginateDescribeLoadBalancers } from '@aws-sdk/client-elastic-load-balancing';
import type { Balancer } from '../ownership/inventory.ts';
import { arnOf } from '../arn.ts';
import { sharedListing, type AwsCall } from '../connection.ts';
import { collect, tagsInBatches, unless } from '../replies.ts';
import { ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';

const NOT_FOUND = ['LoadBalancerNotFound', 'AccessPointNotFound'];

export const classicLoadBalancers: ResourceType = {
  kind: 'ClassicLoadBalancer',

  find: async (session) => ({
    classicBalancers: await sharedListing(session, 'classic balancers', readClassicBalancers),
  }),

  async exists({ name, uid }, session) {
    const found = await unless(NOT_FOUND, readClassicBalancers(session, [name]));
    return found?.[0]?.uid === uid;
  },

  async carryOut(finding, attempt) {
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
  const pages = paginateDescribeLoadBalancers({ client: aws.elb }, input, options);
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
