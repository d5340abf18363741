// cloud-provider-aws tags a Service's security group with the cluster alone, so the Service has
// to be read from the group's description or name.
import { createHash } from 'node:crypto';
import { keep } from '../../../../model/cloud/decision.ts';
import type { Exposure } from '../../../../model/cloud/findings.ts';
import { recall } from '../../../../model/cloud/scope.ts';
import { describe, type Named } from '../../../../model/resource.ts';
import type { AwsInventory, AwsRuleContext, SecurityGroup } from './inventory.ts';
import { clusterTag, ownerFrom, ownerTagsOf, type OwnerTags } from './tags.ts';

const NLB_DESCRIPTION = '[k8s] Managed SecurityGroup for LoadBalancer';
const NLB_NAME = /^k8s-[a-z0-9]{1,8}-[a-z0-9]{1,8}-[0-9a-f]{10}$/;

export function serviceOwnerTags(
  group: SecurityGroup,
  inventory: AwsInventory,
  context: AwsRuleContext,
): OwnerTags | undefined {
  const cluster = clusterTag(group.tags, context.clusterName);
  const described = group.description === NLB_DESCRIPTION;
  const forNlb = described || NLB_NAME.test(group.name);
  if (!cluster || !(forNlb || group.name.startsWith('k8s-elb-'))) return undefined;
  const owner =
    (forNlb ? nlbService : classicService)(group, inventory, context) ??
    recall(context.scope, group.id)?.owners[0];
  if (owner) return { owner, evidence: `${cluster}, and was made for ${describe(owner)}` };
  const wholeCluster = described && context.scope.wholeCluster;
  return wholeCluster ? { evidence: `${cluster}, and was made for a Service's NLB` } : undefined;
}

/** Names an unused group whose Service and NLB are both gone, and with them all proof. */
export function unprovenNlbGroup(
  { name, description, tags }: SecurityGroup,
  context: AwsRuleContext,
) {
  const { namespaces } = context.scope;
  if (description !== NLB_DESCRIPTION || !clusterTag(tags, context.clusterName)) return undefined;
  if (namespaces === 'all') return undefined;
  const namespace = namespaces.find((it) => name.startsWith(`k8s-${shortened(it)}-`));
  if (!namespace) return undefined;
  return keep(
    `Its name fits a Service in ${namespace}, but the Service and its load balancer are gone, and a name proves nothing.`,
  );
}

function classicService(
  group: SecurityGroup,
  { classicBalancers }: AwsInventory,
  context: AwsRuleContext,
) {
  const balancerName = group.name.slice('k8s-elb-'.length);
  const [, described, service = ''] = /(\S+) \((\S+)\)$/.exec(group.description) ?? [];
  const balancer = classicBalancers.find(({ name }) => name === balancerName);
  return (
    (described === balancerName ? ownerFrom('Service', service) : undefined) ??
    (balancer && ownerTagsOf(balancer.tags, context.clusterName)?.owner)
  );
}

/** With `NLBSecurityGroupMode=Managed`, the name ends in a hash of the Service's UID. */
function nlbService(group: SecurityGroup, { balancers }: AwsInventory, context: AwsRuleContext) {
  const fits = (owner: Named) =>
    owner.kind === 'Service' && group.name.startsWith(prefixFor(owner));
  // The hash covers the controller's --cluster-name, which is `kubernetes` unless it is set.
  const hashed = context.scope.exposures.find(
    (it) =>
      fits(it) &&
      [context.clusterName, 'kubernetes'].some(
        (name) => group.name === prefixFor(it) + hash(name, it),
      ),
  );
  // This is the controller's own test: the cluster owns the group, and the Service's NLB uses it.
  const attached = balancers
    .filter(({ securityGroups }) => securityGroups.includes(group.id))
    .flatMap(({ tags }) => ownerTagsOf(tags, context.clusterName)?.owner ?? []);
  return hashed ?? attached.find(fits);
}

const shortened = (name = '') => name.replace(/[^a-z0-9]/gi, '').slice(0, 8);
const prefixFor = ({ namespace, name }: Named) => `k8s-${shortened(namespace)}-${shortened(name)}-`;

function hash(clusterName: string, { name, namespace, uid }: Exposure): string {
  return createHash('sha256')
    .update(clusterName + name + namespace + uid)
    .digest('hex')
    .slice(0, 10);
}
