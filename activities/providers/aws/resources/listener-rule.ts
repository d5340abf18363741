// The environment's share of a load balancer that stays.
import { isDeepStrictEqual } from 'node:util';
import type { Action, Rule } from '@aws-sdk/client-elastic-load-balancing-v2';
import { isToBeDeleted, keep, type ResourceDecision } from '../../../../model/cloud/decision.ts';
import type { Exposure } from '../../../../model/cloud/findings.ts';
import { goes, named, stays } from '../../../../model/cloud/scope.ts';
import { CHANGED } from '../../resource-type.ts';
import type { AwsCall } from '../call.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { byProtectionTag } from '../ownership/decision.ts';
import type { AwsInventory, AwsRuleContext, ListenerRoute } from '../ownership/inventory.ts';
import { collect, unless } from '../replies.ts';
import type { AwsResourceType } from '../resource-type.ts';
import { decideByOwnTags } from './target-group.ts';

/** Listed and decided with their load balancer. */
export const listenerRules: AwsResourceType = {
  kinds: ['ListenerRule'],
  permissions: [
    {
      policy: 'plan',
      actions: [
        'elasticloadbalancing:DescribeListeners',
        'elasticloadbalancing:DescribeRules',
        'elasticloadbalancing:DescribeTags',
      ],
    },
    {
      policy: 'teardown',
      actions: ['elasticloadbalancing:DeleteRule'],
      on: ['elasticloadbalancing:listener-rule/*'],
    },
  ],

  async exists({ uid }, { aws, options }) {
    const reply = await unless(
      ELB_NOT_FOUND,
      aws.elbv2.describeRules({ RuleArns: [uid] }, options),
    );
    return Boolean(reply?.Rules?.length);
  },

  async remove({ resource: { uid: RuleArn } }, attempt) {
    const { aws, options, inventory } = attempt;
    const before = inventory.balancers
      .flatMap((it) => it.routes)
      .find((it) => it.ruleArn === RuleArn);
    const reply = await unless(
      ELB_NOT_FOUND,
      aws.elbv2.describeRules({ RuleArns: [RuleArn] }, options),
    );
    const [now] = await routesFrom(attempt, reply?.Rules ?? [], '');
    if (!now) return 'done';
    // The controller rewrites rules in place, so the same ARN may now serve someone else.
    if (!isDeepStrictEqual({ ...now, label: '' }, { ...before, label: '' })) return CHANGED;
    await unless(ELB_NOT_FOUND, aws.elbv2.deleteRule({ RuleArn }, options));
    return 'done';
  },
};

export async function readRoutes(
  session: AwsCall,
  LoadBalancerArn: string,
): Promise<ListenerRoute[]> {
  const { aws, options } = session;
  const config = { client: aws.elbv2 };
  const pages = aws.sdk.elbv2.paginateDescribeListeners(config, { LoadBalancerArn }, options);
  const listeners = await collect(pages, (page) => page.Listeners);
  const routes = listeners.map(async ({ ListenerArn, Port, Protocol, DefaultActions }) => {
    const label = `the default action of port ${Port}`;
    const fallback = { label, hosts: [], targetGroups: targetsOf(DefaultActions), tags: {} };
    if (!Protocol?.startsWith('HTTP')) return [fallback];
    const rulePages = aws.sdk.elbv2.paginateDescribeRules(config, { ListenerArn }, options);
    const rules = await unless(
      ['ListenerNotFound'],
      collect(rulePages, (page) => page.Rules),
    );
    return [fallback, ...(await routesFrom(session, rules ?? [], ` of port ${Port}`))];
  });
  return (await Promise.all(routes)).flat();
}

async function routesFrom(
  session: AwsCall,
  rules: Rule[],
  where: string,
): Promise<ListenerRoute[]> {
  const items = rules
    .filter((rule) => !rule.IsDefault)
    .map((rule) => ({ id: rule.RuleArn ?? '', rule }));
  return (await withTags(session, items)).map(({ id, rule, tags }) => ({
    ruleArn: id,
    label: `rule ${rule.Priority}${where}`,
    hosts: (rule.Conditions ?? [])
      .filter(({ Field }) => Field === 'host-header')
      .flatMap(({ HostHeaderConfig, Values }) => HostHeaderConfig?.Values ?? Values ?? [])
      .map((host) => host.toLowerCase()),
    targetGroups: targetsOf(rule.Actions),
    tags,
  }));
}

function targetsOf(actions: Action[] = []): string[] {
  const targets = actions.flatMap((action) => [
    action,
    ...(action.ForwardConfig?.TargetGroups ?? []),
  ]);
  return [...new Set(targets.flatMap(({ TargetGroupArn }) => TargetGroupArn ?? []))];
}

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
