// One GKE cluster: whether it exists, and how to reach it.
import { kubeconfigFor } from '../kubeconfig.ts';
import type { ManagedCluster, ManagedClusterStatus } from '../provider.ts';
import { googleFor, type Google } from './api.ts';
import type { GcpConnection } from './connection.ts';
import { getCluster, gkePath, isDeleting, listClusters, type GkeCluster } from './gke.ts';
import { fromLabels } from './labels.ts';
import type { GcpCloudSettings } from './settings.ts';

export function managedCluster(
  connection: GcpConnection,
  settings: GcpCloudSettings,
): ManagedCluster {
  return {
    status: (signal) => statusOf(googleFor(connection, signal), settings),

    async kubeconfig(signal) {
      const google = googleFor(connection, signal);
      const path = gkePath(google, settings);
      const found = await getCluster(google, path);
      if (!found) throw new Error(`GKE has no cluster ${path}`);
      const token = await connection.freshToken(signal);
      return kubeconfigFor(found.name, serverOf(found), { token });
    },
  };
}

async function statusOf(google: Google, settings: GcpCloudSettings): Promise<ManagedClusterStatus> {
  const { clusterName: name, location } = settings;
  const cloudId = gkePath(google, settings);
  await google.verify();
  const found = await getCluster(google, cloudId);
  if (found) {
    const { id: identity, status = 'UNKNOWN', endpoint, createTime: createdAt } = found;
    const [server, tags] = [endpoint && `https://${endpoint}`, fromLabels(found.resourceLabels)];
    const deleting = isDeleting(found);
    return { state: 'exists', cloudId, identity, status, deleting, server, createdAt, tags };
  }
  // A zone that is given for its region gives the same 404 as a deletion.
  const namesake = (await listClusters(google)).find((other) => other.name === name);
  const evidence = `GKE has no cluster named ${name} in ${location} of the project ${google.projectId}.`;
  const doubt = namesake && `${evidence} But ${namesake.location} has a cluster of that name.`;
  return { state: 'gone', cloudId, evidence, doubt };
}

/** The DNS endpoint can be reached from any network, and has a publicly trusted certificate. */
function serverOf({ name, status, endpoint, masterAuth, controlPlaneEndpointsConfig }: GkeCluster) {
  const { dnsEndpointConfig: byDns, ipEndpointsConfig: byIp } = controlPlaneEndpointsConfig ?? {};
  if (byDns?.endpoint && (byDns.allowExternalTraffic || byIp?.enabled === false))
    return { server: `https://${byDns.endpoint}` };
  if (!endpoint) throw new Error(`The cluster ${name} is ${status}, and has no API server`);
  const authority = masterAuth?.clusterCaCertificate;
  return { server: `https://${endpoint}`, 'certificate-authority-data': authority };
}
