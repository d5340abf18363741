import type { Volume } from '../cloud/findings.ts';
import { field, textAt, type KubeObject } from './object.ts';
import { podSpecOf } from './workloads.ts';

export function claimRefOf(volume: KubeObject) {
  return field<{ namespace: string; name: string; uid?: string }>(volume, 'spec.claimRef');
}

export function reclaimPolicyOf(volume: KubeObject): string {
  return textAt(volume, 'spec.persistentVolumeReclaimPolicy') ?? 'Retain';
}

export function mountsClaim(pod: KubeObject, claim: KubeObject): boolean {
  return (
    pod.namespace === claim.namespace &&
    (podSpecOf(pod).volumes ?? []).some(
      ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === claim.name,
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
  ];
  const [driver, handle] = sources.find(([, id]) => id !== undefined) ?? [];
  if (!driver || !handle) return undefined;
  const claim = claimRefOf(volume);
  const reclaimPolicy = reclaimPolicyOf(volume);
  return {
    name: volume.name,
    uid: volume.uid,
    fate: objectGoes && reclaimPolicy === 'Delete' ? 'goes' : 'stays',
    reclaimPolicy,
    driver,
    handle,
    claim: claim && { namespace: claim.namespace, name: claim.name },
  };
}
