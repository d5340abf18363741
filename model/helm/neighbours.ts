// What others have in a namespace that they share with a release, and would lose with it.
import { ROLE, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { isClaimOfSet } from '../kubernetes/volumes.ts';
import { isOfType } from '../operators/field-paths.ts';
import { OBSERVER_TYPES, RECORD_TYPES } from '../operators/observers.ts';
import type { Draft } from '../planning/draft.ts';
import type { Environment } from '../planning/environment.ts';
import type { Evidence } from '../planning/evidence/evidence.ts';
import { activeOutsiders } from '../planning/evidence/named-by-outsiders.ts';
import { isFixture } from '../planning/removal.ts';
import { describe, identify } from '../resource.ts';
import { listOf } from '../text.ts';
import { isBeyondNamespaces, ownReleaseOf } from './ownership.ts';

/** Kubernetes and controllers make these for a release's own objects, with no owner reference. */
const BY_PRODUCTS = ['Endpoints', 'Lease.coordination.k8s.io'];

/** Whatever makes these names the same things, and does not come and go. */
const GENERATED = ['Pod', 'ReplicaSet.apps', 'Job.batch'];

/** A release's objects in someone else's namespace. */
export function inOtherNamespaces(env: Environment): KubeObject[] {
  return env.members.filter(
    (object) => object.namespace && isBeyondNamespaces(object, env) && ownReleaseOf(object, env),
  );
}

/** Such an object's neighbours name it without a namespace, so no other check finds them. */
export function usedByNeighbours(_: KubeObject[], env: Environment): Evidence[] {
  const ours = inOtherNamespaces(env).filter(({ deletedAt }) => !deletedAt);
  if (ours.length === 0) return [];
  const shared = new Set(ours.map(({ namespace }) => namespace));
  const referencesOf = referencesAmong(ours);
  const usedBy = (user: KubeObject) =>
    user.type === ROLE_BINDING && textAt(user, 'roleRef.kind') === 'Role'
      ? ours
          .filter(({ type, namespace }) => type === ROLE && namespace === user.namespace)
          .filter(({ name }) => name === textAt(user, 'roleRef.name'))
          .map((target) => ({ target, path: 'roleRef' }))
      : referencesOf(user).filter(({ certain }) => certain);
  return activeOutsiders(env)
    .filter((other) => shared.has(other.namespace) && !isOfType(other, OBSERVER_TYPES))
    .filter((other) => other.owners.length === 0 || !GENERATED.includes(other.type))
    .flatMap((other) =>
      usedBy(other).map(({ target, path }) => ({
        object: target,
        other,
        harm: 'broken' as const,
        reason: `${describe(other)} uses ${describe(target)} (${path}).`,
      })),
    );
}

/** A namespace that a chart made goes unasked only while it holds nothing but the release's own. */
export function gateSharedNamespaces(draft: Draft): void {
  const { env } = draft;
  // Later, what is left of the release's own can no longer be told from anyone else's.
  if (env.history.hasDeleted) return;
  for (const { name } of env.scope.namespaces.filter(({ fromRelease }) => fromRelease)) {
    const namespace = env.inventory.namespaceOf({ namespace: name });
    const others = env.inventory
      .inNamespace(name)
      .filter((object) => draft.mayGo(object) && isSomeoneElses(object, env));
    if (!namespace || namespace.deletedAt || !env.has(namespace) || others.length === 0) continue;
    const reason = `A Helm release of the environment made ${describe(namespace)}, which also holds ${listOf(others.map(describe).sort())}.`;
    const target = { ...identify(namespace), change: reason };
    draft.gate(namespace, { kind: 'delete-shared', target, reason });
  }
}

function isSomeoneElses(object: KubeObject, env: Environment): boolean {
  const { type, owners, annotations } = object;
  if (
    ownReleaseOf(object, env) ||
    owners.length > 0 ||
    'helm.sh/hook' in annotations ||
    isFixture(object, { env })
  )
    return false;
  if (BY_PRODUCTS.includes(type) || isOfType(object, RECORD_TYPES)) return false;
  return !(
    type === 'PersistentVolumeClaim' &&
    env.inventory
      .ofType('StatefulSet.apps')
      .some((set) => ownReleaseOf(set, env) && isClaimOfSet(object, set))
  );
}
