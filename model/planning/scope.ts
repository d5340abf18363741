import type { Inventory } from '../kubernetes/inventory.ts';
import { isClusterObject, nameKey, type KubeObject } from '../kubernetes/object.ts';
import { matchesSelector, parseSelector } from '../selector.ts';
import { namedNamespaces, type Spec } from '../spec.ts';
import { mayCover } from './adoption.ts';
import { otherClaimOnNamespace } from './evidence/other-claims.ts';

/** What a spec meant when the teardown was planned, by identity. Only proof adds to it later. */
export interface Scope {
  /** No UID: the namespace did not exist, so one that appears later is not the environment's. */
  namespaces: {
    name: string;
    uid?: string;
    /** One of the environment's Helm releases made it, and the spec does not name it. */
    fromRelease?: boolean;
  }[];
  /** The cluster-scoped objects, other than namespaces. */
  objects: { uid: string; key: string }[];
  /** Absent if an earlier version planned it, and so promised to leave what Helm releases have outside. */
  helmReleases?: true;
  /** When the teardown was requested, and the images of what was deployed by then, by UID. */
  deployed?: { at: number; images: Record<string, string[]> };
  /** What a manager's setting kept before its generator dropped it, by UID, with the reason. */
  kept?: Record<string, string>;
}

export function selectedBy(spec: Spec, inventory: Inventory): KubeObject[] {
  if (spec.selector === undefined) return [];
  const matchExpressions = parseSelector(spec.selector);
  return inventory.all.filter(
    ({ namespace, labels }) => !namespace && matchesSelector(labels, { matchExpressions }),
  );
}

/** Needs only the cluster-scoped objects. */
export function resolveScope(spec: Spec, inventory: Inventory): Scope {
  const named = namedNamespaces(spec).filter((name) => {
    const namespace = inventory.find('Namespace', undefined, name);
    return !namespace || mayCover(spec, namespace);
  });
  const found = new Set([
    ...inventory.ofType('Namespace').filter(({ name }) => named.includes(name)),
    ...selectedBy(spec, inventory).filter(
      (object) => object.type !== 'Namespace' || !otherClaimOnNamespace(object, spec, inventory),
    ),
  ]);
  // An owner reference is proof too, except that a namespace must be named or selected itself.
  for (const owner of found) {
    for (const child of inventory.childrenOf(owner)) {
      // An owner in a namespace has not been listed yet, and may be anyone's.
      const owners = inventory.ownersOf(child);
      const onlyOurs =
        owners.length === child.owners.length && owners.every((other) => found.has(other));
      if (onlyOurs && isClusterObject(child)) found.add(child);
    }
  }
  const namespaces = new Map<string, string | undefined>(named.map((name) => [name, undefined]));
  const objects = [];
  for (const object of found) {
    if (object.type === 'Namespace') namespaces.set(object.name, object.uid);
    else objects.push({ uid: object.uid, key: nameKey(object) });
  }
  return {
    namespaces: [...namespaces].map(([name, uid]) => ({ name, uid })),
    objects,
    helmReleases: true,
  };
}

/** The scope's namespace names, less those that a different namespace has taken since. */
export function namespacesStillOurs(spec: Spec, scope: Scope, inventory: Inventory): string[] {
  if (spec.deleteCluster) return inventory.ofType('Namespace').map(({ name }) => name);
  return scope.namespaces
    .filter(({ name, uid }) => {
      const now = inventory.find('Namespace', undefined, name);
      return !now || (now.uid === uid && mayCover(spec, now));
    })
    .map(({ name }) => name);
}
