import type { Volume } from '../cloud/findings.ts';
import { field, listAt, textAt, type KubeObject } from './object.ts';
import { podSpecOf } from './workloads.ts';

export function claimRefOf(volume: KubeObject) {
  return field<{ namespace: string; name: string; uid?: string }>(volume, 'spec.claimRef');
}

export function reclaimPolicyOf(volume: KubeObject): string {
  return textAt(volume, 'spec.persistentVolumeReclaimPolicy') ?? 'Retain';
}

/** `namespace/name` of each claim that a pod mounts. */
export function claimsOf(pod: KubeObject): string[] {
  return (podSpecOf(pod).volumes ?? []).flatMap(({ persistentVolumeClaim: claim }) =>
    claim ? `${pod.namespace}/${claim.claimName}` : [],
  );
}

/** Whether a StatefulSet made the claim. It has no owner reference, and outlives its pod. */
export function isClaimOfSet(claim: KubeObject, set: KubeObject): boolean {
  return (
    claim.namespace === set.namespace &&
    listAt<{ metadata?: { name?: string } }>(set, 'spec.volumeClaimTemplates').some(
      ({ metadata }) => claim.name.replace(/-\d+$/, '') === `${metadata?.name}-${set.name}`,
    )
  );
}

/** Undefined for a volume with no disk behind it that a cloud could be asked about. */
export function toVolume(volume: KubeObject, objectGoes: boolean): Volume | undefined {
  const sources = [
    [textAt(volume, 'spec.csi.driver'), textAt(volume, 'spec.csi.volumeHandle')],
    [
      'kubernetes.io/aws-ebs',
      textAt(volume, 'spec.awsElasticBlockStore.volumeID')?.split('/').at(-1),
    ],
    ['kubernetes.io/azure-disk', textAt(volume, 'spec.azureDisk.diskURI')],
    ['kubernetes.io/gce-pd', textAt(volume, 'spec.gcePersistentDisk.pdName')],
  ];
  const [driver, handle] = sources.find(([, id]) => id !== undefined) ?? [];
  if (!driver || !handle) return undefined;
  const claim = claimRefOf(volume);
  const reclaimPolicy = reclaimPolicyOf(volume);
  return {
    name: volume.name,
    uid: volume.uid,
    decision: objectGoes && reclaimPolicy === 'Delete' ? 'goes' : 'stays',
    reclaimPolicy,
    driver,
    handle,
    claim: claim && { namespace: claim.namespace, name: claim.name },
  };
}
