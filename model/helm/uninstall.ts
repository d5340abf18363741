// A release's objects go before its record does, so that Helm can finish a teardown that stops.
import { API_SERVICE, CRD, isCustom, WEBHOOK_TYPES } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { claimsOf } from '../kubernetes/volumes.ts';
import type { Draft } from '../planning/draft.ts';
import { usersOf } from '../planning/evidence/class-users.ts';
import { isFixture } from '../planning/removal.ts';
import { describe } from '../resource.ts';
import {
  annotatedOutside,
  isBeyondNamespaces,
  ownReleaseOf,
  whyNotWithRelease,
} from './ownership.ts';
import { deleteHooksIn, objectsListedIn } from './record.ts';
import { releasesOf, type Release } from './releases.ts';

/** These have a place of their own in the order. */
const PLACED_ELSEWHERE = ['Namespace', 'PersistentVolume', API_SERVICE, ...WEBHOOK_TYPES];

export function planUninstalls(draft: Draft): void {
  const { env } = draft;
  for (const release of releasesOf(env)) {
    const isHooked = hasPostDeleteHooks(release, draft);
    for (const object of release.objects.filter((each) => goesEarly(each, draft))) {
      const from = `It is from the Helm release ${release.key}`;
      if (isBeyondNamespaces(object, env))
        draft.remove(object, 'uninstall', `${from}, and goes before the release's record does.`);
      else if (isHooked && !isFixture(object, draft) && !isStillMounted(object, draft))
        draft.remove(object, 'uninstall', `${from}, whose post-delete hooks run once it is gone.`);
    }
    orderDefinitions(release, draft);
  }
}

/** Such a hook expects the release's objects to be gone, and needs the namespace to stand. */
function hasPostDeleteHooks(release: Release, { env }: Draft): boolean {
  return (
    env.spec.helmHooks !== false &&
    !env.inventory.namespaceOf(release)?.deletedAt &&
    deleteHooksIn(release.reading).some(({ events }) => events.includes('post-delete'))
  );
}

function goesEarly(object: KubeObject, draft: Draft): boolean {
  if (!draft.mayGo(object) || PLACED_ELSEWHERE.includes(object.type)) return false;
  // A provisioner may need the class, or the driver, to delete a disk once the namespace has gone.
  return !usersOf(object, draft.env)?.some(({ type }) => type.startsWith('PersistentVolume'));
}

/** A claim stays for as long as a pod mounts it, so it would hold the hooks back for good. */
function isStillMounted(claim: KubeObject, draft: Draft): boolean {
  if (claim.type !== 'PersistentVolumeClaim') return false;
  const { inventory } = draft.env;
  const going = new Set(
    releasesOf(draft.env).find(({ objects }) => objects.includes(claim))?.objects,
  );
  return inventory
    .ofType('Pod')
    .filter((pod) => claimsOf(pod).includes(`${claim.namespace}/${claim.name}`))
    .some(
      (pod) =>
        ![pod, ...inventory.ancestorsOf(pod)].some((each) => going.has(each) && draft.mayGo(each)),
    );
}

/** Deleting a definition's instances may take its conversion webhook, which the release may run. */
function orderDefinitions({ objects }: Release, draft: Draft): void {
  const uninstalled = objects.filter((object) => draft.taskOf(object)?.phase === 'uninstall');
  for (const definition of uninstalled.filter(({ type }) => type === CRD)) {
    const task = draft.taskOf(definition);
    for (const instance of usersOf(definition, draft.env) ?? [])
      draft.graph.order(
        draft.taskOf(instance),
        task,
        `${describe(instance)} is an instance of it.`,
      );
    if (definition.hasConversionWebhook === false) continue;
    for (const other of uninstalled.filter((each) => each.type !== CRD && !isCustom(each)))
      draft.graph.order(
        task,
        draft.taskOf(other),
        `${describe(definition)} may need it to convert its instances.`,
      );
  }
}

/** Call it once every step is there. */
export function finishReleases(draft: Draft): void {
  const { env, graph } = draft;
  for (const release of releasesOf(env)) {
    const { key, objects, record, reading } = release;
    for (const task of objects.flatMap((object) => draft.taskOf(object) ?? [])) {
      task.release = key;
      if (task.target.kind === 'Namespace' && record && task.target.name !== release.namespace)
        graph.order(
          task,
          draft.stepThatDeletes(record),
          `The record of the Helm release ${key} goes last.`,
        );
    }
    if (record && reading && 'unreadable' in reading && draft.mayGo(record))
      draft.caveats.push(
        `Whether the Helm release ${key} has delete hooks: ${describe(record)} cannot be used, because ${reading.unreadable}`,
      );
  }
  noteLeftovers(draft);
}

/** What a release's record or an object's annotations claim, and that stays all the same. */
function noteLeftovers(draft: Draft): void {
  const { env } = draft;
  const leave = (object: KubeObject, reason: string | undefined) => {
    const stays = !env.has(object) && !draft.taskOf(object) && !draft.settled.has(object);
    if (reason && stays && object.owners.length === 0) draft.leave(object, reason);
  };
  for (const object of annotatedOutside(env)) leave(object, whyNotWithRelease(object, env));
  for (const { key, reading } of releasesOf(env)) {
    for (const { type, namespace, name } of objectsListedIn(reading)) {
      const object =
        env.inventory.find(type, undefined, name) ?? env.inventory.find(type, namespace, name);
      if (object && !ownReleaseOf(object, env))
        leave(
          object,
          `The record of the Helm release ${key} lists it, but its own annotations do not name that release.`,
        );
    }
  }
}
