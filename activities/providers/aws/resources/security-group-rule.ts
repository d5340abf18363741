// Rules in other security groups, the nodes' above all, that name something that goes.
import type { IpPermission } from '@aws-sdk/client-ec2';
import { defaultBalancerName } from '../../../../model/cloud/balancer-name.ts';
import {
  after,
  isToBeDeleted,
  keep,
  type ResourceDecision,
} from '../../../../model/cloud/decision.ts';
import type { CloudFinding } from '../../../../model/cloud/findings.ts';
import { goes, named, recall } from '../../../../model/cloud/scope.ts';
import { unproven } from '../../../../model/cloud/unproven.ts';
import { describe } from '../../../../model/resource.ts';
import { CHANGED } from '../../resource-type.ts';
import { byProtectionTag, finding } from '../ownership/decision.ts';
import type {
  AwsInventory,
  AwsRuleContext,
  GroupRule,
  SecurityGroup,
} from '../ownership/inventory.ts';
import { clusterTag } from '../ownership/tags.ts';
import { unless } from '../replies.ts';
import { ifUnchanged, type AwsResourceType } from '../resource-type.ts';
import { GROUP_NOT_FOUND, readSecurityGroup } from './security-group.ts';

export const securityGroupRules: AwsResourceType = {
  kinds: ['SecurityGroupRule'],
  permissions: [
    {
      policy: 'teardown',
      actions: ['ec2:RevokeSecurityGroupEgress', 'ec2:RevokeSecurityGroupIngress'],
      on: ['ec2:security-group/*'],
    },
  ],

  revise: withGroupRules,

  async exists({ uid }, session) {
    const [groupId = ''] = uid.split('_');
    const group = await readSecurityGroup(session, groupId);
    return group?.rules.some((rule) => ruleId(groupId, rule) === uid) ?? false;
  },

  async remove({ resource }, attempt) {
    const { aws, options, inventory } = attempt;
    const ruleIn = ({ id, rules }: SecurityGroup) =>
      rules.find((rule) => ruleId(id, rule) === resource.uid);
    const holder = inventory.securityGroups.find(ruleIn);
    if (!holder) throw new Error(`${resource.name} was not listed`);
    return ifUnchanged(holder, await readSecurityGroup(attempt, holder.id), async (now) => {
      const rule = ruleIn(now);
      if (!rule) return 'done';
      if (rule.description !== ruleIn(holder)?.description) return CHANGED;
      const input = { GroupId: holder.id, IpPermissions: [permissionFor(rule)] };
      await unless<unknown>(
        [...GROUP_NOT_FOUND, 'InvalidPermission.NotFound'],
        rule.direction === 'ingress'
          ? aws.ec2.revokeSecurityGroupIngress(input, options)
          : aws.ec2.revokeSecurityGroupEgress(input, options),
      );
      return 'done';
    });
  },
};

function permissionFor({ protocol, fromPort, toPort, peerType, peer }: GroupRule): IpPermission {
  const peers = {
    group: { UserIdGroupPairs: [{ GroupId: peer }] },
    ipv4: { IpRanges: [{ CidrIp: peer }] },
    ipv6: { Ipv6Ranges: [{ CidrIpv6: peer }] },
  };
  return { IpProtocol: protocol, FromPort: fromPort, ToPort: toPort, ...peers[peerType] };
}

function ruleId(groupId: string, rule: GroupRule): string {
  const { direction, protocol, fromPort = 0, toPort = 0, peer } = rule;
  return [groupId, direction, protocol, fromPort, toPort, peer].join('_');
}

/** Returns `earlier` with the rules added, and each security group ordered after its rules. */
function withGroupRules(inventory: AwsInventory, context: AwsRuleContext, earlier: CloudFinding[]) {
  const found = new Map(earlier.map((it) => [it.resource.uid, it]));
  const rules = inventory.securityGroups.flatMap((holder) =>
    holder.rules.flatMap((rule) => {
      const peer = rule.peer === holder.id ? undefined : found.get(rule.peer);
      const decided =
        peer && isToBeDeleted(peer)
          ? namesGroup(rule, holder, peer, isToBeDeleted(found.get(holder.id)), context)
          : namesBalancer(rule, holder, earlier, context);
      if (!decided) return [];
      const ports = rule.fromPort === undefined ? 'all' : `${rule.fromPort}-${rule.toPort}`;
      const name = `${holder.name} ${rule.direction} ${ports} ${rule.peer}`;
      const item = { id: ruleId(holder.id, rule), name, tags: {} };
      const held =
        byProtectionTag(holder.tags) &&
        keep(`${holder.name} is tagged unwind/protect or unwind/retain.`);
      return [{ peer, rule: finding('SecurityGroupRule', item, held ?? decided, context) }];
    }),
  );
  const ordered = earlier.map((it): CloudFinding => {
    const naming = rules.filter(({ peer }) => peer === it).map(({ rule }) => rule);
    const kept = naming.find((rule) => !isToBeDeleted(rule));
    if (kept) {
      const reason = `The rule ${kept.resource.name} stays, and names it.`;
      return { ...it, decision: 'keep', reason, after: [], needs: undefined };
    }
    const first = after(naming, "A security group cannot go while another's rule names it");
    return { ...it, after: [...it.after, ...first] };
  });
  // The other rules that name a group which now stays have no cause to go.
  const staying = new Set(rules.filter(({ rule }) => !isToBeDeleted(rule)).map(({ peer }) => peer));
  const needed = rules.filter(
    ({ peer, rule }) => !peer || !staying.has(peer) || !isToBeDeleted(rule),
  );
  return [...ordered, ...needed.map(({ rule }) => rule)];
}

function namesGroup(
  rule: GroupRule,
  holder: SecurityGroup,
  peer: CloudFinding,
  holderGoes: boolean,
  { clusterName }: AwsRuleContext,
): ResourceDecision {
  const controllers =
    holderGoes ||
    rule.description === 'elbv2.k8s.aws/targetGroupBinding=shared' ||
    clusterTag(holder.tags, clusterName) !== undefined;
  const { name, uid } = peer.resource;
  const doubt = `Security group ${name} cannot go while rules in other groups name it, and nothing shows that a controller made these rules.`;
  return {
    decision: 'delete',
    reason: `It names security group ${name}, which goes.`,
    owners: peer.owners,
    after: peer.after.map((first) => ({ ...first, reason: 'Traffic needs it until then' })),
    phase: peer.phase,
    needs: peer.needs ?? (controllers ? undefined : unproven(uid, doubt)),
  };
}

/** The cloud provider describes a network load balancer's node rules with the balancer's name. */
function namesBalancer(
  rule: GroupRule,
  holder: SecurityGroup,
  earlier: CloudFinding[],
  { scope }: AwsRuleContext,
): ResourceDecision | undefined {
  const name = /^kubernetes\.io\/rule\/nlb\/(?:client|health)=(.+)$/.exec(rule.description ?? '');
  if (!name) return undefined;
  const isIt = ({ resource }: CloudFinding) =>
    resource.kind === 'LoadBalancer' && resource.name === name[1];
  const reason = `Its description is ${rule.description}, and that load balancer goes.`;
  const present = earlier.findLast(isIt);
  if (present) {
    const first = after([present], 'Traffic needs it until then');
    const { owners } = present;
    return isToBeDeleted(present)
      ? { decision: 'delete', reason, owners, after: first }
      : undefined;
  }
  const service = scope.exposures.find((it) => goes(it) && defaultBalancerName(it.uid) === name[1]);
  if (service) {
    const made = `Its description names the load balancer of ${describe(service)}.`;
    return { decision: 'delete', reason: made, owners: [named(service)] };
  }
  const gone = [recall(scope, ruleId(holder.id, rule)), ...scope.remembered.filter(isIt)];
  const proof = gone.find(isToBeDeleted);
  return proof && { decision: 'delete', reason, owners: proof.owners };
}
