import type { ResourceType } from './resource-type.ts';
import { classicLoadBalancers } from './types/classic-load-balancers.ts';
import { clusters } from './types/clusters.ts';
import { fargateProfiles } from './types/fargate-profiles.ts';
import { instances } from './types/instances.ts';
import { listenerRules } from './types/listener-rules.ts';
import { loadBalancers } from './types/load-balancers.ts';
import { networkInterfaces } from './types/network-interfaces.ts';
import { nodeGroups } from './types/node-groups.ts';
import { securityGroupRules } from './types/security-group-rules.ts';
import { securityGroups } from './types/security-groups.ts';
import { targetGroups } from './types/target-groups.ts';
import { volumes } from './types/volumes.ts';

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
