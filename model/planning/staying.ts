// What a teardown leaves that its reader might expect to go, and what it cannot see.
import { APPLICATION, APPLICATION_SET, trackingApplication } from '../gitops/managers.ts';
import { CLUSTER_ROLE_BINDING, isCustom, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { mentionsBy } from '../kubernetes/mentions.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import { notAdopted } from './adoption.ts';
import type { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { backendsOf } from './evidence/hosted.ts';
import { activeOutsiders } from './evidence/named-by-outsiders.ts';
import { externalIdsOf, externalResourceOf, orphansExternalResource } from './external-ids.ts';
import { homesOf } from './homes.ts';

export function noteWhatStays(draft: Draft, toDelete: KubeObject[]): void {
  const { env } = draft;
  for (const [object, reason] of env.claimedByOthers) draft.leave(object, reason);
  for (const { target, reason } of notAdopted(env)) draft.leave(target, reason);
  noteOrphanedResources(draft, toDelete);
  noteUnsearchedKinds(draft, toDelete);
  if (env.spec.mode === 'drain') {
    for (const namespace of env.namespaces.filter((object) => draft.mayGo(object))) {
      draft.leave(namespace, 'A drain leaves it, and everything in it that needs no controller.');
    }
  }
  if (!env.removesEverything) return;

  const going = new Set(toDelete);
  const goingNames = env.names.difference(
    new Set(env.namespaces.filter((each) => draft.kept.has(each)).map(({ name }) => name)),
  );
  for (const object of activeOutsiders(env)) {
    if (going.has(object) || draft.taskOf(object) || draft.settled.has(object)) continue;
    const tie = tieOf(object, goingNames, env);
    if (tie) draft.leave(object, tie);
  }
}

/** How an object outside still refers to the environment. `going` is the namespaces that go. */
function tieOf(object: KubeObject, going: Set<string>, env: Environment): string | undefined {
  const { inventory, history, names } = env;
  if (history.toDelete.has(object.uid)) {
    const insideAnother = history.toDelete.has(inventory.namespaceOf(object)?.uid ?? '');
    return insideAnother
      ? undefined
      : "It was to go with one of the environment's objects, but its controller has not deleted it.";
  }
  if (backendsOf(object).some(({ namespace }) => names.has(namespace)))
    return 'Its backend is in the environment, but no selector makes it part of it. Remove it, or label it.';
  const home = homesOf(object).find(({ namespace }) => names.has(namespace));
  if (home)
    return `It was made for the namespace ${home.namespace}, but nothing deletes it with that namespace.`;

  const isOurNamespace = (other: KubeObject) => other.type === 'Namespace' && going.has(other.name);
  const managed = isCustom(object) ? env.cascades.linkedTo(object).find(isOurNamespace) : undefined;
  if (managed)
    return `It stands for ${describe(managed)}, and its controller may create that again.`;

  const owner = object.owners.flatMap(
    ({ uid }) => (env.hasUid(uid) ? inventory.get(uid) : history.toDelete.get(uid)) ?? [],
  )[0];
  if (owner)
    return `${describe(owner)} is one of its owners, but it is not the environment's alone.`;
  if (object.type === ROLE_BINDING || object.type === CLUSTER_ROLE_BINDING) {
    const accounts = accountsBoundBy(object).filter((each) => going.has(each.split('/')[0] ?? ''));
    return accounts.length > 0
      ? `It grants rights to the ServiceAccount ${listOf(accounts)}, and would grant them again in a new namespace of that name.`
      : undefined;
  }
  // Theirs may be a namespace of the same name in another cluster.
  if (object.type === APPLICATION || object.type === APPLICATION_SET) return undefined;
  const mention = mentionsBy(object).objects.find(
    ({ namespace, name, vague }) =>
      going.has(namespace) &&
      (!vague || inventory.inNamespace(namespace).some((each) => each.name === name)),
  );
  const named = mention?.name ? `${mention.name} in the namespace` : 'the namespace';
  return mention && `When it was listed, it named ${named} ${mention.namespace} (${mention.path}).`;
}

function noteUnsearchedKinds({ env, caveats }: Draft, toDelete: KubeObject[]): void {
  const { unsearched } = env.inventory;
  const [cause] = unsearched.values();
  // Only the first search covers every kind, and one sentence is enough.
  if (!cause || toDelete.length === 0 || env.history.toDelete.size > 0) return;
  caveats.push(
    `Whether something in another namespace depends on the environment: ${listOf([...unsearched.keys()].sort())} could not be listed across the cluster (${cause}).`,
  );
}

/** Unwind cannot list these, so they are caveats and not things that it saw alive. */
function noteOrphanedResources({ env, caveats }: Draft, toDelete: KubeObject[]): void {
  for (const object of toDelete) {
    const entry = object.type === 'PersistentVolume' ? undefined : externalResourceOf(object);
    if (!entry?.toKeep || !object.finalizers.length) continue;
    if (!orphansExternalResource(object, env.inventory)) continue;
    caveats.push(
      `The ${entry.noun} ${listOf(externalIdsOf(object))} of ${describe(object)}: its deletion policy tells the controller to leave it.`,
    );
  }
}

/** An Argo CD that runs in another cluster can be neither stopped nor asked. */
export function noteUnseenApplications({ env, caveats }: Draft): void {
  if (env.spec.deleteCluster) return;
  const dropped = [...env.history.toDelete.values()].filter(({ kind }) => kind === 'Application');
  const here = new Set([...env.inventory.ofType(APPLICATION), ...dropped].map(({ name }) => name));
  for (const [name, [object]] of Map.groupBy(env.members, trackingApplication)) {
    if (!name || !object || here.has(name)) continue;
    caveats.push(
      `The Argo CD Application ${name}, which deployed ${describe(object)}, is not in this cluster. If it still syncs from another, it will put the environment back.`,
    );
  }
}
