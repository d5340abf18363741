// Objects that need a controller go while everything that the controller needs still stands.
import type { Diagnosis } from '../approval.ts';
import { diagnose } from '../controllers/diagnose.ts';
import { controllerFinalizers, hasControllerFinalizer } from '../controllers/finalizers.ts';
import {
  API_SERVICE,
  CRD,
  isCustom,
  RBAC_TYPES,
  WEBHOOK_TYPES,
  WORKLOAD_TYPES,
} from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { claimRefOf, claimsOf } from '../kubernetes/volumes.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Draft } from './draft.ts';
import { backendsOf } from './evidence/hosted.ts';
import { isClass } from './evidence/class-users.ts';

const CLAIM = 'PersistentVolumeClaim';
/** Whatever an operator does, it needs these to do it. */
export const SUPPORT_TYPES = ['Secret', 'ServiceAccount', CLAIM, ...RBAC_TYPES, ...WORKLOAD_TYPES];
/** These have a later phase of their own, with or without finalizers. */
const PLACED_ELSEWHERE = ['Namespace', 'PersistentVolume', CRD, API_SERVICE, ...WEBHOOK_TYPES];

export function planFinalizers(draft: Draft): void {
  const { env, graph } = draft;
  const candidates = draft.candidates;
  const referencesOf = referencesAmong(candidates);
  const held = candidates.filter((object) => needsOwnStep(object, draft));
  const supporting = supportingObjects(draft, referencesOf);

  for (const object of held) {
    const late = isLate(object, draft, supporting);
    const diagnoses = controllerFinalizers(object).map((finalizer) =>
      diagnose(env.controllers, object, finalizer),
    );
    const absent = diagnoses.find(({ status }) => status === 'missing');
    const task = draft.remove(
      object,
      late ? 'release' : 'finalize',
      reasonFor(object, late, absent ?? diagnoses[0]),
    );
    if (absent) task.expects = 'force-finalizer';
  }
  const mounts = env.inventory
    .ofType('Pod')
    .flatMap((pod) => claimsOf(pod).map((claim) => ({ claim, pod })));
  const mountsByClaim = Map.groupBy(mounts, ({ claim }) => claim);
  for (const object of held) {
    const pods =
      object.type === CLAIM ? mountsByClaim.get(`${object.namespace}/${object.name}`) : undefined;
    stopMakers(object, pods?.map(({ pod }) => pod) ?? [], draft);
  }

  const stepped = candidates.filter((object) => draft.taskOf(object));
  const order = (first: KubeObject, then: KubeObject, reason: string) =>
    graph.order(draft.taskOf(first), draft.taskOf(then), reason);
  const references = new Map(stepped.map((object) => [object, referencesOf(object)]));
  for (const object of stepped) {
    for (const owner of isCustom(object) ? env.inventory.ancestorsOf(object) : []) {
      order(object, owner, `${describe(owner)} owns it, and would take all its children at once.`);
    }
  }
  for (const source of stepped) {
    for (const target of env.cascades.linkedTo(source).filter(({ deletedAt }) => !deletedAt))
      order(source, target, `Its controller deletes it once ${describe(source)} is gone.`);
  }
  for (const [user, used] of references) {
    for (const { target, path } of used.filter(({ certain }) => certain)) {
      for (const object of [target, ...env.inventory.ancestorsOf(target)]) {
        order(user, object, `${describe(user)} uses ${describe(target)} (${path}).`);
      }
    }
  }
  for (const object of held) {
    for (const host of controllerHosts(object, draft)) {
      order(object, host, `It runs the controller of ${describe(object)}.`);
    }
  }
  const instances = held.filter(({ kind }) => kind.endsWith('Instance'));
  for (const binding of held.filter(
    (object) => isCustom(object) && object.kind.endsWith('Binding'),
  )) {
    if (references.get(binding)?.some(({ target }) => instances.includes(target))) continue;
    for (const instance of instances.filter((other) => isInstanceFor(binding, other))) {
      order(binding, instance, 'A binding goes before the instance that it may be bound to.');
    }
  }
  for (const [user, used] of references) {
    for (const { target, path } of used) {
      order(user, target, `${describe(user)} names ${target.name} (${path}).`);
    }
  }
}

function reasonFor(object: KubeObject, late: boolean, diagnosis?: Diagnosis): string {
  if (!diagnosis) return 'Its disk must be released while the storage driver still runs.';
  const { controller, status, summary, paused } = diagnosis;
  const finalizers = listOf(controllerFinalizers(object));
  if (status === 'missing') return `It has the finalizer ${finalizers}, and ${summary}`;
  const who = controller === 'unknown' ? 'its controller' : controller;
  const when = late ? 'after the objects that may need it, but early enough' : 'first, so';
  return [
    `Deleted ${when} that ${who} is still running to remove the finalizer ${finalizers}.`,
    paused,
  ]
    .filter(Boolean)
    .join(' ');
}

function isInstanceFor(binding: KubeObject, instance: KubeObject): boolean {
  return (
    instance.namespace === binding.namespace &&
    instance.kind === binding.kind.replace(/Binding$/, 'Instance')
  );
}

function isGuarded(object: KubeObject, { env }: Draft): boolean {
  return controllerFinalizers(object).every(
    (finalizer) => env.controllers.catalogue.entryFor(finalizer, object.kind)?.guard,
  );
}

function needsOwnStep(object: KubeObject, draft: Draft): boolean {
  if (PLACED_ELSEWHERE.includes(object.type) || draft.taskOf(object)) return false;
  if (draft.env.spec.deleteCluster) {
    // These follow their pod or their node. Deleting one by itself would detach a mounted disk.
    const followsNode = draft.env.inventory.ancestorsOf(object).some(({ type }) => type === 'Node');
    if (followsNode || object.type === 'VolumeAttachment.storage.k8s.io') return false;
    if (object.type === CLAIM) return true;
  }
  const isItsEarlyVolume = (volume: KubeObject) =>
    claimRefOf(volume)?.uid === object.uid && hasProvisionerInside(volume, draft);
  if (
    object.type === CLAIM &&
    draft.env.inventory.ofType('PersistentVolume').some(isItsEarlyVolume)
  )
    return true;
  // A passing in-use guard on a built-in kind is no reason for a drain to delete it.
  const passing = draft.env.spec.mode === 'drain' && !isCustom(object) && isGuarded(object, draft);
  return hasControllerFinalizer(object) && !passing;
}

/** What the environment's workloads mount or read, and the Services behind webhooks and APIs. */
function supportingObjects(
  draft: Draft,
  referencesOf: ReturnType<typeof referencesAmong>,
): Set<KubeObject> {
  const { inventory, controllers } = draft.env;
  const mounted = controllers.servers
    .filter((server) => draft.env.has(server))
    .flatMap(referencesOf)
    .filter(({ certain }) => certain)
    .map(({ target }) => target);
  const backends = inventory
    .ofType(API_SERVICE, ...WEBHOOK_TYPES)
    .flatMap(backendsOf)
    .flatMap(({ namespace, name }) => inventory.find('Service', namespace, name) ?? []);
  return new Set([...mounted, ...backends]);
}

function isLate(object: KubeObject, draft: Draft, supporting: Set<KubeObject>): boolean {
  return (
    SUPPORT_TYPES.includes(object.type) ||
    supporting.has(object) ||
    isClass(object) ||
    isGuarded(object, draft) ||
    runsWorkloads(object, draft)
  );
}

function runsWorkloads(object: KubeObject, { env }: Draft): boolean {
  return [object, ...env.inventory.descendantsOf(object)].some(({ type }) =>
    WORKLOAD_TYPES.includes(type),
  );
}

/** The workloads that serve this object's finalizers, and whatever owns them. */
export function controllerHosts(object: KubeObject, { env }: Draft): KubeObject[] {
  return controllerFinalizers(object)
    .flatMap((finalizer) => env.controllers.identify(object, finalizer).workloads)
    .flatMap((workload) => [workload, ...env.inventory.ancestorsOf(workload)]);
}

/** Such a volume cannot wait for its namespace to go, which would take the provisioner along. */
export function hasProvisionerInside(volume: KubeObject, draft: Draft): boolean {
  return (
    draft.env.removesEverything &&
    draft.mayGo(volume) &&
    controllerHosts(volume, draft).some((host) => draft.mayGo(host))
  );
}

/** The topmost owner in the environment that would make a built-in object again. */
function topMaker(object: KubeObject, draft: Draft): KubeObject | undefined {
  return draft.env.inventory
    .ancestorsOf(object)
    .findLast(
      (owner) => draft.mayGo(owner) && (isCustom(owner) || WORKLOAD_TYPES.includes(owner.type)),
    );
}

/** A generated Service or pod would only come back, and a claim stays for as long as its pods. */
function stopMakers(object: KubeObject, mounting: KubeObject[], draft: Draft): void {
  if (isCustom(object)) return;
  const goFirst = (other: KubeObject, why: string) => {
    const phase = runsWorkloads(other, draft) ? 'release' : 'finalize';
    draft.graph.order(draft.remove(other, phase, why), draft.taskOf(object), why);
  };
  const maker = topMaker(object, draft);
  if (maker) goFirst(maker, `It would make ${describe(object)} again.`);
  for (const pod of mounting.filter((each) => draft.mayGo(each))) {
    goFirst(
      topMaker(pod, draft) ?? pod,
      `It mounts ${describe(object)}, which stays for as long as it does.`,
    );
  }
}
