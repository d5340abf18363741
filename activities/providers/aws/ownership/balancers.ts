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
import { claimOf, type Claim } from './tags.ts';
import {
  uidOf,
  type Balancer,
  type Context,
  type Inventory,
  type Route,
  type Tags,
} from './inventory.ts';
import { routeStanding } from './listener-rules.ts';
import { toDelete, groupMembers, ownerStanding } from './owners.ts';
import { servesOthers } from './target-groups.ts';
import {
  after,
  disowned,
  finding,
  isToBeDeleted,
  keep,
  liftProtection,
  marked,
  type Verdict,
} from './decision.ts';

/** Whether a balancer's rules and attributes are worth the calls that read them. */
export function needsDetail(tags: Tags, { clusterName, scope }: Context): boolean {
  const claim = claimOf(tags, clusterName);
  return Boolean(claim && (claim.group ?? ownerStanding(claim, scope)));
}

export function judgeBalancers(inventory: Inventory, at: Context): CloudFinding[] {
  const all = [...inventory.balancers, ...inventory.classicBalancers];
  return all.flatMap((balancer) => judgeBalancer(balancer, inventory, at));
}

function judgeBalancer(balancer: Balancer, inventory: Inventory, at: Context): CloudFinding[] {
  const { scope } = at;
  const { addresses } = balancer;
  const report = (verdict: Verdict) =>
    finding(balancer.kind, balancer, { ...verdict, addresses }, at);
  const claim = claimOf(balancer.tags, at.clusterName);
  const pointing = scope.exposures.filter((it) => answersAt(addresses, it.addresses));
  const users = [...new Set([...pointing, ...groupMembers(claim?.group ?? '', scope)])];
  const rules = balancer.routes.map((route) => ({
    route,
    verdict: routeStanding(route, users, inventory, at),
  }));

  const earlier = recall(scope, uidOf(balancer));
  const involved = earlier !== undefined || rules.some(({ verdict }) => verdict);
  const standing =
    claim &&
    (claim.group ? groupStanding(claim, users, involved, at) : ownerStanding(claim, scope));
  if (!claim || !standing) {
    const user = users.find(goes);
    const reason = user && `${describe(user)} uses it, but its tags do not name this environment.`;
    return reason ? [report(keep(reason))] : [];
  }

  const { owners = [] } = standing;
  const mark = marked(balancer.tags);
  const whole = isToBeDeleted(standing)
    ? (disowned(balancer, at, pointing.length > 0 || isToBeDeleted(earlier)) ??
      (claim.group ? undefined : mark))
    : standing;
  if (whole) return [report({ ...whole, owners, keepsDns: true })];

  const user = users.find(stays);
  if (user && !claim.group) {
    return [
      report({ ...keptForUser(`${describe(user)} stays, and uses it.`), owners, retained: true }),
    ];
  }
  const sharer = user ? describe(user) : otherUse(rules, claim, inventory, at);
  // With no member left, a live controller deletes it, and lifts its protection to do so.
  const unguarded = !user && balancer.deletionProtection ? { owners, retained: true } : {};
  const shared =
    mark && !user
      ? { ...mark, owners }
      : sharer && { ...keep(`It is shared: it also serves ${sharer}.`), ...unguarded };
  if (shared) {
    const ours = rules.flatMap(({ route: { ruleArn, label, tags }, verdict }) => {
      if (!ruleArn || !verdict) return [];
      const item = { id: ruleArn, name: `${balancer.name} ${label}`, tags };
      return [finding('ListenerRule', item, verdict, at)];
    });
    return [report(shared), ...ours];
  }

  const deletion = report(standing);
  if (!balancer.deletionProtection) return [deletion];
  const lift = liftProtection(deletion);
  return [lift, { ...deletion, after: after([lift], 'It has deletion protection') }];
}

function groupStanding(claim: Claim, users: Exposure[], involved: boolean, { scope }: Context) {
  const ours = involved || users.some(goes) || coversNamespace(scope, undefined);
  const more = ' Nothing outside this environment uses the group.';
  return ours ? toDelete(claim, users.filter(goes), scope, more) : undefined;
}

/** A target group or rule of the balancer that is not the environment's to remove. */
function otherUse(
  rules: { route: Route; verdict?: Verdict }[],
  claim: Claim,
  { targetGroups }: Inventory,
  at: Context,
): string | undefined {
  const served = new Set(rules.flatMap(({ route }) => route.targetGroups));
  const target = targetGroups.find((group) => served.has(group.id) && servesOthers(group, at));
  if (target) return `target group ${target.name}`;
  // Anyone may add to a group's balancer, so there every rule must be shown to be ours.
  const open = claim.group && !at.scope.wholeCluster;
  const inUse = (route: Route) => route.ruleArn !== undefined || route.targetGroups.length > 0;
  const rule = rules.find(
    ({ route, verdict }) => marked(route.tags) ?? (open && inUse(route) && !isToBeDeleted(verdict)),
  );
  return rule?.route.label;
}
