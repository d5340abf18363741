import type { IpPermission } from '@aws-sdk/client-ec2';
import {
  after,
  isToBeDeleted,
  keep,
  type ResourceDecision,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import {
  coversNamespace,
  goes,
  keptForUser,
  recall,
  stays,
} from '../../../../model/cloud/scope.ts';
import { describe } from '../../../../model/resource.ts';
import { listOf } from '../../../../model/text.ts';
import { sharedListing, type AwsCall } from '../call.ts';
import { isClusterSecurityGroup } from '../ownership/cluster-wide.ts';
import { finding, unlessKept } from '../ownership/decision.ts';
import {
  uidOf,
  type AwsInventory,
  type AwsRuleContext,
  type GroupRule,
  type SecurityGroup,
} from '../ownership/inventory.ts';
import { decideByOwner, groupMembers, toDelete } from '../ownership/owners.ts';
import { serviceOwnerTags, unprovenNlbGroup } from '../ownership/service-security-groups.ts';
import { ownerTagsOf, type OwnerTags } from '../ownership/tags.ts';
import { collect, tagsFrom, unless, whyBusy } from '../replies.ts';
import { ifUnchanged, listedItem, type AwsResourceType } from '../resource-type.ts';
import { readInterfaces } from './network-interface.ts';

export const GROUP_NOT_FOUND = ['InvalidGroup.NotFound'];

export const securityGroups: AwsResourceType = {
  kinds: ['SecurityGroup'],
  permissions: [
    { policy: 'plan', actions: ['ec2:DescribeSecurityGroups', 'ec2:DescribeNetworkInterfaces'] },
    { policy: 'teardown', actions: ['ec2:DeleteSecurityGroup'], on: ['ec2:security-group/*'] },
  ],

  list: async (session) => ({
    securityGroups: await sharedListing(session, 'security groups', readSecurityGroups),
  }),

  decide: decideSecurityGroups,

  exists: async ({ uid }, session) => (await readSecurityGroup(session, uid)) !== undefined,

  async remove(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.securityGroups, finding);
    return ifUnchanged(before, await readSecurityGroup(attempt, before.id), async ({ id }) => {
      const users = (await readInterfaces(attempt, 'group-id', [id])).map(
        (eni) => `network interface ${eni.id}${eni.description && ` (${eni.description})`}`,
      );
      if (users.length > 0) return { waiting: `It is still held by ${listOf(users)}.` };
      const deletion = aws.ec2.deleteSecurityGroup({ GroupId: id }, options);
      const busy = await whyBusy(deletion, GROUP_NOT_FOUND, ['DependencyViolation']);
      if (!busy) return 'done';
      const naming = (await readSecurityGroups(attempt))
        .filter((other) => other.id !== id && other.rules.some(({ peer }) => peer === id))
        .map((other) => `a rule of ${other.name} (${other.id})`);
      const holders = listOf(naming) || 'something that EC2 has yet to release, or a peered VPC';
      return { waiting: `It is still held by ${holders}. ${busy}` };
    });
  },
};

export async function readSecurityGroup(session: AwsCall, id: string) {
  return (await unless(GROUP_NOT_FOUND, readSecurityGroups(session, [id])))?.[0];
}

export async function readSecurityGroups({ aws, options }: AwsCall, ids?: string[]) {
  const input = ids ? { GroupIds: ids } : { MaxResults: 1000 };
  const pages = aws.sdk.ec2.paginateDescribeSecurityGroups({ client: aws.ec2 }, input, options);
  return (await collect(pages, (page) => page.SecurityGroups)).map((it): SecurityGroup => ({
    id: it.GroupId ?? '',
    name: it.GroupName ?? '',
    description: it.Description ?? '',
    vpcId: it.VpcId,
    tags: tagsFrom(it.Tags),
    rules: [
      ...rulesFrom('ingress', it.IpPermissions),
      ...rulesFrom('egress', it.IpPermissionsEgress),
    ],
  }));
}

function rulesFrom(direction: GroupRule['direction'], permissions: IpPermission[] = []) {
  return permissions.flatMap(({ IpProtocol: protocol = '-1', FromPort, ToPort, ...peers }) => {
    const rule = (peerType: GroupRule['peerType'], peer = '', description?: string): GroupRule => ({
      direction,
      protocol,
      fromPort: FromPort,
      toPort: ToPort,
      peerType,
      peer,
      description,
    });
    const { UserIdGroupPairs = [], IpRanges = [], Ipv6Ranges = [] } = peers;
    return [
      ...UserIdGroupPairs.map((it) => rule('group', it.GroupId, it.Description)),
      ...IpRanges.map((it) => rule('ipv4', it.CidrIp, it.Description)),
      ...Ipv6Ranges.map((it) => rule('ipv6', it.CidrIpv6, it.Description)),
    ];
  });
}

/** `earlier` holds the findings on load balancers. */
function decideSecurityGroups(
  inventory: AwsInventory,
  context: AwsRuleContext,
  earlier: CloudFinding[],
) {
  const found = new Map(earlier.map((it) => [it.resource.uid, it]));
  const balancers = [...inventory.balancers, ...inventory.classicBalancers];
  return inventory.securityGroups.flatMap((group) => {
    const users = balancers.filter(({ securityGroups }) => securityGroups.includes(group.id));
    const going = users.flatMap((it) => found.get(uidOf(it)) ?? []).filter(isToBeDeleted);
    const keeper = users.find((it) => !isToBeDeleted(found.get(uidOf(it))));
    const ownerTags =
      ownerTagsOf(group.tags, context.clusterName) ?? serviceOwnerTags(group, inventory, context);

    const byOwner = ownerTags?.group
      ? decideByGroup(group, ownerTags, going, keeper !== undefined, context)
      : ownerTags
        ? decideByOwner(ownerTags, context.scope)
        : (decideBackendGroup(group, going, context) ??
          decideClusterGroup(group, inventory, context) ??
          (users.length === 0 ? unprovenNlbGroup(group, context) : undefined));
    if (!byOwner) {
      const reason = 'A load balancer that goes uses it, but no tag says that it was made for it.';
      const kept = going.length > 0 ? keep(reason) : nameLeftover(group, inventory, context);
      return kept ? [finding('SecurityGroup', group, kept, context)] : [];
    }
    const first = after(going, 'A security group cannot go while a load balancer uses it');
    const needed = keeper
      ? keep(`Load balancer ${keeper.name} stays, and uses it.`)
      : suppliedByUser(group, context);
    const decided = isToBeDeleted(byOwner) ? (needed ?? { ...byOwner, after: first }) : byOwner;
    return [finding('SecurityGroup', group, unlessKept(decided, group, context), context)];
  });
}

/** An IngressGroup's security group goes or stays with the group's balancer. */
function decideByGroup(
  group: SecurityGroup,
  ownerTags: OwnerTags,
  going: CloudFinding[],
  inUse: boolean,
  { scope }: AwsRuleContext,
): ResourceDecision | undefined {
  const members = groupMembers(ownerTags.group ?? '', scope);
  const involved =
    going.length > 0 ||
    members.some(goes) ||
    coversNamespace(scope, undefined) ||
    isToBeDeleted(recall(scope, group.id));
  if (!involved) return undefined;
  const user = members.find(stays);
  if (user && !inUse) return keptForUser(`${describe(user)} stays in its group.`);
  return toDelete(ownerTags, members.filter(goes), scope);
}

function decideBackendGroup(
  { tags }: SecurityGroup,
  going: CloudFinding[],
  context: AwsRuleContext,
) {
  const cluster = tags['elbv2.k8s.aws/cluster'];
  if (cluster !== context.clusterName || tags['elbv2.k8s.aws/resource'] !== 'backend-sg') {
    return undefined;
  }
  if (!context.scope.wholeCluster) {
    return going.length > 0 ? keep("All of the cluster's load balancers share it.") : undefined;
  }
  const evidence = `elbv2.k8s.aws/cluster=${cluster} and elbv2.k8s.aws/resource=backend-sg`;
  return { ...toDelete({ evidence }, [], context.scope), phase: 'leftovers' as const };
}

/** EKS deletes it with the cluster, but silently leaves it if anything still uses it. */
function decideClusterGroup(
  group: SecurityGroup,
  inventory: AwsInventory,
  context: AwsRuleContext,
): ResourceDecision | undefined {
  if (!context.scope.wholeCluster || !isClusterSecurityGroup(group, inventory, context))
    return undefined;
  const reason = `EKS made it for the cluster ${context.clusterName}.`;
  // The cluster's description goes with the cluster.
  return { decision: 'delete', reason, phase: 'leftovers', memo: { madeByEks: 'true' } };
}

/** Terraform and eksctl put the same tag on groups of their own, so it is only named. */
function nameLeftover(
  { tags }: SecurityGroup,
  { cluster }: AwsInventory,
  { scope, clusterName }: AwsRuleContext,
): ResourceDecision | undefined {
  const key = `kubernetes.io/cluster/${clusterName}`;
  if (!scope.wholeCluster || cluster || tags[key] !== 'owned') return undefined;
  return keep(
    `It is tagged ${key}=owned, but nothing shows that EKS or a controller made it. It may block the deletion of its VPC.`,
  );
}

function suppliedByUser(
  group: SecurityGroup,
  { scope }: AwsRuleContext,
): ResourceDecision | undefined {
  const spellings = [group.id, group.name, group.tags.Name];
  const user = scope.exposures.find(({ annotations }) =>
    Object.entries(annotations).some(
      ([key, value]) =>
        key.endsWith('security-groups') &&
        value.split(',').some((entry) => spellings.includes(entry.trim())),
    ),
  );
  // The annotation goes with its object, and must not be forgotten then.
  const namedBy = user ? describe(user) : recall(scope, group.id)?.memo?.namedBy;
  if (!namedBy) return undefined;
  return { ...keep(`${namedBy} names it in an annotation.`), memo: { namedBy } };
}
