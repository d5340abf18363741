import { controllerFinalizers, hasControllerFinalizer } from '../controllers/finalizers.ts';
import { crossplaneClaimOf } from '../kubernetes/claimed.ts';
import { CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { claimRefOf, isClaimOfSet, reclaimPolicyOf } from '../kubernetes/volumes.ts';
import { hasProtection } from '../protection.ts';
import { describe } from '../resource.ts';
import { namedNamespaces } from '../spec.ts';
import { listOf } from '../text.ts';
import type { Environment } from './environment.ts';
import { usersOf } from './evidence/class-users.ts';

/** The environment's objects that stay, each with the reason. */
export type Kept = Map<KubeObject, string>;

export function keptByHelm({ annotations }: KubeObject): boolean {
  return annotations['helm.sh/resource-policy']?.trim().toLowerCase() === 'keep';
}

export function argoDeleteOption({ annotations }: KubeObject): string | undefined {
  const options = (annotations['argocd.argoproj.io/sync-options'] ?? '').split(',');
  return options
    .map((option) => option.trim())
    .find((option) => /^Delete=(false|confirm)$/i.test(option));
}

export function isRetained({ labels, annotations }: KubeObject): boolean {
  return hasProtection('retain', labels, annotations);
}

export function markOn(object: KubeObject): string | undefined {
  if (isRetained(object)) return 'unwind/retain';
  return keptByHelm(object) ? 'helm.sh/resource-policy: keep' : argoDeleteOption(object);
}

export function decideKept(env: Environment): Kept {
  const kept: Kept = new Map();
  const keep = (object: KubeObject | undefined, reason: string) => {
    if (object && env.has(object) && !kept.has(object)) kept.set(object, reason);
  };
  for (const object of env.members) {
    const reason = ownReason(object, env);
    if (reason) keep(object, reason);
  }

  for (const object of env.claimed.filter((each) => !each.deletedAt && markOn(each))) {
    const { namespace, name } = crossplaneClaimOf(object) ?? {};
    const claims = env.members.filter(
      (each) => each.namespace === namespace && each.name === name && isCrossplaneClaim(each),
    );
    for (const claim of claims)
      keep(claim, `Deleting it would delete ${describe(object)}, which is kept.`);
  }

  const shared = (env.spec.deleteCluster ? [] : env.members).flatMap((object) => {
    const users = usersOf(object, env);
    if (!users) keep(object, 'Its users cannot all be listed, so someone may still need it.');
    return users?.length ? [{ object, users }] : [];
  });
  const referencesOf = referencesAmong(env.members);
  const spread = new Set<KubeObject>();
  for (let before = -1; before !== kept.size;) {
    before = kept.size;
    for (const { object, users } of shared) {
      const staying = users.filter((user) => !env.has(user) || kept.has(user)).map(describe);
      if (staying.length > 0) keep(object, `It is still used by ${listOf(staying)}.`);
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

function isCrossplaneClaim({ finalizers }: KubeObject): boolean {
  return finalizers.includes('finalizer.apiextensions.crossplane.io');
}

function ownReason(object: KubeObject, env: Environment): string | undefined {
  // Deleting the cluster takes every object. What outlives it is a disk, or a controller's work outside.
  const outlivesCluster =
    object.type.startsWith('PersistentVolume') || hasControllerFinalizer(object);
  const mark = markOn(object);
  if (mark && (outlivesCluster || !env.spec.deleteCluster)) return `It is marked ${mark}.`;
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
    return namedNamespaces(env.spec).includes(object.name) ? undefined : otherOwner(object, env);
  }
  // Releasing a child stops the garbage collector, but not a finalizer.
  if (object.deletedAt && crossplaneClaimOf(object)) return undefined;
  const dependent =
    hasControllerFinalizer(object) &&
    !object.deletedAt &&
    env.inventory
      .descendantsOf(object)
      .find((child) => !env.has(child) && !env.claimed.includes(child));
  return dependent
    ? `Its controller could delete ${describe(dependent)}, outside the environment, along with it.`
    : otherOwner(object, env);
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
    const contents = env.members.filter(({ namespace }) => namespace === object.name);
    if (isRetained(object)) return all(contents, `${it} is marked unwind/retain.`);
    // Their owner would only put them back.
    return contents.flatMap((other) => {
      const reason = !env.spec.deleteCluster && otherOwner(other, env);
      return reason ? all([other], reason) : [];
    });
  }
  const claim =
    object.type === 'PersistentVolume' && markOn(object) ? claimRefOf(object) : undefined;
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
    ...all(
      inventory
        .ancestorsOf(object)
        .filter((owner) => hasControllerFinalizer(owner) && object.type !== 'PersistentVolume'),
      `Its controller could delete ${it}, which is kept, along with it.`,
    ),
    ...all(
      claim && reclaimPolicyOf(object) === 'Delete' ? [inventory.get(claim.uid ?? '')] : [],
      `Deleting it would delete ${it}, which is kept.`,
    ),
    ...all(
      env.spec.deleteCluster
        ? []
        : [inventory.find('Namespace', undefined, object.namespace ?? '')],
      `It holds ${it}, which is kept, so it is emptied and stays.`,
    ),
  ];
}
