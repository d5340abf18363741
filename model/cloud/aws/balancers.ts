import { describe } from '../../resource.ts';
import type { CloudFinding, Exposure } from '../findings.ts';
import { answersAt, coversNamespace, goes, keptForUser, recall, stays } from '../scope.ts';
import { claimOf, type Claim } from './claims.ts';
import { uidOf, type Balancer, type Context, type Inventory, type Tags } from './inventory.ts';
import { routeStanding } from './listener-rules.ts';
import { doomed, groupMembers, ownerStanding } from './standing.ts';
import { servesOthers } from './target-groups.ts';
import { after, finding, isDoomed, keep, liftProtection, spared, type Verdict } from './verdict.ts';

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
  const whole = spared(balancer, at, pointing.length > 0 || isDoomed(earlier));
  if (whole ?? !isDoomed(standing)) {
    return [report({ ...(whole ?? standing), owners, keepsDns: true })];
  }

  const user = users.find(stays);
  if (user && !claim.group) {
    return [report({ ...keptForUser(`${describe(user)} stays, and uses it.`), owners })];
  }
  const foreignTarget = inventory.targetGroups.find(
    (group) =>
      balancer.routes.some(({ targetGroups }) => targetGroups.includes(group.id)) &&
      servesOthers(group, at),
  );
  // Anyone may add to a group's balancer, so there every rule must be shown to be ours.
  const foreignRule = rules.find(({ route, verdict }) => {
    if (verdict) return !isDoomed(verdict) && (claim.group ?? route.ruleArn);
    return claim.group && !scope.wholeCluster && (route.ruleArn ?? route.targetGroups.length > 0);
  });
  const sharer =
    (user && describe(user)) ??
    (foreignTarget && `target group ${foreignTarget.name}`) ??
    foreignRule?.route.label;
  if (sharer) {
    const ours = rules.flatMap(({ route: { ruleArn, label, tags }, verdict }) => {
      if (!ruleArn || !verdict) return [];
      const item = { id: ruleArn, name: `${balancer.name} ${label}`, tags };
      return [finding('ListenerRule', item, verdict, at)];
    });
    return [report(keep(`It is shared: it also serves ${sharer}.`)), ...ours];
  }

  const deletion = report(standing);
  if (!balancer.deletionProtection) return [deletion];
  const lift = liftProtection(deletion);
  return [lift, { ...deletion, after: after([lift], 'It has deletion protection') }];
}

function groupStanding(claim: Claim, users: Exposure[], involved: boolean, { scope }: Context) {
  const ours = involved || users.some(goes) || coversNamespace(scope, undefined);
  const more = ' Nothing outside this environment uses the group.';
  return ours ? doomed(claim, users.filter(goes), scope, more) : undefined;
}
