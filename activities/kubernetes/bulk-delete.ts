import pLimit from 'p-limit';
import type { ActResult } from '../../model/execution/ledger.ts';
import { isCustom } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { explained } from '../../model/resource.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { newProtection } from './new-protection.ts';
import { objectPath } from './paths.ts';
import { get } from './read.ts';

/** Below this, the namespace controller is done before any help could count. */
const LEAST_OBJECTS = 300;
const AT_ONCE = 16;

export type BulkResult = Required<Pick<ActResult, 'removed' | 'retained'>>;

/**
 * The namespace controller waits five seconds, then deletes one object at a time. Once a namespace
 * is going anyway, its inert contents are deleted side by side. Whatever has changed since it was
 * listed, or fails, is left to that controller.
 */
export async function bulkDelete(
  api: KubeApi,
  contents: KubeObject[],
  signal: AbortSignal,
): Promise<BulkResult | undefined> {
  const inert = contents.filter(
    (object) =>
      object.finalizers.length === 0 &&
      (['ConfigMap', 'Secret'].includes(object.type) || isInertCustom(object)),
  );
  if (inert.length < LEAST_OBJECTS) return undefined;
  const result: BulkResult = { removed: [], retained: [] };
  const remove = async (object: KubeObject) => {
    const { uid, resourceVersion } = object;
    try {
      const body = { preconditions: { uid, resourceVersion } };
      await api.call(objectPath(object), { method: 'DELETE', body, signal });
      result.removed.push(uid);
    } catch (error) {
      if (hasStatus(error, 404)) return;
      if (!hasStatus(error, 409)) throw error;
      // It may be gone before the next listing, so this is the one chance to tell the receipt.
      const current = await get(api, object);
      const protection = current && newProtection(current, object);
      if (protection)
        result.retained.push(
          explained(current, `It was marked ${protection} after its namespace was deleted.`),
        );
    }
  };
  let failed = false;
  // From the far end, since the controller starts at the near one.
  await pLimit(AT_ONCE).map(inert.toReversed(), async (object) => {
    if (!failed && !signal.aborted) await remove(object).catch(() => (failed = true));
  });
  return result;
}

/** Policies must outlast the pods that they confine, which the namespace controller sees to. */
function isInertCustom(object: { group: string; kind: string }): boolean {
  return isCustom(object) && !/Policy|Authentication/.test(object.kind);
}
