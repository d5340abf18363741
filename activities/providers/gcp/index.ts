import type { Provider } from '../provider.ts';
import { managedClusters } from './account.ts';
import { googleFor } from './api.ts';
import { clusterResources } from './cluster-resources.ts';
import { GcpConnection } from './connection.ts';
import { cloudDns, DNS_PERMISSIONS } from './dns.ts';
import { examineRoles } from './granted.ts';
import { cluster } from './resources/cluster.ts';
import { disk } from './resources/disk.ts';
import { loadBalancerParts } from './resources/load-balancer.ts';
import { customRoles } from './roles.ts';
import { GcpAccount, GcpCloudKeys } from './settings.ts';
import { taggedResources } from './tagged.ts';

const RESOURCE_TYPES = [loadBalancerParts, disk, cluster];
const dns = { open: cloudDns, permissions: DNS_PERMISSIONS };
const permissions = [{ policy: 'teardown', actions: ['compute.projects.get'] }];
const NEEDED = [{ permissions }, ...RESOURCE_TYPES, dns, managedClusters, taggedResources].flatMap(
  (part) => part.permissions ?? [],
);

export const gcp: Provider<GcpAccount, GcpConnection> = {
  id: 'gcp',
  settings: { account: GcpAccount, cloud: GcpCloudKeys },
  connect: async (name, account) => new GcpConnection(name, account),
  verify: (connection, signal) => googleFor(connection, signal).verify(),
  resources: { ...clusterResources, types: RESOURCE_TYPES },
  dns,
  managedClusters,
  tagged: taggedResources,
  permissions,
  policyFiles: customRoles,
  checks: [
    {
      name: 'roles',
      fix: 'Grant the roles in infra/gcp.',
      run: (connection, signal) => examineRoles(googleFor(connection, signal), NEEDED),
    },
  ],
  doctor: {
    describe: ({ projectId }) => `the project ${projectId}`,
    credentials:
      "Give this process Application Default Credentials with a role on that projectId, or set the account's credentialsFile.",
    policy: 'the roles in infra/gcp',
    writes: "deletions that an organization's policy forbids, or in a Shared VPC's host project",
  },
};
