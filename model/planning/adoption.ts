// A spec with `terminating` finishes deletions that someone else began, and starts none itself.
import type { KubeObject } from '../kubernetes/object.ts';
import { claimRefOf } from '../kubernetes/volumes.ts';
import type { Refusal } from '../plan.ts';
import { describe, identify } from '../resource.ts';
import { namedNamespaces, type Spec } from '../spec.ts';
import type { Environment } from './environment.ts';
import { homesOf } from './homes.ts';

export const NOT_REACHED =
  'Deleting its namespace does not delete it, and this teardown only finishes that deletion.';

/** Whether the spec may cover this namespace, which has one of the names that it gives. */
export function mayCover({ terminating }: Spec, { uid, deletedAt }: KubeObject): boolean {
  return !terminating || (!!deletedAt && terminating.includes(uid));
}

/** Whether Kubernetes or a controller deletes the member because its namespace was deleted. */
export function goesWithNamespace(
  member: KubeObject,
  env: Environment,
  dependents: KubeObject[] = [],
): boolean {
  const { names, inventory, history } = env;
  if (member.deletedAt || names.has(member.namespace ?? '')) return true;
  if (member.type === 'Namespace' || dependents.includes(member)) return false;
  // The garbage collector ignores a reference from a cluster-scoped object to a namespaced owner.
  const takesIt = ({ uid }: { uid: string }) => {
    const owner = inventory.get(uid);
    if (!owner) return history.toDelete.has(uid) && !history.toDelete.get(uid)?.namespace;
    return !owner.namespace && goesWithNamespace(owner, env, [...dependents, member]);
  };
  return (
    (member.type === 'PersistentVolume' && names.has(claimRefOf(member)?.namespace ?? '')) ||
    (member.owners.length > 0 && member.owners.every(takesIt)) ||
    homesOf(member).some(({ namespace, cascade }) => cascade && names.has(namespace))
  );
}

/** The namespaces that have a name that the spec gives, but are not those that it adopts. */
export function notAdopted({ spec, scope, inventory }: Environment): Required<Refusal>[] {
  if (!spec.terminating) return [];
  const covered = new Set(scope.namespaces.map(({ name }) => name));
  return namedNamespaces(spec)
    .flatMap((name) =>
      covered.has(name) ? [] : (inventory.find('Namespace', undefined, name) ?? []),
    )
    .map((namespace) => ({
      target: identify(namespace),
      reason: `${describe(namespace)} ${whyNot(spec, namespace)}.`,
    }));
}

function whyNot({ terminating = [] }: Spec, { uid, deletedAt }: KubeObject): string {
  if (!terminating.includes(uid)) return 'has replaced the Terminating namespace of that name';
  return deletedAt
    ? 'is left to another teardown, which took it first'
    : 'is not Terminating, and this teardown starts no deletion';
}
