import { isDeepStrictEqual } from 'node:util';
import {
  paginateDescribeListeners,
  paginateDescribeRules,
  type Action,
  type Rule,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import type { ListenerRoute } from '../ownership/inventory.ts';
import type { AwsCall } from '../connection.ts';
import { ELB_NOT_FOUND, withTags } from '../elbv2-tags.ts';
import { collect, unless } from '../replies.ts';
import { CHANGED, type ResourceType } from '../resource-type.ts';

export const listenerRules: ResourceType = {
  kind: 'ListenerRule',

  async exists({ uid }, { aws, options }) {
    const reply = await unless(
      ELB_NOT_FOUND,
      aws.elbv2.describeRules({ RuleArns: [uid] }, options),
    );
    return Boolean(reply?.Rules?.length);
  },

  async carryOut({ resource: { uid: RuleArn } }, attempt) {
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
  const pages = paginateDescribeListeners(config, { LoadBalancerArn }, options);
  const listeners = await collect(pages, (page) => page.Listeners);
  const routes = listeners.map(async ({ ListenerArn, Port, Protocol, DefaultActions }) => {
    const label = `the default action of port ${Port}`;
    const fallback = { label, hosts: [], targetGroups: targetsOf(DefaultActions), tags: {} };
    if (!Protocol?.startsWith('HTTP')) return [fallback];
    const rulePages = paginateDescribeRules(config, { ListenerArn }, options);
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
