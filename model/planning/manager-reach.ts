// How far the deletion of an Argo CD or Flux object would reach.
import { isArgoCascadeFinalizer } from '../gitops/argo-deletion.ts';
import {
  APPLICATION,
  HELM_RELEASE,
  MANAGER_TYPES,
  RESOURCE_SET,
  trackingNames,
  type Deployed,
  type Manager,
} from '../gitops/managers.ts';
import { CRD } from '../kubernetes/kinds.ts';
import { argoApplicationOf, type KubeObject } from '../kubernetes/object.ts';
import { meets } from '../operators/field-paths.ts';
import { RESOURCE_SET_KEEP } from '../operators/keep-settings.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { argoDeleteOption, keptByHelm, keptByManagers } from './evidence/keep-settings.ts';
import { involvedManagers } from './involvement.ts';

export function isOutside({ type, namespace, name }: Deployed, env: Environment): boolean {
  if (namespace) return !env.names.has(namespace);
  const object = env.inventory.find(type, undefined, name);
  return object ? !env.has(object) : env.inventory.hides(type);
}

/**
 * Why its cascade must not run: everything in its reach that has to stay, or cannot be known.
 * `isOwn`: gitops.namespaces makes it part of the environment, and so are the managers that it deployed.
 */
export function mustStayInReachOf(manager: Manager, draft: Draft, isOwn: boolean): string[] {
  const { object, remote, deployed, targetNamespace } = manager;
  const { env } = draft;
  if (remote) return ['what it deployed to another cluster'];
  if (!env.removesEverything) return ['what a drain leaves in place'];
  if (object.type === HELM_RELEASE && !env.inventory.searchedEverywhere)
    return ['objects that cannot be listed'];

  const keepers = new Set([...keptByManagers(env).values()].map((each) => each.manager));
  const stays = (child: KubeObject) =>
    keepers.has(child) ||
    draft.kept.has(child) ||
    !involvedManagers(env).some((each) => each.dedicated && each.manager.object === child);
  const mustStay = [...deployed, ...trackedBy(object, env)].flatMap((item) => {
    const other = env.inventory.find(item.type, item.namespace, item.name);
    if (isOwn && MANAGER_TYPES.includes(item.type))
      return other && stays(other) ? [describe(item)] : [];
    if (isOutside(item, env)) {
      if (other && !draft.settled.has(other))
        draft.leave(other, `${describe(object)} deployed it, but it is outside the environment.`);
      return [describe(item)];
    }
    return keptAlongWith(other, object, draft).map(describe);
  });
  const aimsElsewhere = !isOwn && targetNamespace !== undefined && !env.names.has(targetNamespace);
  return mustStay.length === 0 && aimsElsewhere
    ? [`the namespace ${targetNamespace}`]
    : [...new Set(mustStay)];
}

/** What should be kept, and would go if someone else deleted the manager or emptied its source. */
export function keptInCascadeOf({ object, deployed }: Manager, draft: Draft): KubeObject[] {
  const { env } = draft;
  if (object.type === APPLICATION && !object.finalizers.some(isArgoCascadeFinalizer)) return [];
  return deployed
    .flatMap(({ type, namespace, name }) => env.inventory.find(type, namespace, name) ?? [])
    .filter((other) => keptByManagers(env).get(other)?.manager !== object)
    .flatMap((other) => keptAlongWith(other, object, draft));
}

function keptAlongWith(other: KubeObject | undefined, manager: KubeObject, { env, kept }: Draft) {
  if (!other || isSparedBy(manager, other)) return [];
  return [other, ...env.inventory.descendantsOf(other)].filter((each) => kept.has(each));
}

function isSparedBy({ type }: KubeObject, other: KubeObject): boolean {
  if (type === APPLICATION)
    return keptByHelm(other) || /false/i.test(argoDeleteOption(other) ?? '');
  if (type === RESOURCE_SET) return meets(other, RESOURCE_SET_KEEP.when);
  return type === HELM_RELEASE && keptByHelm(other);
}

/**
 * Argo CD deletes whatever carries the Application's annotation, even a copy of it. The status may
 * lag, and a tenant can write that of an Application in the environment.
 */
function trackedBy(manager: KubeObject, { inventory }: Environment): KubeObject[] {
  if (manager.type !== APPLICATION) return [];
  const names = trackingNames(manager);
  return inventory.all.filter(
    (each) =>
      names.includes(argoApplicationOf(each) ?? '') &&
      each.owners.length === 0 &&
      each.type !== CRD &&
      each !== manager,
  );
}
