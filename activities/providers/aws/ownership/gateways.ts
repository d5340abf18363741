// A Gateway's load balancer carries the routes of any namespace that attaches to it.
import type { CloudFinding, Exposure } from '../../../../model/cloud/findings.ts';
import { stays } from '../../../../model/cloud/scope.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import { listOf } from '../../../../model/text.ts';
import type { AwsInventory, AwsRuleContext, Balancer, TargetGroup } from './inventory.ts';
import { ownerTagsOf } from './tags.ts';

/** The Gateway that the controller made this for. */
export function gatewayOf(
  { tags }: Pick<Balancer, 'tags'>,
  context: AwsRuleContext,
): Named | undefined {
  const owner = ownerTagsOf(tags, context.clusterName)?.owner;
  return owner?.kind === 'Gateway' ? owner : undefined;
}

/** The question to ask, if a route or binding that stays gets its traffic through the balancer. */
export function sharedGatewayApproval(
  balancer: Balancer,
  { targetGroups }: AwsInventory,
  context: AwsRuleContext,
): CloudFinding['needs'] {
  const gateway = gatewayOf(balancer, context);
  if (!gateway) return undefined;
  const served = targetGroups.filter(({ id }) =>
    balancer.routes.some((route) => route.targetGroups.includes(id)),
  );
  const hosts = balancer.routes.flatMap((route) => route.hosts);
  const asksForHost = ({ kind, hostnames, gateways }: Exposure) =>
    kind.endsWith('Route') &&
    hostnames.some((host) => hosts.includes(host)) &&
    (gateways?.some((it) => it.name === gateway.name && it.namespace === gateway.namespace) ??
      true);
  const users = context.scope.exposures.filter(
    (it) => stays(it) && (asksForHost(it) || served.some((group) => serves(group, it, context))),
  );
  if (users.length === 0) return undefined;
  return {
    kind: 'delete-shared',
    cause: `shared:${describe(gateway)}`,
    reason: `The load balancer of ${describe(gateway)} also serves ${listOf(users.map(describe))}, outside the environment. Approving deletes it all the same, and that traffic stops.`,
    leaks: [],
    gate: true,
  };
}

/** The resource tag is `<gateway>:<route namespace>-<route name>:<route kind>-<service>:<port>`. */
function serves(group: TargetGroup, user: Exposure, context: AwsRuleContext): boolean {
  const { kind, namespace, name, targetGroupArn } = user;
  const tag = ownerTagsOf(group.tags, context.clusterName)?.resourceTag ?? '';
  return targetGroupArn === group.id || tag.includes(`:${namespace}-${name}:${kind}-`);
}
