// What EC2 and Elastic Load Balancing refuse, and moto allows.
import { refusal, type Call, type Guard, type Reply } from './call.ts';
import type { LabClients } from './clients.ts';

const PAGE_SIZE = '20';

export function strictNetwork(clients: LabClients): Guard {
  return async (call, next) => {
    const refused = await refuse(call, clients);
    if (refused) return refused;
    if (call.action !== 'DescribeLoadBalancers') return next(call);
    // Small pages, so that a caller that reads only the first is found out.
    return next({ ...call, body: `${call.body}&PageSize=${PAGE_SIZE}` });
  };
}

async function refuse(call: Call, clients: LabClients): Promise<Reply | undefined> {
  const { service, action, params } = call;
  const listed = [...params].filter(([key]) => key.includes('.member.')).map(([, value]) => value);
  if (service.startsWith('elb') && action === 'DescribeTags') {
    if (listed.length > 20) return refusal(call, 'ValidationError', 'At most 20 resources');
    const asked = listed.filter((arn) => arn.includes(':loadbalancer/'));
    const existing = asked.length > 0 ? await balancersOf(clients) : [];
    const gone = asked.find((arn) => !existing.some((it) => it.LoadBalancerArn === arn));
    return gone ? refusal(call, 'LoadBalancerNotFound', `${gone} not found`) : undefined;
  }
  if (service === 'elbv2' && action === 'DeleteLoadBalancer') {
    const input = { LoadBalancerArn: params.get('LoadBalancerArn') ?? '' };
    if (await isTarget(input.LoadBalancerArn, clients)) {
      return refusal(call, 'ResourceInUse', 'It is currently associated with another service');
    }
    const reply = await clients.elbv2.describeLoadBalancerAttributes(input).catch(() => undefined);
    const protection = reply?.Attributes?.find(({ Key }) => Key === 'deletion_protection.enabled');
    if (protection?.Value !== 'true') return undefined;
    return refusal(call, 'OperationNotPermitted', 'Deletion protection is enabled');
  }
  if (action === 'DeleteSecurityGroup') {
    const id = params.get('GroupId') ?? '';
    if (!(await groupsInUse(clients)).includes(id)) return undefined;
    return refusal(call, 'DependencyViolation', `resource ${id} has a dependent object`);
  }
  return undefined;
}

async function isTarget(arn: string, { elbv2 }: LabClients): Promise<boolean> {
  const { TargetGroups = [] } = await elbv2.describeTargetGroups({});
  for (const { TargetGroupArn } of TargetGroups.filter(({ TargetType }) => TargetType === 'alb')) {
    const health = await elbv2.describeTargetHealth({ TargetGroupArn }).catch(() => undefined);
    if (health?.TargetHealthDescriptions?.some(({ Target }) => Target?.Id === arn)) return true;
  }
  return false;
}

async function balancersOf({ elbv2 }: LabClients) {
  return (await elbv2.describeLoadBalancers({ PageSize: 400 })).LoadBalancers ?? [];
}

async function groupsInUse(clients: LabClients): Promise<(string | undefined)[]> {
  const [balancers, classic, interfaces, groups] = await Promise.all([
    balancersOf(clients),
    clients.elb.describeLoadBalancers({ PageSize: 400 }),
    clients.ec2.describeNetworkInterfaces({}),
    clients.ec2.describeSecurityGroups({}),
  ]);
  const peers = (groups.SecurityGroups ?? []).flatMap((group) =>
    [...(group.IpPermissions ?? []), ...(group.IpPermissionsEgress ?? [])]
      .flatMap(({ UserIdGroupPairs = [] }) => UserIdGroupPairs)
      .filter(({ GroupId }) => GroupId !== group.GroupId),
  );
  const attached = (interfaces.NetworkInterfaces ?? []).flatMap(({ Groups = [] }) => Groups);
  return [
    ...[...balancers, ...(classic.LoadBalancerDescriptions ?? [])].flatMap(
      (it) => it.SecurityGroups,
    ),
    ...[...peers, ...attached].map(({ GroupId }) => GroupId),
  ];
}
