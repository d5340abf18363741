// With gitops.namespaces, a manager there that deploys only into the environment is part of it.
import { MANAGER_TYPES } from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Environment } from './environment.ts';
import { isNewSince } from './evidence/arrivals.ts';
import { keepSettingInMetadata } from './evidence/keep-settings.ts';
import { involvedManagers, isNamedFor, type Involvement } from './involvement.ts';
import { isOutside } from './manager-reach.ts';

/**
 * The managers that serve only the environment and need an approval all the same, each with why
 * gitops.namespaces does not cover it.
 */
export function outsiders(env: Environment): Map<KubeObject, string> {
  const dedicated = involvedManagers(env).filter((each) => each.dedicated);
  const owners = new Set(dedicated.map(({ manager }) => manager.object.uid));
  const outside = dedicated.filter(({ manager }) => !env.has(manager.object));
  const found = new Map(outside.map(({ manager }) => [manager.object, '']));
  const isOurs = (object: KubeObject) => owners.has(object.uid) && !found.has(object);
  // A parent is taken in only after its children.
  for (let before = -1; before !== found.size;) {
    before = found.size;
    for (const involvement of outside.filter(({ manager }) => found.has(manager.object))) {
      const { object } = involvement.manager;
      const reason = whyUnfit(object, owners, env) ?? whyNotConfined(involvement, isOurs, env);
      if (reason) found.set(object, reason);
      else found.delete(object);
    }
  }
  return found;
}

function whyUnfit(object: KubeObject, owners: Set<string>, env: Environment): string | undefined {
  if (!env.policy.cluster.gitops?.namespaces.includes(object.namespace ?? ''))
    return `the namespace ${object.namespace} is not listed there`;
  const setting = keepSettingInMetadata(object);
  if (setting) return `it is marked ${setting}`;
  if (!object.owners.every(({ uid }) => owners.has(uid)))
    return 'it has an owner, which may make it again';
  return isNewSince(object, env.scope.deployed?.at ?? Infinity)
    ? 'it was created after the teardown began'
    : undefined;
}

/** It relies on the manager's spec and status, which the environment's tenants cannot write. */
function whyNotConfined(
  { manager, ours }: Involvement,
  isOurs: (manager: KubeObject) => boolean,
  env: Environment,
): string | undefined {
  const { object, certainlyLocal, targetNamespace, deployed, hasInventory } = manager;
  if (!certainlyLocal) return 'its destination does not name this cluster as Unwind knows it';
  const beyond = deployed.filter((item) => {
    if (!MANAGER_TYPES.includes(item.type)) return isOutside(item, env);
    const child = env.inventory.find(item.type, item.namespace, item.name);
    return child ? !isOurs(child) : !ours.includes(item);
  });
  if (beyond.length > 0) return `it also manages ${listOf(beyond.map(describe))}`;
  if (env.names.has(targetNamespace ?? '')) return undefined;
  if (!hasInventory) return 'it has not recorded what it deployed';
  const isParent = ours.some(
    ({ type, namespace = '' }) => MANAGER_TYPES.includes(type) && !env.names.has(namespace),
  );
  // The parent of all previews looks like the parent of this one, for as long as this is its only child.
  return (!isParent && targetNamespace === undefined) || isNamedFor(object, env)
    ? undefined
    : 'its destination is not the environment, and neither its name, a label nor its path names it';
}
