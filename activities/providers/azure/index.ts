import type { Provider } from '../provider.ts';
import { managedClusters } from './account.ts';
import { armFor, type AzureConnection } from './arm.ts';
import { clusterResources } from './cluster-resources.ts';
import { azureDns, DNS_PERMISSIONS } from './dns.ts';
import { toleratingLostAccess } from './exists.ts';
import type { AzureResourceType } from './resource-type.ts';
import { cluster } from './resources/cluster.ts';
import { disk } from './resources/disk.ts';
import { groupContents } from './resources/group-contents.ts';
import { loadBalancerParts } from './resources/load-balancer.ts';
import { publicIp } from './resources/public-ip.ts';
import { customRoles } from './roles.ts';
import { AzureAccount, AzureCloudKeys, AzureDnsKeys } from './settings.ts';
import { taggedResources } from './tagged.ts';

/** In order: an IP waits for its frontend, and the cluster takes along whatever is in its group. */
const RESOURCE_TYPES: AzureResourceType[] = [
  loadBalancerParts,
  publicIp,
  disk,
  cluster,
  groupContents,
];

export const azure: Provider<AzureAccount, AzureConnection> = {
  id: 'azure',
  settings: { account: AzureAccount, cloud: AzureCloudKeys, dns: AzureDnsKeys },
  // Each SDK is loaded by the first call that needs it.
  connect: async (name, account) => (signal) => armFor(name, account, signal),
  verify: (armWith, signal) => armWith(signal).verify(),
  resources: { ...clusterResources, types: RESOURCE_TYPES.map(toleratingLostAccess) },
  dns: { open: azureDns, permissions: DNS_PERMISSIONS },
  managedClusters,
  tagged: taggedResources,
  permissions: [
    {
      policy: 'teardown',
      actions: [
        'Microsoft.Authorization/locks/read',
        'Microsoft.Resources/subscriptions/read',
        'Microsoft.Resources/subscriptions/resourceGroups/read',
      ],
    },
  ],
  policyFiles: customRoles,
  doctor: {
    describe: ({ subscriptionId }) => subscriptionId,
    credentials:
      "Give this process an identity with a role on that subscriptionId, and check the account's credential.",
    policy: 'the roles in infra/azure',
    writes:
      'changing load balancers; deleting public IPs, disks and DNS records; deleting or tagging AKS clusters and their node resource groups',
  },
};
