import { randomBytes, randomUUID } from 'node:crypto';
import type { Json } from '../json-api.ts';
import type { LabCluster } from '../kubernetes.ts';
import { manifest } from '../manifests.ts';
import { REGION, seedControllers } from './controllers.ts';
import { PROJECT } from './store.ts';
import type { World } from './world.ts';

export interface GkeOptions {
  location?: string;
  kubeSystemUid?: string;
  ingressUid?: string;
  /** The control plane that answers for it. */
  controlPlane?: Pick<LabCluster, 'server' | 'ca'>;
  /** More of what GKE says about it. */
  fields?: Json;
  onDelete?: () => unknown;
}

export type LabGke = ReturnType<typeof seedCluster>;

/** A cluster, and what its controllers share. Seeding a name again replaces the cluster. */
export function seedCluster(world: World, name: string, options: GkeOptions = {}) {
  const { location = REGION, kubeSystemUid = randomUUID(), controlPlane, onDelete } = options;
  const { ingressUid = randomBytes(8).toString('hex') } = options;
  const id = randomBytes(32).toString('hex');
  const path = `${PROJECT}/locations/${location}/clusters/${name}`;
  const stored = world.store.put(path, {
    id,
    name,
    location,
    status: 'RUNNING',
    createTime: new Date().toISOString(),
    labelFingerprint: randomUUID(),
    // The port is included, so that nothing is ever led off loopback.
    endpoint: controlPlane && new URL(controlPlane.server).host,
    masterAuth: controlPlane && { clusterCaCertificate: btoa(controlPlane.ca) },
    networkConfig: { network: `${PROJECT}/global/networks/default` },
    nodePools: [{ name: 'default-pool' }],
    ...options.fields,
  });
  if (onDelete) world.whenDeleted.set(stored, onDelete);
  const nodeTag = `gke-${name}-${id.slice(0, 8)}-node`;
  return {
    path,
    stored,
    /** For a cluster's `cloud` in the config, beside `account` and `allowDelete`. */
    cloud: { clusterName: name, managed: 'gke' as const, location },
    /** For a scope, where no control plane is there to be asked. */
    identity: { uid: kubeSystemUid, values: { uid: ingressUid }, serviceUids: [] as string[] },
    ...seedControllers(world.store, { name, kubeSystemUid, ingressUid, nodeTag }),
  };
}

/** Gives a control plane the id that ingress-gce would, and returns the options that tie a cluster to it. */
export async function runningOn(controlPlane: LabCluster): Promise<GkeOptions> {
  const { admin } = controlPlane;
  const ingressUid = randomBytes(8).toString('hex');
  const data = { uid: ingressUid, 'provider-uid': ingressUid };
  await admin.create(manifest('v1', 'ConfigMap', 'kube-system/ingress-uid', { data }));
  const system = await admin.get(manifest('v1', 'Namespace', 'kube-system'));
  return { controlPlane, ingressUid, kubeSystemUid: system?.metadata.uid };
}
