// What all scenarios share: the cluster, the cloud, and the controllers that run in them.
import { randomUUID } from 'node:crypto';
import type { LabAws } from '../lab/aws/index.ts';
import type { KubeAdmin, Manifest } from '../lab/kube-admin.ts';
import { runJobPods } from '../lab/kubelet.ts';
import { FEWER_KINDS, startCluster, type LabCluster } from '../lab/kubernetes.ts';
import { defineKind, namespace } from '../lab/manifests.ts';
import { startOperator, type Operator } from '../lab/operator.ts';
import { startHooks } from './hooks.ts';
import { startSites } from './sites.ts';

/** A finalizer whose operator runs. */
export const SERVED = 'chaos.example.com/cleanup';
/** Finalizers whose controllers are not installed. */
export const ABANDONED = 'gone.example.com/cleanup';
export const ALB = 'ingress.k8s.aws/resources';
export const PROVISIONER = 'external-provisioner.volume.kubernetes.io/finalizer';

const GATEWAY_API = 'gateway.networking.k8s.io';

export const WATCHED_LABEL = 'chaos.example.com/watched';

/** Listing is most of a run's processor time, so it also does without these kinds. */
const FEWEST_KINDS = [
  ...FEWER_KINDS,
  ...[
    '/v1/limitranges',
    '/v1/replicationcontrollers',
    '/v1/resourcequotas',
    'admissionregistration.k8s.io/v1/validatingadmissionpolicies',
    'admissionregistration.k8s.io/v1/validatingadmissionpolicybindings',
    'apps/v1/controllerrevisions',
    'autoscaling/v1',
    'autoscaling/v2',
    'batch/v1/cronjobs',
    'networking.k8s.io/v1/networkpolicies',
    'policy/v1',
  ].map((api) => `--runtime-config=${api}=false`),
  '--disable-admission-plugins=LimitRanger,ResourceQuota,ValidatingAdmissionPolicy',
];

export type ChaosLab = Awaited<ReturnType<typeof startLab>>;

export async function startLab(providers: string[]) {
  const token = randomUUID();
  const starting = startCluster({ tokens: { developer: token }, apiServerFlags: FEWEST_KINDS });
  const [cluster, clouds, hooks] = await Promise.all([
    starting,
    startSites(providers, starting),
    startHooks(),
  ]);
  const { admin } = cluster;
  const metadata = { annotations: { 'api-approved.kubernetes.io': 'unapproved, a stand-in' } };
  const [widget, gadget, gateway, httpRoute] = await Promise.all([
    defineKind(admin, 'Widget', 'chaos.example.com'),
    defineKind(admin, 'Gadget', 'own.example.com'),
    defineKind(admin, 'Gateway', GATEWAY_API, { metadata }),
    defineKind(admin, 'HTTPRoute', GATEWAY_API, { metadata }),
    admin.create(namespace('operators')),
  ]);
  const operators: Operator[] = await Promise.all([
    startOperator(cluster, {
      path: 'operators/widgets',
      kinds: [widget],
      finalizer: SERVED,
      clusterWide: true,
    }),
    startCsiDriver(cluster, clouds.aws),
  ]);
  const pods = runPods(admin);
  return {
    ...clouds,
    cluster,
    developer: { admin: cluster.as(token), kubeconfig: cluster.writeKubeconfig('dev', token) },
    widget,
    gadget,
    gateway,
    httpRoute,
    hooks,
    pods,
    operators,
    async stop() {
      await Promise.all([...operators, pods].map((part) => part.stop()));
      hooks.stop();
      await Promise.all([cluster, ...Object.values(clouds.fixtures)].map((part) => part.stop()));
    },
  };
}

/** Ends the pods of Jobs. A listener is called while the pod of its namespace and image runs. */
function runPods(admin: KubeAdmin) {
  const listeners = new Map<string, () => Promise<void>>();
  const kubelet = runJobPods(admin, async ({ metadata, spec }) => {
    const [container] = (spec as { containers: { image: string }[] }).containers;
    await listeners.get(`${metadata.namespace} ${container?.image}`)?.();
    return { exitCode: 0 };
  });
  return {
    listen: (home: string, image: string, listener: () => Promise<void>) =>
      void listeners.set(`${home} ${image}`, listener),
    stop: () => kubelet.stop(),
  };
}

/** Like the real one, it deletes a released volume's disk without asking who else uses it. */
function startCsiDriver(cluster: LabCluster, { clients }: LabAws) {
  async function deleteDisk(volume: Manifest, client: KubeAdmin) {
    if (!volume.metadata.finalizers?.includes(PROVISIONER)) return false;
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
