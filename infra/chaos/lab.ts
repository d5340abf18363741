// What all scenarios share: the cluster, the cloud, and the controllers that run in them.
import type { LabAws } from '../lab/aws/index.ts';
import type { KubeAdmin, Manifest } from '../lab/kube-admin.ts';
import type { LabCluster } from '../lab/kubernetes.ts';
import { defineKind, namespace } from '../lab/manifests.ts';
import { startOperator } from '../lab/operator.ts';

/** A finalizer whose operator runs. */
export const SERVED = 'chaos.example.com/cleanup';
/** Finalizers whose controllers are not installed. */
export const ABANDONED = 'gone.example.com/cleanup';
export const ALB = 'ingress.k8s.aws/resources';
export const PROVISIONER = 'external-provisioner.volume.kubernetes.io/finalizer';

const GATEWAY_API = 'gateway.networking.k8s.io';

export type ChaosLab = Awaited<ReturnType<typeof startControllers>>;

export async function startControllers(cluster: LabCluster, aws: LabAws) {
  const { admin } = cluster;
  const metadata = { annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } };
  const [site, widget, gateway, httpRoute] = await Promise.all([
    aws.site('preview'),
    defineKind(admin, 'Widget', 'chaos.example.com'),
    defineKind(admin, 'Gateway', GATEWAY_API, { metadata }),
    defineKind(admin, 'HTTPRoute', GATEWAY_API, { metadata }),
    admin.create(namespace('operators')),
  ]);
  const operators = await Promise.all([
    startOperator(cluster, {
      path: 'operators/widgets',
      kinds: [widget],
      finalizer: SERVED,
      clusterWide: true,
    }),
    startCsiDriver(cluster, aws),
  ]);
  const stop = () => Promise.all(operators.map((operator) => operator.stop()));
  return { cluster, aws, site, widget, gateway, httpRoute, stop };
}

/** Like the real one, it deletes a released volume's disk without asking who else uses it. */
function startCsiDriver(cluster: LabCluster, { clients }: LabAws) {
  async function deleteDisk(volume: Manifest, client: KubeAdmin) {
    const { csi } = volume.spec as { csi: { volumeHandle: string } };
    if ((volume.status as { phase: string }).phase !== 'Released') return false;
    await clients.ec2.deleteVolume({ VolumeId: csi.volumeHandle }).catch((error: Error) => {
      if (error.name !== 'InvalidVolume.NotFound') throw error;
    });
    if (!volume.metadata.deletionTimestamp) await client.delete(volume);
    return true;
  }
  return startOperator(cluster, {
    path: 'operators/ebs-csi-controller',
    kinds: [{ apiVersion: 'v1', kind: 'PersistentVolume', plural: 'persistentvolumes' }],
    finalizer: PROVISIONER,
    clusterWide: true,
    reconcile: deleteDisk,
    async finalize(volume, client) {
      if (!(await deleteDisk(volume, client))) throw new Error('The volume is still bound');
    },
  });
}
