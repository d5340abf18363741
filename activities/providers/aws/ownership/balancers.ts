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
import { balancerNameFor, claimOf, type Claim } from './tags.ts';
import {
  uidOf,
  type Balancer,
  type Context,
  type Inventory,
  type Route,
  type Tags,
  type TargetGroup,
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
  const decide = (frontend: boolean, related: (balancer: Balancer) => Related) =>
    all
      .filter((it) => isFrontend(it, at) === frontend)
      .flatMap((it) => judgeBalancer(it, inventory, at, related(it)));
  // An ALB and its frontend NLB go together or stay together.
  const albs = decide(false, () => ({}));
  const nlbs = decide(true, (nlb) => {
    const alb = backendOf(nlb, inventory, albs, at);
    const stay = alb && !isToBeDeleted(alb);
    const reason = `It forwards to load balancer ${alb?.resource.name}, which stays.`;
    return { involved: alb !== undefined, kept: stay ? keep(reason) : undefined };
  });
  if (nlbs.length === 0) return albs;
  return [
    ...decide(false, (alb) => ({ kept: keptWithFrontend(alb, inventory, nlbs, at) })),
    ...nlbs,
  ];
}

/** What the other balancer of its stack means for a balancer. */
interface Related {
  involved?: boolean;
  kept?: Verdict;
}

function judgeBalancer(
  balancer: Balancer,
  inventory: Inventory,
  at: Context,
  related: Related,
): CloudFinding[] {
  const { scope } = at;
  const { addresses } = balancer;
  const report = (verdict: Verdict) =>
    finding(balancer.kind, balancer, { ...verdict, addresses }, at);
  const claim = claimOf(balancer.tags, at.clusterName);
  const pointing = scope.exposures.filter((it) => answersAt(addresses, it.addresses));
  const users = [...new Set([...pointing, ...groupMembers(claim?.group ?? '', scope)])];
  const holdsAlb = (arn: string) =>
    inventory.targetGroups.some((group) => group.id === arn && isFrontend(group, at));
  const routes = balancer.routes.filter(
    ({ targetGroups }) => targetGroups.length === 0 || !targetGroups.every(holdsAlb),
  );
  const rules = routes.map((route) => ({
    route,
    verdict: routeStanding(route, users, inventory, at),
  }));

  const earlier = recall(scope, uidOf(balancer));
  const involved =
    related.involved === true || earlier !== undefined || rules.some(({ verdict }) => verdict);
  const standing =
    claim &&
    (claim.group ? groupStanding(claim, users, involved, at) : ownerStanding(claim, scope));
  if (!claim || !standing) {
    const madeFor = (it: Exposure) =>
      it.kind === 'Service' && balancerNameFor(it.uid) === balancer.name;
    const user = [...users, ...scope.exposures.filter(madeFor)].find(goes);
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
  // A live controller deletes it with its last owner, and lifts its protection to do so.
  const unguarded =
    !user && (balancer.deletionProtection || !claim.group) ? { owners, retained: true } : {};
  const shared =
    mark && !user
      ? { ...mark, owners }
      : sharer
        ? { ...keep(`It is shared: it also serves ${sharer}.`), ...unguarded }
        : related.kept && { ...related.kept, keepsDns: !claim.group };
  if (shared) {
    const ours = rules.flatMap(({ route: { ruleArn, label, tags }, verdict }) => {
      if (!ruleArn || !verdict) return [];
      const item = { id: ruleArn, name: `${balancer.name} ${label}`, tags };
      return [finding('ListenerRule', item, verdict, at)];
    });
    return [report(shared), ...ours];
  }

  const needs = sharedGatewayApproval(balancer, inventory, at) ?? standing.needs;
  const deletion = report({ ...standing, needs });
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
  // A person is asked about the other namespaces that a Gateway's own target groups serve.
  const ofGateway = (group: TargetGroup) => {
    const gateway = gatewayOf(group, at);
    return gateway && claim.owner && describe(gateway) === describe(claim.owner);
  };
  const target = targetGroups.find(
    (group) => served.has(group.id) && !ofGateway(group) && servesOthers(group, at),
  );
  if (target) return `target group ${target.name}`;
  // Anyone may add to a group's balancer, so there every rule must be shown to be ours.
  const open = claim.group && !at.scope.wholeCluster;
  const inUse = (route: Route) => route.ruleArn !== undefined || route.targetGroups.length > 0;
  const rule = rules.find(
    ({ route, verdict }) => marked(route.tags) ?? (open && inUse(route) && !isToBeDeleted(verdict)),
  );
  return rule?.route.label;
}
