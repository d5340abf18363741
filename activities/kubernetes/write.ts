// Every write names the UID that it is meant for. `stale` means that nothing was changed.
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { withoutFinalizers, type PatchOp } from '../../model/kubernetes/patch.ts';
import { KEEP_ANNOTATIONS } from '../../model/operators/keep-settings.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { METADATA, objectPath } from './paths.ts';
import { get } from './read.ts';

export type Written = 'done' | 'stale';

export interface DeleteOptions {
  orphan?: boolean;
  /** Skips the grace period. */
  force?: boolean;
  signal?: AbortSignal;
}

/**
 * Deletes the object as it was judged: if it has changed, it is read again, and deleted only when
 * its labels, annotations and finalizers still say the same. A keep setting added meanwhile is honoured.
 */
export async function deleteObject(
  api: KubeApi,
  object: KubeObject,
  options: DeleteOptions = {},
): Promise<Written> {
  const { orphan, force, signal } = options;
  let { resourceVersion } = object;
  for (let attempt = 0; attempt < 5; attempt++) {
    const body = {
      preconditions: { uid: object.uid, resourceVersion },
      // Foreground deletion can lose a race with an operator that rebuilds the children.
      propagationPolicy: orphan ? 'Orphan' : 'Background',
      gracePeriodSeconds: force ? 0 : undefined,
    };
    try {
      await api.call(objectPath(object), { method: 'DELETE', body, signal });
      return 'done';
    } catch (error) {
      if (hasStatus(error, 404)) return 'stale';
      if (!hasStatus(error, 409)) throw error;
    }
    const current = await get(api, object);
    if (current?.uid !== object.uid || intentOf(current) !== intentOf(object)) return 'stale';
    resourceVersion = current.resourceVersion;
  }
  return 'stale';
}

function intentOf({ labels, annotations, finalizers }: KubeObject): string {
  const settings = Object.entries(annotations).filter(([key]) => KEEP_ANNOTATIONS.test(key));
  return JSON.stringify([labels, settings, finalizers]);
}

export async function patchObject(
  api: KubeApi,
  object: KubeObject,
  patch: PatchOp[],
  signal?: AbortSignal,
): Promise<Written> {
  const body = [{ op: 'test', path: '/metadata/uid', value: object.uid }, ...patch];
  try {
    await api.call(objectPath(object), { method: 'PATCH', accept: METADATA, body, signal });
    return 'done';
  } catch (error) {
    // A failed test is a bare 422. One with a cause is a validation error, which must be shown.
    const failedTest = hasStatus(error, 422) && !/is invalid|denied/.test(error.message);
    if (failedTest || (hasStatus(error, 404, 409) && !/denied/.test(error.message))) return 'stale';
    throw error;
  }
}

/** Removes that one entry, wherever in the list it stands by now. */
export async function removeFinalizer(
  api: KubeApi,
  object: KubeObject,
  finalizer: string,
  signal?: AbortSignal,
): Promise<Written> {
  let current: KubeObject | undefined = object;
  for (
    let attempt = 0;
    attempt < 3 && current?.uid === object.uid && current.finalizers.includes(finalizer);
    attempt++
  ) {
    if (
      (await patchObject(api, current, withoutFinalizers(current, [finalizer]), signal)) === 'done'
    )
      return 'done';
    current = await get(api, object);
  }
  return 'stale';
}

/**
 * Takes the owner's reference off each child. An orphaning delete would leave that to the garbage
 * collector, which misses a child that its cache has yet to see, and later collects it.
 */
export async function releaseChildren(
  api: KubeApi,
  owner: KubeObject,
  children: KubeObject[],
  signal?: AbortSignal,
): Promise<Written> {
  const written = await Promise.all(
    children.map((child) => {
      const path = `/metadata/ownerReferences/${child.owners.findIndex(({ uid }) => uid === owner.uid)}`;
      return patchObject(
        api,
        child,
        [
          { op: 'test', path: `${path}/uid`, value: owner.uid },
          { op: 'remove', path },
        ],
        signal,
      );
    }),
  );
  return written.includes('stale') ? 'stale' : 'done';
}
