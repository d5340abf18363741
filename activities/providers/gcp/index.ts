import type { Provider } from '../provider.ts';
import { googleFor } from './api.ts';
import { clusterResources } from './cluster-resources.ts';
import { GcpConnection } from './connection.ts';
import { COMPUTE_TYPES } from './resources/index.ts';
import { customRoles } from './roles.ts';
import { GcpAccount, GcpCloudKeys } from './settings.ts';

export const gcp: Provider<GcpAccount, GcpConnection> = {
  id: 'gcp',
  settings: { account: GcpAccount, cloud: GcpCloudKeys },
  connect: async (name, account) => new GcpConnection(name, account),
  verify: (connection, signal) => googleFor(connection, signal).verify(),
  resources: { ...clusterResources, types: COMPUTE_TYPES },
  permissions: [{ policy: 'teardown', actions: ['compute.projects.get'] }],
  policyFiles: customRoles,
  doctor: {
    describe: ({ projectId }) => `the project ${projectId}`,
    credentials:
      "Give this process Application Default Credentials with a role on that projectId, or set the account's credentialsFile.",
    policy: 'the roles in infra/gcp',
    writes: 'deleting load balancers, disks and DNS records; deleting or labelling GKE clusters',
  },
};
