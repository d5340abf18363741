// GKE's clusters, as its API gives them.
import { BadInput } from '../../../model/errors.ts';
import type { Google } from './api.ts';
import type { GcpCloudSettings } from './settings.ts';

export interface GkeCluster {
  /** A cluster made again under the same name gets another. */
  id: string;
  name: string;
  location: string;
  status?: string;
  createTime?: string;
  resourceLabels?: Record<string, string>;
  labelFingerprint?: string;
  /** An IP address, unless the cluster has only its DNS endpoint. */
  endpoint?: string;
  masterAuth?: { clusterCaCertificate?: string };
  controlPlaneEndpointsConfig?: {
    dnsEndpointConfig?: { endpoint?: string; allowExternalTraffic?: boolean };
    ipEndpointsConfig?: { enabled?: boolean };
  };
  /** `network` is a path, which names the host project of a Shared VPC. */
  networkConfig?: { network?: string };
  nodePools?: { name: string; config?: { resourceLabels?: Record<string, string> } }[];
}

export function gkePath(
  { project }: Pick<Google, 'project'>,
  { clusterName, location }: Pick<GcpCloudSettings, 'clusterName' | 'location'>,
): string {
  if (!location || !/^[a-z]+(-[a-z0-9]+)+$/.test(location)) {
    throw new BadInput(
      `cloud.location must be the region or zone of GKE cluster ${clusterName}, such as europe-west1`,
    );
  }
  if (!/^[a-z][a-z0-9-]*$/.test(clusterName)) {
    throw new BadInput(`${clusterName} is no name for a GKE cluster`);
  }
  return `${project}/locations/${location}/clusters/${clusterName}`;
}

export async function getCluster(google: Google, path: string): Promise<GkeCluster | undefined> {
  const cluster = await google.get<GkeCluster>('container', path);
  if (cluster && !cluster.id) throw new Error(`Google gave no id for the GKE cluster ${path}`);
  return cluster;
}

export function listClusters(google: Google): Promise<GkeCluster[]> {
  return google.list('container', `${google.project}/locations/-/clusters`, 'clusters');
}

export const isDeleting = ({ status }: GkeCluster) => status === 'STOPPING';
