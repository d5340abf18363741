// Kubernetes' own finalizers only wait for something else, so none of them is ever forced.
import { resourceName } from '../kubernetes/kinds.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { claimRefOf, claimsOf } from '../kubernetes/volumes.ts';
import { hasFinished } from '../kubernetes/workloads.ts';

interface BuiltInFinalizer {
  /** Reads after "waits for". */
  awaits: string;
  /** The objects that it still waits for, and what to say when there are none. */
  holders?: {
    /** Undefined when they cannot be listed. */
    find: (object: KubeObject, inventory: Inventory) => KubeObject[] | undefined;
    none: string;
    /** Kubernetes itself deletes them. */
    cascades?: boolean;
  };
}

const BUILT_IN_FINALIZERS: Record<string, BuiltInFinalizer> = {
  foregroundDeletion: {
    awaits: 'the objects that it owns',
    holders: {
      find: (owner, inventory) =>
        inventory
          .childrenOf(owner)
          .filter(({ owners }) =>
            owners.some(({ uid, blockOwnerDeletion }) => uid === owner.uid && blockOwnerDeletion),
          ),
      none: 'no object that blocks it was found',
      cascades: true,
    },
  },
  orphan: { awaits: 'the garbage collector to release the objects that it owns' },
  kubernetes: { awaits: "Kubernetes' own cleanup" },
  'kubernetes.io/pvc-protection': {
    awaits: 'the pods that mount it',
    holders: { find: podsMounting, none: 'no pod mounts it' },
  },
  'kubernetes.io/pv-protection': {
    awaits: 'its claim',
    holders: {
      find: boundClaim,
      none: 'no claim is bound to it',
    },
  },
  'kubernetes.io/pv-controller': { awaits: 'its disk to be deleted' },
  'kubernetes.io/vac-protection': { awaits: 'the volumes that use it' },
  'batch.kubernetes.io/job-tracking': { awaits: 'the Job controller to count it' },
  'resource.kubernetes.io/delete-protection': { awaits: 'the pods that use it' },
  'customresourcecleanup.apiextensions.k8s.io': {
    awaits: 'its custom resources',
    holders: {
      find: (crd, inventory) =>
        inventory.kinds
          .filter((kind) => resourceName(kind) === crd.name)
          .flatMap(({ type }) => inventory.ofType(type)),
      none: 'none of its custom resources was found',
      cascades: true,
    },
  },
  'networking.k8s.io/service-cidr-finalizer': { awaits: 'the addresses in its range' },
};

export function builtInFinalizer(name: string): BuiltInFinalizer | undefined {
  return Object.hasOwn(BUILT_IN_FINALIZERS, name) ? BUILT_IN_FINALIZERS[name] : undefined;
}

function boundClaim(volume: KubeObject, inventory: Inventory): KubeObject[] | undefined {
  const claim = inventory.get(claimRefOf(volume)?.uid ?? '');
  if (claim) return [claim];
  return textAt(volume, 'status.phase') === 'Bound' ? undefined : [];
}

/** As Kubernetes counts them: a finished pod still holds a claim, and an unscheduled one does not. */
function podsMounting(claim: KubeObject, inventory: Inventory): KubeObject[] | undefined {
  if (inventory.hides('Pod')) return undefined;
  return inventory
    .ofType('Pod')
    .filter((pod) => pod.namespace === claim.namespace && textAt(pod, 'spec.nodeName'))
    .filter(
      (pod) =>
        claimsOf(pod).includes(`${claim.namespace}/${claim.name}`) ||
        claim.owners.some(({ uid }) => uid === pod.uid && !hasFinished(pod)),
    );
}
