// Single load balancing resources, with whatever tags the caller wants.
import { randomBytes } from 'node:crypto';
import type { Action } from '@aws-sdk/client-elastic-load-balancing-v2';
import { LAB_ACCOUNT } from '../moto.ts';
import { tagList, type LabClients } from './clients.ts';
import { thing, type Thing } from './things.ts';

type Tags = Record<string, string>;

export type Network = Awaited<ReturnType<typeof createNetwork>>;

/** A name of the shape that the controllers give: cut short, and so no proof of anything. */
export function generatedName(...parts: string[]): string {
  const short = parts.map((part) => part.replace(/[^a-z0-9]/gi, '').slice(0, 8));
  return ['k8s', ...short, randomBytes(5).toString('hex')].join('-');
}

const tagsOrNone = (tags: Tags) => (Object.keys(tags).length > 0 ? tagList(tags) : undefined);

function forwardTo(...groups: Thing[]): Action[] {
  if (groups.length === 0) {
    const FixedResponseConfig = { StatusCode: '404', ContentType: 'text/plain' };
    return [{ Type: 'fixed-response', FixedResponseConfig }];
  }
  if (groups.length === 1) return [{ Type: 'forward', TargetGroupArn: groups[0]?.id }];
  const TargetGroups = groups.map(({ id }) => ({ TargetGroupArn: id, Weight: 1 }));
  return [{ Type: 'forward', ForwardConfig: { TargetGroups } }];
}

/** A VPC with two subnets. */
export async function createNetwork({ ec2, elb, elbv2 }: LabClients) {
  const VpcId = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId ?? '';
  const Subnets: string[] = [];
  for (const [i, zone] of ['a', 'b'].entries()) {
    const AvailabilityZone = LAB_ACCOUNT.region + zone;
    const { Subnet } = await ec2.createSubnet({
      VpcId,
      AvailabilityZone,
      CidrBlock: `10.0.${i}.0/24`,
    });
    Subnets.push(Subnet?.SubnetId ?? '');
  }
  let priority = 0;

  return {
    vpcId: VpcId,
    subnets: Subnets,

    async securityGroup(name: string, tags: Tags = {}, Description = name) {
      const { GroupId = '' } = await ec2.createSecurityGroup({
        VpcId,
        GroupName: name,
        Description,
      });
      if (tagsOrNone(tags)) await ec2.createTags({ Resources: [GroupId], Tags: tagList(tags) });
      const read = () => ec2.describeSecurityGroups({ GroupIds: [GroupId] });
      return thing('SecurityGroup', GroupId, name, read);
    },

    /** Lets a security group, or else the VPC's range, reach a port. */
    async allow(holder: Thing, port: number, from?: Thing, Description?: string) {
      const peer = from
        ? { UserIdGroupPairs: [{ GroupId: from.id, Description }] }
        : { IpRanges: [{ CidrIp: '10.0.0.0/16', Description }] };
      const IpPermissions = [{ IpProtocol: 'tcp', FromPort: port, ToPort: port, ...peer }];
      await ec2.authorizeSecurityGroupIngress({ GroupId: holder.id, IpPermissions });
      const id = [holder.id, 'ingress', 'tcp', port, port, from?.id ?? '10.0.0.0/16'].join('_');
      return thing('SecurityGroupRule', id, `${holder.name} ${port}`, async () => {
        const { SecurityGroups } = await ec2.describeSecurityGroups({ GroupIds: [holder.id] });
        return SecurityGroups?.[0]?.IpPermissions?.some((it) => it.FromPort === port) ?? false;
      });
    },

    async targetGroup(
      Name: string,
      tags: Tags = {},
      Protocol: 'HTTP' | 'TCP' = 'HTTP',
      alb?: Thing,
    ) {
      const input = {
        Name,
        VpcId,
        Protocol,
        Port: 80,
        Tags: tagsOrNone(tags),
        TargetType: alb && ('alb' as const),
      };
      const arn = (await elbv2.createTargetGroup(input)).TargetGroups?.[0]?.TargetGroupArn ?? '';
      if (alb)
        await elbv2.registerTargets({ TargetGroupArn: arn, Targets: [{ Id: alb.id, Port: 80 }] });
      const read = () => elbv2.describeTargetGroups({ TargetGroupArns: [arn] });
      return thing('TargetGroup', arn, Name, read);
    },

    /** With one listener, whose default action forwards to `target` or else answers 404. */
    async balancer(Name: string, tags: Tags = {}, options: BalancerOptions = {}) {
      const { type: Type = 'application', groups = [], target } = options;
      const SecurityGroups = groups.map(({ id }) => id);
      const input = { Name, Type, Subnets, SecurityGroups, Tags: tagsOrNone(tags) };
      const [made] = (await elbv2.createLoadBalancer(input)).LoadBalancers ?? [];
      const { LoadBalancerArn = '', DNSName = '' } = made ?? {};
      const { Listeners } = await elbv2.createListener({
        LoadBalancerArn,
        Port: 80,
        Protocol: Type === 'network' ? 'TCP' : 'HTTP',
        DefaultActions: target ? forwardTo(target) : forwardTo(),
      });
      const protect = () => {
        const Attributes = [{ Key: 'deletion_protection.enabled', Value: 'true' }];
        return elbv2.modifyLoadBalancerAttributes({ LoadBalancerArn, Attributes });
      };
      if (options.deletionProtection) await protect();
      const read = () => elbv2.describeLoadBalancers({ LoadBalancerArns: [LoadBalancerArn] });
      const listenerArn = Listeners?.[0]?.ListenerArn;
      return {
        ...thing('LoadBalancer', LoadBalancerArn, Name, read),
        dnsName: DNSName,
        listenerArn,
        protect,
      };
    },

    async rule({ listenerArn }: { listenerArn?: string }, host: string, ...targets: Thing[]) {
      const { Rules } = await elbv2.createRule({
        ListenerArn: listenerArn,
        Priority: ++priority,
        Conditions: [{ Field: 'host-header', HostHeaderConfig: { Values: [host] } }],
        Actions: forwardTo(...targets),
      });
      const arn = Rules?.[0]?.RuleArn ?? '';
      return thing('ListenerRule', arn, host, () => elbv2.describeRules({ RuleArns: [arn] }));
    },

    async classicBalancer(name: string, tags: Tags = {}, groups: Thing[] = []) {
      const { DNSName = '' } = await elb.createLoadBalancer({
        LoadBalancerName: name,
        Listeners: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort: 30080 }],
        Subnets,
        SecurityGroups: groups.map(({ id }) => id),
        Tags: tagsOrNone(tags),
      });
      const read = () => elb.describeLoadBalancers({ LoadBalancerNames: [name] });
      return { ...thing('ClassicLoadBalancer', name, name, read), dnsName: DNSName };
    },
  };
}

export interface BalancerOptions {
  type?: 'application' | 'network';
  groups?: Thing[];
  target?: Thing;
  deletionProtection?: boolean;
}
