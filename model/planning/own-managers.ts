// With gitops.namespaces, a manager there that deploys only into the environment is part of it.
import { MANAGER_TYPES } from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Environment } from './environment.ts';
import { isNewSince } from './evidence/arrivals.ts';
import { keepSettingInMetadata } from './evidence/keep-settings.ts';
import { involvedManagers, isNamedFor, type Involvement } from './involvement.ts';
import { isOutside } from './manager-reach.ts';

/** Those that need no approval, although they live outside the environment's namespaces. */
export function ownManagers(env: Environment): Set<KubeObject> {
  const homes = env.policy.cluster.gitops?.namespaces ?? [];
  const involved = involvedManagers(env).filter(({ dedicated }) => dedicated);
  const dedicated = new Set(involved.map(({ manager }) => manager.object.uid));
  const candidates = involved.filter(
    ({ manager: { object } }) =>
      homes.includes(object.namespace ?? '') &&
      !keepSettingInMetadata(object) &&
      // Any other owner would only make it again.
      object.owners.every(({ uid }) => dedicated.has(uid)) &&
      !isNewSince(object, env.scope.deployed?.at ?? Infinity),
  );
  const own = new Set<KubeObject>();
  for (let before = -1; before !== own.size;) {
    before = own.size;
    for (const involvement of candidates)
      if (deploysOnlyInto(env, involvement, own)) own.add(involvement.manager.object);
  }
  return own;
}

/** It relies on the manager's spec and status, which the environment's tenants cannot write. */
function deploysOnlyInto(
  env: Environment,
  { manager, ours }: Involvement,
  own: Set<KubeObject>,
): boolean {
  const { object, certainlyLocal, targetNamespace, deployed, hasInventory } = manager;
  const staysInside = deployed.every((item) => {
    if (!MANAGER_TYPES.includes(item.type)) return !isOutside(item, env);
    const child = env.inventory.find(item.type, item.namespace, item.name);
    return child ? env.has(child) || own.has(child) : ours.includes(item);
  });
  if (!certainlyLocal || !staysInside) return false;
  if (env.names.has(targetNamespace ?? '')) return true;
  if (!hasInventory) return false;
  const deploysDirectly = ours.some(({ type }) => !MANAGER_TYPES.includes(type));
  // The parent of all previews looks like the parent of this one, for as long as this is its only child.
  return (deploysDirectly && targetNamespace === undefined) || isNamedFor(object, env);
}
