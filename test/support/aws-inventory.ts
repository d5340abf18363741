// Plain inventories for the AWS rules. Every item's id is its name.
import { aws } from '../../activities/providers/aws/index.ts';
import { withClusterRules } from '../../activities/providers/aws/ownership/cluster-wide.ts';
import type {
  AwsInventory,
  Balancer,
  GroupRule,
  ListenerRoute,
  SecurityGroup,
  TargetGroup,
} from '../../activities/providers/aws/ownership/inventory.ts';
import { replacement } from '../../activities/providers/aws/resources/cluster.ts';
import { applyRules } from '../../activities/providers/observe-resources.ts';
import type { Tags } from '../../model/cloud/decision.ts';
import type { CloudFinding, CloudScope } from '../../model/cloud/findings.ts';

export const OWNED = { 'kubernetes.io/cluster/dev': 'owned' };

export function stackTags(stack: string, resource?: string, prefix = 'ingress.k8s.aws'): Tags {
  const tags = { 'elbv2.k8s.aws/cluster': 'dev', [`${prefix}/stack`]: stack };
  return resource ? { ...tags, [`${prefix}/resource`]: resource } : tags;
}

export const item = (id: string, tags: Tags = {}) => ({ id, name: id, tags, vpcId: 'vpc-1' });

export function balancer(id: string, tags: Tags, more: Partial<Balancer> = {}): Balancer {
  const bare = { securityGroups: [], deletionProtection: false, routes: [] };
  return { ...item(id, tags), kind: 'LoadBalancer', addresses: [`${id}.elb`], ...bare, ...more };
}

export function route(
  ruleArn: string | undefined,
  targetGroups: string[],
  hosts: string[] = [],
): ListenerRoute {
  return { ruleArn, label: ruleArn ?? 'the default action', targetGroups, hosts, tags: {} };
}

export function targetGroup(id: string, tags: Tags = {}, balancers: string[] = []): TargetGroup {
  return { ...item(id, tags), balancers };
}

export function securityGroup(id: string, tags: Tags = {}, rules: GroupRule[] = []): SecurityGroup {
  return { ...item(id, tags), description: '', rules };
}

export function groupRule(peer: string, description?: string): GroupRule {
  const peerType = peer.includes('/') ? 'ipv4' : 'group';
  return {
    direction: 'ingress',
    protocol: 'tcp',
    fromPort: 80,
    toPort: 80,
    peerType,
    peer,
    description,
  };
}

/** A balancer `<id>-lb` with its target group `<id>-tg` and security group `<id>-sg`. */
export function stack(id: string, tags: Tags, more: Partial<Balancer> = {}): Partial<AwsInventory> {
  const wiring = { securityGroups: [`${id}-sg`], routes: [route(undefined, [`${id}-tg`])] };
  return {
    balancers: [balancer(`${id}-lb`, tags, { ...wiring, ...more })],
    targetGroups: [targetGroup(`${id}-tg`, tags, [`${id}-lb`])],
    securityGroups: [securityGroup(`${id}-sg`, tags)],
  };
}

export function emptyInventory(): AwsInventory {
  const network = { balancers: [], classicBalancers: [], targetGroups: [], securityGroups: [] };
  const nodes = { instances: [], interfaces: [], nodeGroups: [], fargateProfiles: [] };
  return { ...network, ...nodes, volumes: [] };
}

export function decide(scope: CloudScope, ...parts: Partial<AwsInventory>[]): CloudFinding[] {
  const inventory: Record<string, unknown> = { ...emptyInventory() };
  for (const [key, value] of parts.flatMap((part) => Object.entries(part))) {
    inventory[key] = Array.isArray(value) ? [inventory[key], value].flat() : value;
  }
  const context = { account: 'dev', clusterName: 'dev', vpcId: 'vpc-1', allowDelete: true, scope };
  const replaced = replacement(inventory.cluster, context);
  if (replaced) return [replaced];
  return withClusterRules(applyRules(aws.resources.types, inventory, context), context);
}

/** Each finding's decision by uid; one that needs approval reads `delete?`. */
export function decisions(findings: CloudFinding[]): Record<string, string> {
  return Object.fromEntries(
    findings.map((it) => [it.resource.uid, it.decision + (it.needs ? '?' : '')]),
  );
}

export function firstOf(findings: CloudFinding[], uid: string): string[] | undefined {
  return findings.find(({ resource }) => resource.uid === uid)?.after.map((first) => first.uid);
}
