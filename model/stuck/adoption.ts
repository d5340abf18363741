// The spec that adopts Terminating namespaces.
import { Spec, type ClusterRef } from '../spec.ts';

/** Who a teardown that `watch` started was requested by. */
export const WATCH_REQUESTER = 'watch';

/** The name of a teardown that adopts several. It is no namespace's, so no token's scope lists it. */
export function isGroupName({ name, terminating }: Spec): boolean {
  return !!terminating && /^stuck_[0-9a-f]{8}$/.test(name);
}

/** Several are named after the first one's UID, since no other running teardown can cover that. */
export function adoptionSpec(
  cluster: ClusterRef,
  namespaces: { name: string; uid: string }[],
  finalizerTimeout?: string,
): Spec {
  const [first, ...others] = namespaces;
  return Spec.parse({
    name: others.length === 0 ? first?.name : `stuck_${first?.uid.slice(0, 8)}`,
    cluster,
    namespaces: namespaces.map(({ name }) => name),
    terminating: namespaces.map(({ uid }) => uid),
    finalizerTimeout,
  });
}
