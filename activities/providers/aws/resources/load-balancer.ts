import { isDeepStrictEqual } from 'node:util';
import { paginateDescribeLoadBalancers } from '@aws-sdk/client-elastic-load-balancing-v2';
import { needsDetail } from '../ownership/balancers.ts';
import type { Balancer } from '../ownership/inventory.ts';
import { sharedListing, type AwsCall } from '../connection.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { collect, deleteUnlessBusy, unless } from '../replies.ts';
import { CHANGED, ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';
import { readRoutes } from './listener-rule.ts';

const PROTECTION = 'deletion_protection.enabled';

/** Application and network load balancers. Their listeners go with them. */
export const loadBalancers: ResourceType = {
  kind: 'LoadBalancer',

  async find(session) {
    const balancers = await Promise.all(
      (await sharedListing(session, 'balancers', readBalancers)).map(async (it) =>
        needsDetail(it.tags, session.context) ? withDetail(session, it) : it,
      ),
    );
    return { balancers: balancers.filter((it) => it !== undefined) };
  },

  exists: async ({ uid }, session) =>
    Boolean((await unless(ELB_NOT_FOUND, readBalancers(session, [uid])))?.length),

  async carryOut(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.balancers, finding);
    const LoadBalancerArn = before.id;
    const [listed] = (await unless(ELB_NOT_FOUND, readBalancers(attempt, [before.id]))) ?? [];
    return ifUnchanged(before, listed && (await withDetail(attempt, listed)), async (now) => {
      // A member may have joined the group since.
      const known = (route: unknown) => before.routes.some((it) => isDeepStrictEqual(it, route));
      if (!now.routes.every(known)) return CHANGED;
      if (finding.decision === 'edit') {
        const Attributes = [{ Key: PROTECTION, Value: 'false' }];
        await aws.elbv2.modifyLoadBalancerAttributes({ LoadBalancerArn, Attributes }, options);
        return 'done';
      }
      if (now.deletionProtection) return { waiting: 'Its deletion protection is on.' };
      const deletion = aws.elbv2.deleteLoadBalancer({ LoadBalancerArn }, options);
      if (await deleteUnlessBusy(deletion, ELB_NOT_FOUND, ['ResourceInUse'])) return 'done';
      return {
        waiting:
          "Another service still uses it, such as a VPC endpoint service or another load balancer's target group.",
      };
    });
  },
};

export async function readBalancers(session: AwsCall, arns?: string[]): Promise<Balancer[]> {
  const { aws, options } = session;
  const input = { LoadBalancerArns: arns };
  const pages = paginateDescribeLoadBalancers({ client: aws.elbv2 }, input, options);
  const balancers = (await collect(pages, (page) => page.LoadBalancers)).map((it) => ({
    kind: 'LoadBalancer' as const,
    id: it.LoadBalancerArn ?? '',
    name: it.LoadBalancerName ?? '',
    vpcId: it.VpcId,
    createdAt: it.CreatedTime?.toISOString(),
    addresses: it.DNSName ? [it.DNSName.toLowerCase()] : [],
    securityGroups: it.SecurityGroups ?? [],
    deletionProtection: false,
    routes: [],
  }));
  return withTags(session, balancers);
}

async function withDetail(session: AwsCall, balancer: Balancer): Promise<Balancer | undefined> {
  const { aws, options } = session;
  const detail = await unless(
    ['LoadBalancerNotFound'],
    Promise.all([
      aws.elbv2.describeLoadBalancerAttributes({ LoadBalancerArn: balancer.id }, options),
      readRoutes(session, balancer.id),
    ]),
  );
  if (!detail) return undefined;
  const [{ Attributes = [] }, routes] = detail;
  const protection = Attributes.find(({ Key }) => Key === PROTECTION)?.Value;
  return { ...balancer, routes, deletionProtection: protection?.toLowerCase() === 'true' };
}
