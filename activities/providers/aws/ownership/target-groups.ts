import { backendOf, isFrontend } from './frontend-nlb.ts';
import { gatewayOf } from './gateways.ts';
import { describe } from '../../../../model/resource.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  recall,
  keptForUser,
  seeksOrphans,
  stays,
} from '../../../../model/cloud/scope.ts';
import { claimOf, clustersNamed } from './tags.ts';
import { uidOf, type Context, type Inventory, type TargetGroup } from './inventory.ts';
import { groupMembers, memberStanding, ownerStanding, toDelete } from './owners.ts';
import { after, finding, isToBeDeleted, keep, unlessSpared, type Verdict } from './decision.ts';

/** What a target group's own tags and bindings say, before its load balancer is considered. */
export function targetGroupStanding(group: TargetGroup, at: Context): Verdict | undefined {
  const claim = claimOf(group.tags, at.clusterName);
  const verdict = claim && (claim.group ? memberStanding : ownerStanding)(claim, at.scope);
  if (!verdict) return undefined;
  // The controller's own binding, named after the group, outlives an owner that was forced away.
  const binding = bindingsOf(group, at).find(
    (it) => stays(it) && !(seeksOrphans(at.scope) && it.name === group.name),
  );
  if (binding) {
    // A live controller would delete it with its owner. For a Gateway, a person is asked instead.
    const threatened = { owners: verdict.owners ?? [], retained: !gatewayOf(group, at) };
    return { ...keptForUser(`${describe(binding)} stays, and uses it.`), ...threatened };
  }
  return unlessSpared(verdict, group, at);
}

function bindingsOf(group: TargetGroup, { scope }: Context) {
  return scope.exposures.filter(({ targetGroupArn }) => targetGroupArn === group.id);
}

/** Whether there is proof that it serves a neighbour or another cluster. */
export function servesOthers(group: TargetGroup, at: Context): boolean {
  if (clustersNamed(group.tags).some((name) => name !== at.clusterName)) return true;
  const verdict = targetGroupStanding(group, at);
  if (verdict) return verdict.memo?.keptForUser !== undefined;
  return Boolean(claimOf(group.tags, at.clusterName)) || bindingsOf(group, at).some(stays);
}

/** The target group of an IngressGroup's frontend NLB goes with the group's balancers. */
function frontendStanding(
  group: TargetGroup,
  balancers: (CloudFinding | undefined)[],
  at: Context,
) {
  const { scope } = at;
  const claim = claimOf(group.tags, at.clusterName);
  if (!claim?.group || !isFrontend(group, at)) return undefined;
  const members = groupMembers(claim.group, scope);
  const ours =
    [...balancers, recall(scope, group.id)].some(isToBeDeleted) ||
    members.length > 0 ||
    coversNamespace(scope, undefined);
  if (!ours || members.some(stays)) return undefined;
  return unlessSpared(toDelete(claim, members, scope), group, at);
}

/** `earlier` holds the findings on load balancers and their rules. */
export function judgeTargetGroups(inventory: Inventory, earlier: CloudFinding[], at: Context) {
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

    const alb = isFrontend(group, at) ? backendOf(group, inventory, earlier, at) : undefined;
    let verdict = targetGroupStanding(group, at) ?? frontendStanding(group, [...holders, alb], at);
    if (!verdict && (holders.length > 0 || bindingsOf(group, at).some((it) => !stays(it)))) {
      verdict = keep('The environment uses it, but no tag says that it was made for it.');
    }
    if (!verdict) return [];
    if (isToBeDeleted(verdict)) {
      verdict = keeper
        ? { ...keep(`Load balancer ${keeper} stays, and forwards to it.`), owners: verdict.owners }
        : {
            ...verdict,
            needs:
              holders.find(({ needs }) => needs?.kind === 'delete-shared')?.needs ?? verdict.needs,
            after: after(holders, 'A target group cannot go while it is forwarded to'),
          };
    }
    return [finding('TargetGroup', group, verdict, at)];
  });
}
