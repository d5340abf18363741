import type { ManagedClusterService } from '../provider.ts';
import { googleFor } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { gkePath, listClusters } from './gke.ts';
import { fromLabels, toLabels } from './labels.ts';
import { managedCluster } from './managed-cluster.ts';
import { waitFor, type Operation } from './operations.ts';
import type { Disk } from './ownership/disks.ts';
import { clusterInNodeTag } from './ownership/origin.ts';
import type { ListedPart } from './ownership/parts.ts';

export const managedClusters: ManagedClusterService<GcpConnection> = {
  kind: 'gke',
  locatedBy: ['location'],
  permissions: [
    {
      policy: 'teardown',
      actions: ['container.clusters.get', 'container.clusters.list', 'container.clusters.connect'],
    },
    { policy: 'clusters', actions: ['container.clusters.update', 'container.operations.get'] },
  ],
  open: managedCluster,

  list: async (connection, signal) =>
    (await listClusters(googleFor(connection, signal))).map((cluster) => ({
      name: cluster.name,
      createdAt: cluster.createTime,
      tags: fromLabels(cluster.resourceLabels),
    })),

  // No load balancer names its cluster, but its firewall rules name the cluster's nodes.
  async taggedNames(connection, signal) {
    const google = googleFor(connection, signal);
    const [disks, firewalls] = await Promise.all([
      google.aggregated<Disk>('disks'),
      google.list<ListedPart>('compute', `${google.project}/global/firewalls`, 'items'),
    ]);
    const names = [
      ...disks.map(({ labels }) => labels?.['goog-k8s-cluster-name']),
      ...firewalls.flatMap(({ targetTags = [] }) => targetTags.map(clusterInNodeTag)),
    ];
    return [...new Set(names.filter((name) => name !== undefined))].toSorted();
  },

  // GKE replaces all labels at once, and the fingerprint keeps it from losing anyone else's change.
  async tag(connection, { name, createdAt }, tags, signal) {
    const google = googleFor(connection, signal);
    const found = (await listClusters(google)).find(
      (cluster) => cluster.name === name && cluster.createTime === createdAt,
    );
    if (!found) throw new Error(`The cluster ${name} is gone, or was replaced`);
    const path = gkePath(google, { clusterName: name, location: found.location });
    const { resourceLabels, labelFingerprint } = found;
    const body = { resourceLabels: { ...resourceLabels, ...toLabels(tags) }, labelFingerprint };
    const operation = await google.send<Operation>(
      'POST',
      'container',
      `${path}:setResourceLabels`,
      { body },
    );
    await waitFor(google, 'container', path, operation, `Labelling the cluster ${name}`);
  },
};
