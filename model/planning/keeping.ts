// Which of the environment's objects stay, and all that must stay with them.
import { controllerFinalizers, hasControllerFinalizer } from '../controllers/finalizers.ts';
import { BINDING_TYPES } from '../kubernetes/exposures.ts';
import { CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { isClusterObject, textAt, type KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { claimRefOf, isClaimOfSet, reclaimPolicyOf } from '../kubernetes/volumes.ts';
import { describe } from '../resource.ts';
import { namedNamespaces } from '../spec.ts';
import { listOf } from '../text.ts';
import type { Environment } from './environment.ts';
import { usersOf } from './evidence/class-users.ts';
import type { Evidence } from './evidence/evidence.ts';
import { evidenceAgainst } from './evidence/index.ts';
import {
  isRetained,
  keepSettingOn,
  keptByManagers,
  type ManagerSetting,
} from './evidence/keep-settings.ts';

/** The environment's objects that stay, each with the reason. */
export type Kept = Map<KubeObject, string>;

export function decideKept(env: Environment): Kept {
  const kept: Kept = new Map();
  const keep = (object: KubeObject | undefined, reason: string | undefined) => {
    if (object && reason && env.has(object) && !kept.has(object)) kept.set(object, reason);
  };
  for (const object of env.members) keep(object, ownReason(object, env));

  const disputed = (env.spec.deleteCluster ? [] : env.members.filter(canStayAlone)).flatMap(
    (object) => {
      if (!usersOf(object, env))
        keep(object, 'Its users cannot all be listed, so someone may still need it.');
      const evidence = evidenceAgainst(object, env).filter((each) => keeps(each, object));
      return evidence.length > 0 ? [{ object, evidence }] : [];
    },
  );
  const referencesOf = referencesAmong(env.members);
  const spread = new Set<KubeObject>();
  for (let before = -1; before !== kept.size;) {
    before = kept.size;
    for (const { object, evidence } of disputed) {
      const holding = evidence.filter(({ other }) => !env.has(other) || kept.has(other));
      keep(object, reasonFrom(holding, object));
    }
    for (const object of kept.keys()) {
      if (spread.has(object)) continue;
      spread.add(object);
      for (const [other, reason] of keptWith(object, env)) keep(other, reason);
      for (const { target, certain, path } of referencesOf(object)) {
        // A volume names its claim, but does not need it.
        if (!certain || object.type === 'PersistentVolume' || target.type === 'Namespace') continue;
        keep(target, `${describe(object)} is kept, and uses it (${path}).`);
      }
    }
  }
  return kept;
}

/**
 * Nobody is harmed if it is simply left. That is not so for most of a namespace's objects, which
 * need more of that namespace than can be known, so a person is asked about those instead.
 */
function canStayAlone(object: KubeObject): boolean {
  return isClusterObject(object) || BINDING_TYPES.includes(object.type);
}

/** A volume's disk goes with its claim, and whatever is going already cannot be kept. */
function keeps({ harm }: Evidence, object: KubeObject): boolean {
  return harm === 'broken' || (object.type !== 'PersistentVolume' && !object.deletedAt);
}

function reasonFrom(evidence: Evidence[], object: KubeObject): string | undefined {
  const users = evidence.filter((each) => each.harm === 'broken' && each.object === object);
  return users.length > 0
    ? `It is still used by ${listOf([...new Set(users.map(({ other }) => describe(other)))])}.`
    : evidence[0]?.reason;
}

function ownReason(object: KubeObject, env: Environment): string | undefined {
  // Deleting the cluster takes every object. What outlives it is a disk, or a controller's work outside.
  const canBeKept =
    !env.spec.deleteCluster ||
    object.type.startsWith('PersistentVolume') ||
    hasControllerFinalizer(object);
  const bySetting = canBeKept ? settingReason(object, env) : undefined;
  if (bySetting) return bySetting;
  if (object.type === 'PersistentVolume') {
    const policy = reclaimPolicyOf(object);
    if (policy !== 'Delete') return `Its reclaim policy is ${policy}, so it and its disk stay.`;
    const claim = env.inventory.get(claimRefOf(object)?.uid ?? '');
    const drained =
      claim && [claim, ...env.inventory.ancestorsOf(claim)].some(hasControllerFinalizer);
    if (claim && !drained && env.spec.mode === 'drain')
      return `${describe(claim)} stays, and is bound to it.`;
  }
  if (object.namespace || env.spec.deleteCluster) return undefined;
  if (object.type === 'Namespace') {
    // A tenant's record owns each of its namespaces, but whoever names one means that one.
    const isMeant = namedNamespaces(env.spec).includes(object.name) || object.deletedAt;
    return isMeant ? undefined : otherOwner(object, env);
  }
  if (object.deletedAt) return env.isHomeOf(object) ? undefined : otherOwner(object, env);
  // Releasing a child stops the garbage collector, but not a finalizer.
  const dependent =
    hasControllerFinalizer(object) &&
    env.inventory.descendantsOf(object).find((child) => !env.has(child) && !env.isHomeOf(child));
  return dependent
    ? `Its controller could delete ${describe(dependent)}, outside the environment, along with it.`
    : otherOwner(object, env);
}

function settingReason(object: KubeObject, env: Environment): string | undefined {
  const own = keepSettingOn(object, env);
  if (own) return `It is marked ${own}.`;
  const inherited = keptByManagers(env).get(object);
  if (inherited) return reasonFromManager(inherited);
  if (env.scope.kept?.[object.uid]) return env.scope.kept[object.uid];
  const dependent = (object.deletedAt ? [] : env.cascades.from(object)).find(
    (each) => each.own && !each.object.deletedAt && keepSettingOn(each.object, env),
  );
  return dependent && `Deleting it would delete ${describe(dependent.object)}, which is kept.`;
}

function reasonFromManager({ holder, setting }: ManagerSetting): string {
  return `${describe(holder)} deployed it, and sets ${setting}.`;
}

/** For `Scope.kept`. */
export function keptByManagersNow(env: Environment): Record<string, string> {
  return Object.fromEntries(
    [...keptByManagers(env)].map(([{ uid }, setting]) => [uid, reasonFromManager(setting)]),
  );
}

function otherOwner(object: KubeObject, env: Environment): string | undefined {
  const owner = env.inventory.ownersOf(object).find((each) => !env.has(each));
  return owner && `${describe(owner)} owns it, and is not part of the environment.`;
}

/** What a kept workload, or a kept object's finalizer, cannot work without. */
function supportOf(object: KubeObject, env: Environment): (KubeObject | undefined)[] {
  const { inventory, controllers } = env;
  if (object.type === 'ServiceAccount') {
    return inventory
      .ofType(ROLE_BINDING, CLUSTER_ROLE_BINDING)
      .filter((binding) => accountsBoundBy(binding).includes(`${object.namespace}/${object.name}`));
  }
  if (object.type === ROLE_BINDING && textAt(object, 'roleRef.kind') === 'Role')
    return [inventory.find(ROLE, object.namespace, textAt(object, 'roleRef.name') ?? '')];
  return controllerFinalizers(object).flatMap(
    (finalizer) => controllers.identify(object, finalizer).workloads,
  );
}

function keptWith(object: KubeObject, env: Environment): [KubeObject | undefined, string][] {
  const { inventory } = env;
  const it = describe(object);
  const all = (objects: (KubeObject | undefined)[], reason: string) =>
    objects.map((other): [KubeObject | undefined, string] => [other, reason]);
  if (object.type === 'Namespace') {
    const contents = inventory.inNamespace(object.name);
    if (isRetained(object)) return all(contents, `${it} is marked unwind/retain.`);
    // Their owner would only put them back.
    return contents.flatMap((other) => {
      const reason = !env.spec.deleteCluster && otherOwner(other, env);
      return reason ? all([other], reason) : [];
    });
  }
  const isClaim = object.type === 'PersistentVolumeClaim';
  const volumes = isClaim
    ? inventory
        .ofType('PersistentVolume')
        .filter((volume) => claimRefOf(volume)?.uid === object.uid)
    : [];
  const claims =
    object.type === 'StatefulSet.apps' ? inventory.ofType('PersistentVolumeClaim') : [];
  return [
    ...all(volumes, `${it} stays, and is bound to it.`),
    ...all(
      claims.filter((each) => isClaimOfSet(each, object)),
      `${it} is kept, and stores its data here.`,
    ),
    ...all(env.spec.deleteCluster ? [] : supportOf(object, env), `${it} is kept, and needs it.`),
    ...all(inventory.childrenOf(object), `${it} is kept, and owns it.`),
    ...all(env.cascades.sourcesOf(object), `Deleting it would delete ${it}, which is kept.`),
    ...all(
      [keptByManagers(env).get(object)].flatMap((found) => [found?.manager, found?.holder]),
      `Its settings keep ${it}, and would be lost with it.`,
    ),
    ...all(
      inventory
        .ancestorsOf(object)
        .filter((owner) => hasControllerFinalizer(owner) && object.type !== 'PersistentVolume'),
      `Its controller could delete ${it}, which is kept, along with it.`,
    ),
    ...all(
      env.spec.deleteCluster ? [] : [inventory.namespaceOf(object)],
      `It holds ${it}, which is kept, so it is emptied and stays.`,
    ),
  ];
}
