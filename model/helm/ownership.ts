// Which objects outside the environment's namespaces its Helm releases made.
import type { Inventory } from '../kubernetes/inventory.ts';
import { helmReleaseOf, isClusterObject, type KubeObject } from '../kubernetes/object.ts';
import { criticalAs } from '../planning/critical.ts';
import type { Environment } from '../planning/environment.ts';
import { isRetained, keepSettingInMetadata } from '../planning/evidence/keep-settings.ts';
import { isSystemNamespace, namespaceRefusal } from '../policy.ts';
import { protectionOn } from '../protection.ts';
import { describe } from '../resource.ts';
import { objectsListedIn, releaseKey, type ReleaseName } from './record.ts';

export function uninstallsReleases({ removesEverything, scope }: Environment): boolean {
  return removesEverything && !!scope.helmReleases;
}

/** The release that the object's own annotations name, if that release is the environment's. */
export function ownReleaseOf(
  object: KubeObject,
  { names }: Pick<Environment, 'names'>,
): ReleaseName | undefined {
  const release = helmReleaseOf(object);
  return release && names.has(release.namespace) ? release : undefined;
}

/** Whether it is neither one of the environment's namespaces nor in one. */
export function isBeyondNamespaces(object: KubeObject, { names }: Pick<Environment, 'names'>) {
  return !names.has(object.namespace ?? (object.type === 'Namespace' ? object.name : ''));
}

/** The objects beyond the environment's namespaces whose annotations name one of its releases. */
export function annotatedOutside(env: Environment): KubeObject[] {
  if (!uninstallsReleases(env)) return [];
  return env.inventory.all.filter(
    (object) => ownReleaseOf(object, env) && isBeyondNamespaces(object, env),
  );
}

/** Why one of `annotatedOutside` does not go with its release, if so. */
export function whyNotWithRelease(object: KubeObject, env: Environment): string | undefined {
  const release = ownReleaseOf(object, env);
  if (!release) return undefined;
  const it = `the Helm release ${release.name} in the namespace ${release.namespace}`;
  if (!isProven(object, release, env))
    return isClusterObject(object)
      ? `Its annotations name ${it}, but it lacks the label app.kubernetes.io/managed-by=Helm, and the release does not list it.`
      : `Its annotations name ${it}, but Helm did not write them and the release does not list it, so it may be someone's copy.`;
  const obstacle = obstacleTo(object, release, env);
  return obstacle && `It is from ${it}, but ${obstacle}`;
}

/** The namespaces that the environment's releases made, and that go with them. */
export function namespacesMadeByReleases(env: Environment): KubeObject[] {
  // Deleting the release's namespace does not reach them, and an adoption only finishes that.
  if (env.spec.terminating) return [];
  return annotatedOutside(env).filter(
    (object) => object.type === 'Namespace' && !whyNotWithRelease(object, env),
  );
}

/**
 * Annotations are copied along with a Secret, and a neighbour can write its own. So whatever a
 * tenant can write needs a second witness, and a record alone is never one.
 */
function isProven(object: KubeObject, release: ReleaseName, env: Environment): boolean {
  if (env.history.toDelete.has(object.uid)) return true;
  const isLabelled = object.labels['app.kubernetes.io/managed-by'] === 'Helm';
  if (isLabelled && (isClusterObject(object) || object.annotatedByHelm)) return true;
  return isListed(object, release, env.inventory);
}

function isListed(object: KubeObject, release: ReleaseName, inventory: Inventory): boolean {
  return objectsListedIn(inventory.releaseRecords.get(releaseKey(release))).some(
    ({ type, name, namespace }) =>
      type === object.type &&
      name === object.name &&
      (!object.namespace || namespace === object.namespace),
  );
}

function obstacleTo(object: KubeObject, release: ReleaseName, env: Environment) {
  const { inventory, policy } = env;
  const critical = criticalAs(object);
  if (critical) return `it is ${critical}, and is never deleted.`;
  const home = inventory.namespaceOf(release);
  if (home && isRetained(home)) return `${describe(home)} is marked unwind/retain.`;
  if (object.type === 'Namespace') {
    const setting = keepSettingInMetadata(object);
    if (setting) return `it is marked ${setting}.`;
    if (object.owners.length > 0) return 'it has an owner of its own.';
    return namespaceRefusal(object.name, policy.config, policy.cluster);
  }
  const around = inventory.namespaceOf(object);
  if (!around) return undefined;
  const protection = protectionOn(around);
  if (protection) return `${describe(around)} is marked unwind/${protection}.`;
  // Charts often put a RoleBinding in kube-system. It is the namespace that may never go.
  return isSystemNamespace(around.name)
    ? undefined
    : namespaceRefusal(around.name, policy.config, policy.cluster);
}

/** What the garbage collector takes with these objects in their own namespaces, such as pods. */
export function childrenBeside(owners: KubeObject[], env: Environment): KubeObject[] {
  const { inventory, history } = env;
  const hasGone = ({ uid }: { uid: string }) => history.toDelete.has(uid) && !inventory.get(uid);
  const orphaned = history.related
    .flatMap(({ uid }) => (history.toDelete.has(uid) && inventory.get(uid)) || [])
    .filter((object) => object.namespace && isBeyondNamespaces(object, env))
    .filter((object) => object.owners.length > 0 && object.owners.every(hasGone));
  const found = new Map([...owners, ...orphaned].map((object) => [object.uid, object]));
  for (const owner of found.values()) {
    for (const child of owner.namespace ? inventory.childrenOf(owner) : []) {
      const hasNoOtherOwner = child.owners.every((each) => found.has(each.uid) || hasGone(each));
      if (child.namespace === owner.namespace && hasNoOtherOwner) found.set(child.uid, child);
    }
  }
  return [...found.values()].slice(owners.length);
}
