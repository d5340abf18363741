import pLimit from 'p-limit';
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import { isCustom } from '../../model/kubernetes/kinds.ts';
import type { Resource } from '../../model/resource.ts';
import type { KubeApi } from './api.ts';
import { objectPath } from './paths.ts';

/** Below this, the namespace controller is done before any help could count. */
const LEAST_OBJECTS = 300;
const AT_ONCE = 16;

/**
 * The namespace controller waits five seconds, then deletes one object at a time. Once a namespace
 * is going anyway, its inert contents are deleted side by side. Whatever fails is left to it.
 */
export async function bulkDelete(
  api: KubeApi,
  contents: Resource[],
  inventory: Inventory,
  signal: AbortSignal,
): Promise<void> {
  const inert = contents
    .flatMap(({ uid }) => inventory.get(uid) ?? [])
    .filter(
      (object) =>
        object.finalizers.length === 0 &&
        (['ConfigMap', 'Secret'].includes(object.type) || isInertCustom(object)),
    );
  if (inert.length < LEAST_OBJECTS) return;
  let failed = false;
  // From the far end, since the controller starts at the near one.
  await pLimit(AT_ONCE).map(inert.toReversed(), async (object) => {
    if (failed || signal.aborted) return;
    const body = { preconditions: { uid: object.uid } };
    await api
      .call(objectPath(object), { method: 'DELETE', body, signal })
      .catch(() => (failed = true));
  });
}

/** Policies must outlast the pods that they confine, which the namespace controller sees to. */
function isInertCustom(object: { group: string; kind: string }): boolean {
  return isCustom(object) && !/Policy|Authentication/.test(object.kind);
}
