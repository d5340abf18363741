// What the AWS rules are told about an account, as plain data.
import type { CloudScope } from '../../../../model/cloud/findings.ts';

export type Tags = Record<string, string>;

export interface Item {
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
export interface Route {
  /** Absent for a default action, which cannot be deleted. */
  ruleArn?: string;
  label: string;
  hosts: string[];
  targetGroups: string[];
  tags: Tags;
}

export interface Balancer extends Item {
  kind: 'LoadBalancer' | 'ClassicLoadBalancer';
  addresses: string[];
  securityGroups: string[];
  /** These two are read only for the balancers that `needsDetail` picks. */
  deletionProtection: boolean;
  routes: Route[];
}

export interface TargetGroup extends Item {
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

export interface SecurityGroup extends Item {
  description: string;
  rules: GroupRule[];
}

export interface Disk extends Item {
  attachedTo: string[];
}

export interface Instance extends Item {
  state: string;
}

export interface NetworkInterface extends Item {
  status: string;
  securityGroups?: string[];
  /** The instance that the CNI made it for. Absent when EC2 no longer knows that instance. */
  instance?: Instance;
}

export interface EksPart extends Item {
  status: string;
}

export interface EksCluster extends EksPart {
  uid: string;
  deletionProtection: boolean;
}

export interface Inventory {
  balancers: Balancer[];
  classicBalancers: Balancer[];
  targetGroups: TargetGroup[];
  securityGroups: SecurityGroup[];
  volumes: Disk[];
  instances: Instance[];
  interfaces: NetworkInterface[];
  nodeGroups: EksPart[];
  fargateProfiles: EksPart[];
  cluster?: EksCluster;
}

export function emptyInventory(): Inventory {
  return {
    balancers: [],
    classicBalancers: [],
    targetGroups: [],
    securityGroups: [],
    volumes: [],
    instances: [],
    interfaces: [],
    nodeGroups: [],
    fargateProfiles: [],
  };
}

/** Whose resources the rules are looking for. */
export interface Context {
  account: string;
  clusterName: string;
  vpcId?: string;
  allowDelete: boolean;
  scope: CloudScope;
}

export const uidOf = (item: Item) => item.uid ?? item.id;
