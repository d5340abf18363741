// What a teardown leaves that its reader might expect to go, and what it cannot see.
import { APPLICATION, trackingApplication } from '../gitops/managers.ts';
import { crossplaneClaimOf } from '../kubernetes/claimed.ts';
import { helmReleaseOf } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { backedByEnvironment } from './evidence/hosted.ts';

export function noteWhatStays(draft: Draft): void {
  const { env } = draft;
  if (env.spec.mode === 'drain') {
    for (const namespace of env.namespaces.filter((object) => draft.mayGo(object))) {
      draft.leave(namespace, 'A drain leaves it, and everything in it that needs no controller.');
    }
  }
  if (!env.removesEverything) return;

  const backed = new Set(backedByEnvironment(env));
  for (const object of env.inventory.all) {
    if (object.namespace || env.has(object) || draft.taskOf(object)) continue;
    const release = helmReleaseOf(object);
    const tie = backed.has(object)
      ? 'Its backend is in the environment'
      : release &&
        env.names.has(release.namespace) &&
        `It is from the environment's Helm release ${release.name}`;
    if (tie)
      draft.leave(object, `${tie}, but no selector makes it part of it. Remove it, or label it.`);
  }
  if (env.namespaces.length > 0) return;
  for (const object of env.claimed.filter((each) => !env.has(each))) {
    draft.leave(
      object,
      `Its claim ${crossplaneClaimOf(object)?.name} was in the environment, but Crossplane has not deleted it.`,
    );
  }
}

/** An Argo CD that runs in another cluster can be neither stopped nor asked. */
export function noteUnseenApplications({ env, caveats }: Draft): void {
  if (env.spec.deleteCluster) return;
  const here = new Set(env.inventory.ofType(APPLICATION).map(({ name }) => name));
  for (const [name, [object]] of Map.groupBy(env.members, trackingApplication)) {
    if (!name || !object || here.has(name)) continue;
    caveats.push(
      `The Argo CD Application ${name}, which deployed ${describe(object)}, is not in this cluster. If it still syncs from another, it will put the environment back.`,
    );
  }
}
