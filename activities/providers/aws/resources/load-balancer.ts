import { isDeepStrictEqual } from 'node:util';
import { defaultBalancerName } from '../../../../model/cloud/balancer-name.ts';
import {
  after,
  isToBeDeleted,
  keep,
  type ResourceDecision,
  type Tags,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding, Exposure } from '../../../../model/cloud/findings.ts';
import {
  answersAt,
  coversNamespace,
  goes,
  keptForUser,
  recall,
  stays,
} from '../../../../model/cloud/scope.ts';
import { describe } from '../../../../model/resource.ts';
import { CHANGED } from '../../resource-type.ts';
import { sharedListing, type AwsCall } from '../call.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { byProtectionTag, finding, liftProtection, whyNotOurs } from '../ownership/decision.ts';
import { backendOf, isFrontend, keptWithFrontend } from '../ownership/frontend-nlb.ts';
import { gatewayOf, sharedGatewayApproval } from '../ownership/gateways.ts';
import {
  uidOf,
  type AwsInventory,
  type AwsRuleContext,
  type Balancer,
  type ListenerRoute,
  type TargetGroup,
} from '../ownership/inventory.ts';
import { decideByOwner, groupMembers, toDelete } from '../ownership/owners.ts';
import { ownerTagsOf, type OwnerTags } from '../ownership/tags.ts';
import { collect, unless, whyBusy } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';
import { decideRoute, readRoutes } from './listener-rule.ts';
import { servesOthers } from './target-group.ts';

const PROTECTION = 'deletion_protection.enabled';

/** Application and network load balancers. Their listeners go with them. */
export const loadBalancers: AwsResourceType = {
  kinds: ['LoadBalancer'],
  permissions: [
    {
      policy: 'plan',
      actions: [
        'elasticloadbalancing:DescribeLoadBalancers',
        'elasticloadbalancing:DescribeLoadBalancerAttributes',
        'elasticloadbalancing:DescribeTags',
      ],
    },
    {
      policy: 'teardown',
      actions: [
        'elasticloadbalancing:DeleteLoadBalancer',
        'elasticloadbalancing:ModifyLoadBalancerAttributes',
      ],
      on: ['elasticloadbalancing:loadbalancer/*'],
    },
  ],
  hostnames: /\.elb\.([a-z0-9-]+\.)?amazonaws\.com(\.cn)?$/,

  async list(session) {
    const balancers = await Promise.all(
      (await sharedListing(session, 'balancers', readBalancers)).map(async (it) =>
        needsDetail(it.tags, session.context) ? withDetail(session, it) : it,
      ),
    );
    return { balancers: balancers.filter((it) => it !== undefined) };
  },

  decide: (inventory, context) => decideBalancers(inventory.balancers, inventory, context),

  exists: async ({ uid }, session) =>
    Boolean((await unless(ELB_NOT_FOUND, readBalancers(session, [uid])))?.length),

  async remove(finding, attempt) {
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
      const busy = await whyBusy(deletion, ELB_NOT_FOUND, ['ResourceInUse']);
      if (!busy) return 'done';
      return {
        waiting: `Another service still uses it, such as a VPC endpoint service or another load balancer's target group. ${busy}`,
      };
    });
  },
};

export async function readBalancers(session: AwsCall, arns?: string[]): Promise<Balancer[]> {
  const { aws, options } = session;
  const input = { LoadBalancerArns: arns };
  const pages = aws.sdk.elbv2.paginateDescribeLoadBalancers({ client: aws.elbv2 }, input, options);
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

/** Whether a balancer's rules and attributes are worth the calls that read them. */
export function needsDetail(tags: Tags, { clusterName, scope }: AwsRuleContext): boolean {
  const ownerTags = ownerTagsOf(tags, clusterName);
  return Boolean(ownerTags && (ownerTags.group ?? decideByOwner(ownerTags, scope)));
}

export function decideBalancers(
  all: Balancer[],
  inventory: AwsInventory,
  context: AwsRuleContext,
): CloudFinding[] {
  const decide = (frontend: boolean, related: (balancer: Balancer) => Related) =>
    all
      .filter((it) => isFrontend(it, context) === frontend)
      .flatMap((it) => decideBalancer(it, inventory, context, related(it)));
  // An ALB and its frontend NLB go together or stay together.
  const albs = decide(false, () => ({}));
  const nlbs = decide(true, (nlb) => {
    const alb = backendOf(nlb, inventory, albs, context);
    const stay = alb && !isToBeDeleted(alb);
    const reason = `It forwards to load balancer ${alb?.resource.name}, which stays.`;
    return { involved: alb !== undefined, kept: stay ? keep(reason) : undefined };
  });
  if (nlbs.length === 0) return albs;
  return [
    ...decide(false, (alb) => ({ kept: keptWithFrontend(alb, inventory, nlbs, context) })),
    ...nlbs,
  ];
}

/** What the other balancer of its stack means for a balancer. */
interface Related {
  involved?: boolean;
  kept?: ResourceDecision;
}

function decideBalancer(
  balancer: Balancer,
  inventory: AwsInventory,
  context: AwsRuleContext,
  related: Related,
): CloudFinding[] {
  const { scope } = context;
  const { addresses } = balancer;
  const report = (decided: ResourceDecision) =>
    finding(balancer.kind, balancer, { ...decided, addresses }, context);
  const ownerTags = ownerTagsOf(balancer.tags, context.clusterName);
  const pointing = scope.exposures.filter((it) => answersAt(addresses, it.addresses));
  const users = [...new Set([...pointing, ...groupMembers(ownerTags?.group ?? '', scope)])];
  const holdsAlb = (arn: string) =>
    inventory.targetGroups.some((group) => group.id === arn && isFrontend(group, context));
  const routes = balancer.routes.filter(
    ({ targetGroups }) => targetGroups.length === 0 || !targetGroups.every(holdsAlb),
  );
  const rules = routes.map((route) => ({
    route,
    decided: decideRoute(route, users, inventory, context),
  }));

  const earlier = recall(scope, uidOf(balancer));
  const involved =
    related.involved === true || earlier !== undefined || rules.some(({ decided }) => decided);
  const byOwner =
    ownerTags &&
    (ownerTags.group
      ? decideByGroup(ownerTags, users, involved, context)
      : decideByOwner(ownerTags, scope));
  if (!ownerTags || !byOwner) {
    const madeFor = (it: Exposure) =>
      it.kind === 'Service' && defaultBalancerName(it.uid) === balancer.name;
    const user = [...users, ...scope.exposures.filter(madeFor)].find(goes);
    const reason = user && `${describe(user)} uses it, but its tags do not name this environment.`;
    return reason ? [report(keep(reason))] : [];
  }

  const { owners = [] } = byOwner;
  const protection = byProtectionTag(balancer.tags);
  const whole = isToBeDeleted(byOwner)
    ? (whyNotOurs(balancer, context, pointing.length > 0 || isToBeDeleted(earlier)) ??
      (ownerTags.group ? undefined : protection))
    : byOwner;
  if (whole) return [report({ ...whole, owners, keepsDns: true })];

  const user = users.find(stays);
  if (user && !ownerTags.group) {
    return [
      report({ ...keptForUser(`${describe(user)} stays, and uses it.`), owners, retained: true }),
    ];
  }
  const sharer = user ? describe(user) : otherUse(rules, ownerTags, inventory, context);
  // A live controller deletes it with its last owner, and lifts its protection to do so.
  const unguarded =
    !user && (balancer.deletionProtection || !ownerTags.group) ? { owners, retained: true } : {};
  const shared =
    protection && !user
      ? { ...protection, owners }
      : sharer
        ? { ...keep(`It is shared: it also serves ${sharer}.`), ...unguarded }
        : related.kept && { ...related.kept, keepsDns: !ownerTags.group };
  if (shared) {
    const ours = rules.flatMap(({ route: { ruleArn, label, tags }, decided }) => {
      if (!ruleArn || !decided) return [];
      const item = { id: ruleArn, name: `${balancer.name} ${label}`, tags };
      return [finding('ListenerRule', item, decided, context)];
    });
    return [report(shared), ...ours];
  }

  const needs = sharedGatewayApproval(balancer, inventory, context) ?? byOwner.needs;
  // Rules that were to go singly, while the balancer was shared, now go with it.
  const contents = routes
    .flatMap(({ ruleArn }) => recall(scope, ruleArn ?? '') ?? [])
    .filter(isToBeDeleted)
    .map(({ resource }) => resource);
  const deletion = report({ ...byOwner, needs, ...(contents.length > 0 && { contents }) });
  if (!balancer.deletionProtection) return [deletion];
  const lift = liftProtection(deletion);
  return [lift, { ...deletion, after: after([lift], 'It has deletion protection') }];
}

function decideByGroup(
  ownerTags: OwnerTags,
  users: Exposure[],
  involved: boolean,
  { scope }: AwsRuleContext,
) {
  const ours = involved || users.some(goes) || coversNamespace(scope, undefined);
  const more = ' Nothing outside this environment uses the group.';
  return ours ? toDelete(ownerTags, users.filter(goes), scope, more) : undefined;
}

/** A target group or rule of the balancer that is not the environment's to remove. */
function otherUse(
  rules: { route: ListenerRoute; decided?: ResourceDecision }[],
  ownerTags: OwnerTags,
  { targetGroups }: AwsInventory,
  context: AwsRuleContext,
): string | undefined {
  const served = new Set(rules.flatMap(({ route }) => route.targetGroups));
  // A person is asked about the other namespaces that a Gateway's own target groups serve.
  const ofGateway = (group: TargetGroup) => {
    const gateway = gatewayOf(group, context);
    return gateway && ownerTags.owner && describe(gateway) === describe(ownerTags.owner);
  };
  const target = targetGroups.find(
    (group) => served.has(group.id) && !ofGateway(group) && servesOthers(group, context),
  );
  if (target) return `target group ${target.name}`;
  // Anyone may add to a group's balancer, so there every rule must be shown to be ours.
  const open = ownerTags.group && !context.scope.wholeCluster;
  const inUse = (route: ListenerRoute) =>
    route.ruleArn !== undefined || route.targetGroups.length > 0;
  const rule = rules.find(
    ({ route, decided }) =>
      byProtectionTag(route.tags) ?? (open && inUse(route) && !isToBeDeleted(decided)),
  );
  return rule?.route.label;
}
