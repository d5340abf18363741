import type { IpPermission } from '@aws-sdk/client-ec2';
import type { GroupRule, SecurityGroup } from '../ownership/inventory.ts';
import { ruleId } from '../ownership/security-group-rules.ts';
import { unless } from '../replies.ts';
import { CHANGED, ifUnchanged, type ResourceType } from '../resource-type.ts';
import { GROUP_NOT_FOUND, readSecurityGroup } from './security-group.ts';

export const securityGroupRules: ResourceType = {
  kind: 'SecurityGroupRule',

  async exists({ uid }, session) {
    const [groupId = ''] = uid.split('_');
    const group = await readSecurityGroup(session, groupId);
    return group?.rules.some((rule) => ruleId(groupId, rule) === uid) ?? false;
  },

  async carryOut({ resource }, attempt) {
    const { aws, options, inventory } = attempt;
    const ruleIn = ({ id, rules }: SecurityGroup) =>
      rules.find((rule) => ruleId(id, rule) === resource.uid);
    const holder = inventory.securityGroups.find(ruleIn);
    if (!holder) throw new Error(`${resource.name} is not part of this survey`);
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
