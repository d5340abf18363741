import { backendOf, isFrontend, keptWithFrontend } from './frontend-nlb.ts';
import { gatewayOf, sharedGatewayApproval } from './gateways.ts';
import { describe } from '../../../../model/resource.ts';
import type { CloudFinding, Exposure } from '../../../../model/cloud/findings.ts';
import {
  answersAt,
  coversNamespace,
  goes,
  keptForUser,
  recall,
  stays,
} from '../../../../model/cloud/scope.ts';
import { balancerNameFor, ownerTagsOf, type OwnerTags } from './tags.ts';
import {
  uidOf,
  type Balancer,
  type AwsRuleContext,
  type AwsInventory,
  type ListenerRoute,
  type Tags,
  type TargetGroup,
} from './inventory.ts';
import { decideRoute } from './listener-rules.ts';
import { toDelete, groupMembers, decideByOwner } from './owners.ts';
import { servesOthers } from './target-groups.ts';
import {
  after,
  whyNotOurs,
  finding,
  isToBeDeleted,
  keep,
  liftProtection,
  byProtectionTag,
  type ResourceDecision,
} from './decision.ts';

/** Whether a balancer's rules and attributes are worth the calls that read them. */
export function needsDetail(tags: Tags, { clusterName, scope }: AwsRuleContext): boolean {
  const ownerTags = ownerTagsOf(tags, clusterName);
  return Boolean(ownerTags && (ownerTags.group ?? decideByOwner(ownerTags, scope)));
}

export function decideBalancers(inventory: AwsInventory, context: AwsRuleContext): CloudFinding[] {
  const all = [...inventory.balancers, ...inventory.classicBalancers];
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
      it.kind === 'Service' && balancerNameFor(it.uid) === balancer.name;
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
  const deletion = report({ ...byOwner, needs });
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
