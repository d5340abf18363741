import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { referencesAmong } from '../kubernetes/references.ts';
import { claimRefOf, isClaimOfSet, reclaimPolicyOf } from '../kubernetes/volumes.ts';
import { isMarked } from '../marks.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Environment } from './environment.ts';
import { usersOf } from './outside-users.ts';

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
  return isMarked('retain', labels, annotations);
}

function markOn(object: KubeObject): string | undefined {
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
  const otherOwner = env.inventory.ownersOf(object).find((owner) => !env.has(owner));
  return otherOwner && !object.namespace && !env.spec.deleteCluster
    ? `${describe(otherOwner)} owns it, and is not part of the environment.`
    : undefined;
}

function keptWith(object: KubeObject, env: Environment): [KubeObject | undefined, string][] {
  const { inventory } = env;
  const it = describe(object);
  const all = (objects: (KubeObject | undefined)[], reason: string) =>
    objects.map((other): [KubeObject | undefined, string] => [other, reason]);
  if (object.type === 'Namespace') {
    const contents = isRetained(object)
      ? env.members.filter(({ namespace }) => namespace === object.name)
      : [];
    return all(contents, `${it} is marked unwind/retain.`);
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
