// The environment's share of a load balancer that stays.
import type { Exposure } from '../../../../model/cloud/findings.ts';
import { goes, named, stays } from '../../../../model/cloud/scope.ts';
import type { AwsRuleContext, AwsInventory, ListenerRoute } from './inventory.ts';
import { decideByOwnTags } from './target-groups.ts';
import { isToBeDeleted, keep, byProtectionTag, type ResourceDecision } from './decision.ts';

/** Undefined for a rule that has nothing to do with the environment. */
export function decideRoute(
  route: ListenerRoute,
  members: Exposure[],
  inventory: AwsInventory,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  const targets = route.targetGroups.map((arn) => {
    const group = inventory.targetGroups.find(({ id }) => id === arn);
    return group && decideByOwnTags(group, context);
  });
  const decided = targets.length > 0 ? byTargets(targets) : byHosts(route, members);
  if (!decided || !isToBeDeleted(decided)) return decided;
  const { hosts } = route;
  const rival = members.find((it) => stays(it) && hosts.some((h) => it.hostnames.includes(h)));
  // A rule with no target group has only its host to go by, and others may share a host.
  if (rival && targets.length === 0) return undefined;
  return byProtectionTag(route.tags) ?? decided;
}

function byTargets(targets: (ResourceDecision | undefined)[]): ResourceDecision | undefined {
  const ours = targets.filter((it) => it !== undefined).filter(isToBeDeleted);
  if (ours.length === 0) return undefined;
  if (ours.length < targets.length) return keep('It also forwards to a target group that stays.');
  return {
    decision: 'delete',
    reason: "It forwards only to this environment's target groups.",
    owners: ours.flatMap(({ owners = [] }) => owners),
    needs: ours.find(({ needs }) => needs)?.needs,
  };
}

/** A redirect or a fixed response. */
function byHosts({ hosts }: ListenerRoute, members: Exposure[]): ResourceDecision | undefined {
  const asking = (host: string) => members.filter((it) => goes(it) && it.hostnames.includes(host));
  if (hosts.length === 0 || hosts.some((host) => asking(host).length === 0)) return undefined;
  return {
    decision: 'delete',
    reason: `It answers only for ${hosts.join(', ')}, which no other member of the group asks for.`,
    owners: [...new Set(hosts.flatMap(asking))].map(named),
  };
}
