// The spec that adopts Terminating namespaces.
import { Spec, type ClusterRef } from '../spec.ts';
import { adoptionScope } from './adoption-scope.ts';

/** Who a teardown that `watch` started was requested by. */
export const WATCH_REQUESTER = 'watch';

/** The name of a teardown that adopts several. It is no namespace's, so no token's scope lists it. */
export function isGroupName({ name, terminating }: Spec): boolean {
  return !!terminating && /^stuck_[0-9a-f]{8}$/.test(name);
}

export function adoptionSpec(
  cluster: ClusterRef,
  namespaces: { name: string; uid: string }[],
  finalizerTimeout?: string,
): Spec {
  return Spec.parse({ ...adoptionScope(namespaces), cluster, finalizerTimeout });
}
