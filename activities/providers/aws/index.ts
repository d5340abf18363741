import type { Provider } from '../provider.ts';
import { managedClusters } from './account.ts';
import { clusterResources } from './cluster-resources.ts';
import type { Aws } from './connection.ts';
import { route53 } from './dns.ts';
import { ARCHIVE_PERMISSIONS, iamPolicies } from './policies.ts';
import type { AwsResourceType } from './resource-type.ts';
import { capabilities } from './resources/capability.ts';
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
import { AwsAccount, AwsCloudKeys } from './settings.ts';
import { taggedResources } from './tagged/index.ts';

/** In the order in which their rules run. */
const RESOURCE_TYPES: AwsResourceType[] = [
  loadBalancers,
  classicLoadBalancers,
  listenerRules,
  targetGroups,
  securityGroups,
  securityGroupRules,
  volumes,
  nodeGroups,
  fargateProfiles,
  capabilities,
  clusters,
  instances,
  networkInterfaces,
];

const ZONE = 'arn:aws:route53:::hostedzone/ZONE_ID';

export const aws: Provider<AwsAccount, Aws> = {
  id: 'aws',
  settings: { account: AwsAccount, cloud: AwsCloudKeys },
  connect: async (name, account) => (await import('./connection.ts')).connectAws(name, account),
  verify: (connection, signal) => connection.verify(signal),
  resources: { ...clusterResources, types: RESOURCE_TYPES },
  dns: {
    open: route53,
    permissions: [
      { policy: 'plan', actions: ['route53:ListHostedZones'] },
      { policy: 'plan', actions: ['route53:ListResourceRecordSets'], on: [ZONE] },
      { policy: 'teardown', actions: ['route53:ChangeResourceRecordSets'], on: [ZONE] },
    ],
  },
  managedClusters,
  tagged: taggedResources,
  permissions: [{ policy: 'plan', actions: ['sts:GetCallerIdentity'] }, ...ARCHIVE_PERMISSIONS],
  policyFiles: iamPolicies,
  doctor: {
    describe: ({ accountId, region }) => `${accountId}, ${region}`,
    credentials:
      "Give this process credentials for that accountId through the AWS SDK's chain, and check roleArn.",
    policy: 'the policies in infra/iam',
    writes:
      'deleting or changing load balancers, rules, target groups, security groups, volumes and DNS records; deleting or tagging EKS clusters and their nodes',
  },
};
