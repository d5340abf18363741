import {
  after,
  isToBeDeleted,
  keep,
  type ResourceDecision,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  keptForUser,
  recall,
  seeksOrphans,
  stays,
} from '../../../../model/cloud/scope.ts';
import { describe } from '../../../../model/resource.ts';
import { sharedListing, type AwsCall } from '../call.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { finding, unlessKept } from '../ownership/decision.ts';
import { backendOf, isFrontend, orderAfterFrontends } from '../ownership/frontend-nlb.ts';
import { gatewayOf } from '../ownership/gateways.ts';
import {
  uidOf,
  type AwsInventory,
  type AwsRuleContext,
  type TargetGroup,
} from '../ownership/inventory.ts';
import { decideByMember, decideByOwner, groupMembers, toDelete } from '../ownership/owners.ts';
import { clustersNamed, ownerTagsOf } from '../ownership/tags.ts';
import { collect, unless, whyBusy } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';

export const targetGroups: AwsResourceType = {
  kinds: ['TargetGroup'],
  permissions: [
    {
      policy: 'plan',
      actions: ['elasticloadbalancing:DescribeTargetGroups', 'elasticloadbalancing:DescribeTags'],
    },
    {
      policy: 'teardown',
      actions: ['elasticloadbalancing:DeleteTargetGroup'],
      on: ['elasticloadbalancing:targetgroup/*'],
    },
  ],

  list: async (session) => ({
    targetGroups: await sharedListing(session, 'target groups', readTargetGroups),
  }),

  decide: decideTargetGroups,
  revise: orderAfterFrontends,

  async exists({ uid }, { aws, options }) {
    const call = aws.elbv2.describeTargetGroups({ TargetGroupArns: [uid] }, options);
    return Boolean((await unless(ELB_NOT_FOUND, call))?.TargetGroups?.length);
  },

  async remove(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.targetGroups, finding);
    const [now] = await withTags(attempt, [before]);
    return ifUnchanged(before, now, async ({ id }) => {
      const deletion = aws.elbv2.deleteTargetGroup({ TargetGroupArn: id }, options);
      const busy = await whyBusy(deletion, ELB_NOT_FOUND, ['ResourceInUse']);
      return busy ? { waiting: `A listener or rule still forwards to it. ${busy}` } : 'done';
    });
  },
};

export async function readTargetGroups(session: AwsCall): Promise<TargetGroup[]> {
  const { aws, options } = session;
  const pages = aws.sdk.elbv2.paginateDescribeTargetGroups({ client: aws.elbv2 }, {}, options);
  const groups = (await collect(pages, (page) => page.TargetGroups)).map((it) => ({
    id: it.TargetGroupArn ?? '',
    name: it.TargetGroupName ?? '',
    vpcId: it.VpcId,
    balancers: it.LoadBalancerArns ?? [],
  }));
  return withTags(session, groups);
}

/** What a target group's own tags and bindings say, before its load balancer is considered. */
export function decideByOwnTags(
  group: TargetGroup,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const ownerTags = ownerTagsOf(group.tags, context.clusterName);
  const decided =
    ownerTags && (ownerTags.group ? decideByMember : decideByOwner)(ownerTags, context.scope);
  if (!decided) return undefined;
  // The controller's own binding, named after the group, outlives an owner that was forced away.
  const binding = bindingsOf(group, context).find(
    (it) => stays(it) && !(seeksOrphans(context.scope) && it.name === group.name),
  );
  if (binding) {
    // A live controller would delete it with its owner. For a Gateway, a person is asked instead.
    const threatened = { owners: decided.owners ?? [], retained: !gatewayOf(group, context) };
    return { ...keptForUser(`${describe(binding)} stays, and uses it.`), ...threatened };
  }
  return unlessKept(decided, group, context);
}

function bindingsOf(group: TargetGroup, { scope }: AwsRuleContext) {
  return scope.exposures.filter(({ targetGroupArn }) => targetGroupArn === group.id);
}

/** Whether there is proof that it serves a neighbour or another cluster. */
export function servesOthers(group: TargetGroup, context: AwsRuleContext): boolean {
  if (clustersNamed(group.tags).some((name) => name !== context.clusterName)) return true;
  const decided = decideByOwnTags(group, context);
  if (decided) return decided.memo?.keptForUser !== undefined;
  return (
    Boolean(ownerTagsOf(group.tags, context.clusterName)) || bindingsOf(group, context).some(stays)
  );
}

/** The target group of an IngressGroup's frontend NLB goes with the group's balancers. */
function decideFrontend(
  group: TargetGroup,
  balancers: (CloudFinding | undefined)[],
  context: AwsRuleContext,
) {
  const { scope } = context;
  const ownerTags = ownerTagsOf(group.tags, context.clusterName);
  if (!ownerTags?.group || !isFrontend(group, context)) return undefined;
  const members = groupMembers(ownerTags.group, scope);
  const ours =
    [...balancers, recall(scope, group.id)].some(isToBeDeleted) ||
    members.length > 0 ||
    coversNamespace(scope, undefined);
  if (!ours || members.some(stays)) return undefined;
  return unlessKept(toDelete(ownerTags, members, scope), group, context);
}

/** `earlier` holds the findings on load balancers and their rules. */
function decideTargetGroups(
  inventory: AwsInventory,
  context: AwsRuleContext,
  earlier: CloudFinding[],
) {
  const found = new Map(earlier.map((it) => [it.resource.uid, it]));
  return inventory.targetGroups.flatMap((group) => {
    const holders: CloudFinding[] = [];
    let keeper: string | undefined;
    for (const balancer of inventory.balancers) {
      const routes = balancer.routes.filter((route) => route.targetGroups.includes(group.id));
      if (routes.length === 0 && !group.balancers.includes(balancer.id)) continue;
      const whole = found.get(uidOf(balancer));
      const rules = routes
        .flatMap(({ ruleArn }) => found.get(ruleArn ?? '') ?? [])
        .filter(isToBeDeleted);
      if (whole && isToBeDeleted(whole)) holders.push(whole);
      else if (rules.length === routes.length && whole && !whole.keepsDns) holders.push(...rules);
      else keeper = balancer.name;
    }

    const alb = isFrontend(group, context)
      ? backendOf(group, inventory, earlier, context)
      : undefined;
    let decided =
      decideByOwnTags(group, context) ?? decideFrontend(group, [...holders, alb], context);
    if (!decided && (holders.length > 0 || bindingsOf(group, context).some((it) => !stays(it)))) {
      decided = keep('The environment uses it, but no tag says that it was made for it.');
    }
    if (!decided) return [];
    if (isToBeDeleted(decided)) {
      decided = keeper
        ? { ...keep(`Load balancer ${keeper} stays, and forwards to it.`), owners: decided.owners }
        : {
            ...decided,
            needs:
              holders.find(({ needs }) => needs?.kind === 'delete-shared')?.needs ?? decided.needs,
            after: after(holders, 'A target group cannot go while it is forwarded to'),
          };
    }
    return [finding('TargetGroup', group, decided, context)];
  });
}
