import pLimit from 'p-limit';
import type { KubeObject, Manifest } from '../../model/kubernetes/object.ts';
import { hasStatus, type KubeApi } from '../kubernetes/api.ts';
import { collectionPath, objectPath } from '../kubernetes/paths.ts';
import { pages } from '../kubernetes/pages.ts';

/** Reads the objects in full. One that has gone since it was listed is left out. */
export async function forEachManifest(
  api: KubeApi,
  objects: KubeObject[],
  signal: AbortSignal,
  visit: (object: KubeObject, manifest: Manifest) => Promise<void>,
): Promise<void> {
  await pLimit(4).map(Map.groupBy(objects, collectionPath).values(), async (group) => {
    for await (const [object, manifest] of manifestsOf(api, group, signal))
      await visit(object, manifest);
  });
}

async function* manifestsOf(
  api: KubeApi,
  group: KubeObject[],
  signal: AbortSignal,
): AsyncGenerator<[KubeObject, Manifest]> {
  const wanted = new Map(group.map((object) => [object.uid, object]));
  const [first] = group;
  if (!first) return;
  // A cluster-scoped collection is mostly other people's, and one object needs no listing.
  if (!first.namespace || group.length === 1) {
    for (const object of group) {
      const manifest = await api
        .call<Manifest>(objectPath(object), { signal })
        .catch((error: unknown) => {
          if (!hasStatus(error, 404)) throw error;
        });
      if (manifest?.metadata.uid === object.uid) yield [object, manifest];
    }
    return;
  }
  for await (const { items } of pages(api, first, { signal })) {
    for (const item of items) {
      const object = wanted.get(item.metadata.uid ?? '');
      if (object) yield [object, item];
    }
  }
}
