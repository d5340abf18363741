import type { ResourceType } from './resource-type.ts';
import { classicLoadBalancers } from './resources/classic-load-balancer.ts';
import { clusters } from './resources/cluster.ts';
import { fargateProfiles } from './resources/fargate-profile.ts';
import { instances } from './resources/instance.ts';
import { listenerRules } from './resources/listener-rule.ts';
import { loadBalancers } from './resources/load-balancer.ts';
import { networkInterfaces } from './resources/network-interface.ts';
import { nodeGroups } from './resources/node-group.ts';
import { securityGroupRules } from './resources/security-group-rule.ts';
import { securityGroups } from './resources/security-group.ts';
import { targetGroups } from './resources/target-group.ts';
import { volumes } from './resources/volume.ts';

export const RESOURCE_TYPES: ResourceType[] = [
  loadBalancers,
  classicLoadBalancers,
  listenerRules,
  targetGroups,
  securityGroupRules,
  securityGroups,
  volumes,
  nodeGroups,
  fargateProfiles,
  clusters,
  instances,
  networkInterfaces,
];
