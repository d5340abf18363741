// What the AWS rules are told about an account, as plain data.
import type { Tags } from '../../../../model/cloud/decision.ts';
import type { CloudScope } from '../../../../model/cloud/findings.ts';

export interface AwsItem {
  /** The ARN or id that IaC state holds. */
  id: string;
  /** Only where `id` can come back for a replacement. */
  uid?: string;
  name: string;
  tags: Tags;
  vpcId?: string;
  createdAt?: string;
}

/** A listener's rule, or its default action. */
export interface ListenerRoute {
  /** Absent for a default action, which cannot be deleted. */
  ruleArn?: string;
  label: string;
  hosts: string[];
  targetGroups: string[];
  tags: Tags;
}

export interface Balancer extends AwsItem {
  kind: 'LoadBalancer' | 'ClassicLoadBalancer';
  addresses: string[];
  securityGroups: string[];
  /** These two are read only for the balancers that `needsDetail` picks. */
  deletionProtection: boolean;
  routes: ListenerRoute[];
}

export interface TargetGroup extends AwsItem {
  balancers: string[];
}

/** A security group's rule for one peer. */
export interface GroupRule {
  direction: 'ingress' | 'egress';
  protocol: string;
  fromPort?: number;
  toPort?: number;
  peerType: 'group' | 'ipv4' | 'ipv6';
  peer: string;
  description?: string;
}

export interface SecurityGroup extends AwsItem {
  description: string;
  rules: GroupRule[];
}

export interface EbsVolume extends AwsItem {
  attachedTo: string[];
}

export interface Ec2Instance extends AwsItem {
  state: string;
}

export interface NetworkInterface extends AwsItem {
  status: string;
  securityGroups?: string[];
  /** The instance that the CNI made it for. Absent when EC2 no longer knows that instance. */
  instance?: Ec2Instance;
}

export interface EksPart extends AwsItem {
  status: string;
  /** What EKS reports of its health, which is where a failed deletion is explained. */
  issues?: string;
}

export interface EksCluster extends EksPart {
  uid: string;
  deletionProtection: boolean;
  /** The security group that EKS made for it. */
  securityGroupId?: string;
}

export interface AwsInventory {
  balancers: Balancer[];
  classicBalancers: Balancer[];
  targetGroups: TargetGroup[];
  securityGroups: SecurityGroup[];
  volumes: EbsVolume[];
  instances: Ec2Instance[];
  interfaces: NetworkInterface[];
  nodeGroups: EksPart[];
  fargateProfiles: EksPart[];
  capabilities?: EksPart[];
  cluster?: EksCluster;
}

/** Whose resources the rules are looking for. */
export interface AwsRuleContext {
  account: string;
  clusterName: string;
  vpcId?: string;
  allowDelete: boolean;
  scope: CloudScope;
}

export const uidOf = (item: AwsItem) => item.uid ?? item.id;
