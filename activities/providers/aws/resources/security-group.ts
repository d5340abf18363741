import { paginateDescribeSecurityGroups, type IpPermission } from '@aws-sdk/client-ec2';
import type { GroupRule, SecurityGroup } from '../ownership/inventory.ts';
import { listOf } from '../../../../model/text.ts';
import { sharedListing, type AwsCall } from '../connection.ts';
import { collect, deleteUnlessBusy, tagsFrom, unless } from '../replies.ts';
import { ifUnchanged, listedItem, type ResourceType } from '../resource-type.ts';
import { readInterfaces } from './network-interface.ts';

export const GROUP_NOT_FOUND = ['InvalidGroup.NotFound'];

export const securityGroups: ResourceType = {
  kind: 'SecurityGroup',

  find: async (session) => ({
    securityGroups: await sharedListing(session, 'security groups', readSecurityGroups),
  }),

  exists: async ({ uid }, session) => (await readSecurityGroup(session, uid)) !== undefined,

  async carryOut(finding, attempt) {
    const { aws, options } = attempt;
    const before = listedItem(attempt.inventory.securityGroups, finding);
    return ifUnchanged(before, await readSecurityGroup(attempt, before.id), async ({ id }) => {
      const users = (await readInterfaces(attempt, 'group-id', [id])).map(
        (eni) => `network interface ${eni.id}${eni.description && ` (${eni.description})`}`,
      );
      if (users.length > 0) return { waiting: `It is still held by ${listOf(users)}.` };
      const deletion = aws.ec2.deleteSecurityGroup({ GroupId: id }, options);
      if (await deleteUnlessBusy(deletion, GROUP_NOT_FOUND, ['DependencyViolation'])) return 'done';
      const naming = (await readSecurityGroups(attempt))
        .filter((other) => other.id !== id && other.rules.some(({ peer }) => peer === id))
        .map((other) => `a rule of ${other.name} (${other.id})`);
      const holders = listOf(naming) || 'something that EC2 has yet to release, or a peered VPC';
      return { waiting: `It is still held by ${holders}.` };
    });
  },
};

export async function readSecurityGroup(session: AwsCall, id: string) {
  return (await unless(GROUP_NOT_FOUND, readSecurityGroups(session, [id])))?.[0];
}

export async function readSecurityGroups({ aws, options }: AwsCall, ids?: string[]) {
  const input = ids ? { GroupIds: ids } : { MaxResults: 1000 };
  const pages = paginateDescribeSecurityGroups({ client: aws.ec2 }, input, options);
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
