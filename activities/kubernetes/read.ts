import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../../model/kubernetes/object.ts';
import { shared } from '../shared-reading.ts';
import { hasStatus, type KubeApi } from './api.ts';
import { PAGE_SIZE, pages } from './pages.ts';
import { METADATA, METADATA_LIST, objectPath } from './paths.ts';

/** From this many namespaces that want the same kind, one listing of the cluster is tried. */
const LEAST_TO_COMBINE = 3;
/** Past this many namespaces, one listing of the whole cluster is cheaper than one of each. */
export const MOST_SEPARATE_NAMESPACES = 10;

export interface ListOptions {
  namespace?: string;
  full?: boolean;
  fieldSelector?: string;
  /** Past this many, it throws TooMany, as a rule after the first page. */
  most?: number;
}

export class TooMany extends Error {}

export async function list(
  api: KubeApi,
  kind: ApiKind,
  { namespace, full = false, fieldSelector, most = Infinity }: ListOptions = {},
): Promise<KubeObject[]> {
  const readOnce = async (from: string | undefined, atMost: number) => {
    const objects = [];
    const call = { accept: full ? undefined : METADATA_LIST, query: { fieldSelector } };
    for await (const { items, metadata } of pages(api, { ...kind, namespace: from }, call)) {
      if (objects.length + items.length + (metadata?.remainingItemCount ?? 0) > atMost)
        throw new TooMany();
      for (const item of items) objects.push(toObject(kind, item, full));
    }
    return objects;
  };
  // A page's token expires when etcd is compacted. The pages before it are then of no use.
  const read = (from: string | undefined, atMost = most) =>
    readOnce(from, atMost).catch((error: unknown) => {
      if (!hasStatus(error, 410)) throw error;
      return readOnce(from, atMost);
    });
  const key = JSON.stringify([kind.type, kind.apiVersion, full, fieldSelector, most, !namespace]);
  const answers = await shared(api, key, namespace, async (wanted) => {
    // When the whole cluster's list is too long, or cannot be had, each namespace is asked after all.
    const combined =
      wanted.size >= LEAST_TO_COMBINE &&
      !fieldSelector &&
      (await read(undefined, PAGE_SIZE * (1 + wanted.size / 4)).catch(() => undefined));
    const byNamespace = combined && Map.groupBy(combined, (object) => object.namespace);
    const each = new Map(
      [...wanted].map((from) => [
        from,
        byNamespace ? Promise.resolve(byNamespace.get(from) ?? []) : read(from),
      ]),
    );
    await Promise.allSettled(each.values());
    return each;
  });
  return answers.get(namespace) as Promise<KubeObject[]>;
}

/** Undefined only when the API server says that there is no such object. */
export async function get(
  api: KubeApi,
  target: ApiKind & { name: string; namespace?: string },
  full = false,
): Promise<KubeObject | undefined> {
  try {
    return toObject(
      target,
      await api.call<Manifest>(objectPath(target), { accept: full ? undefined : METADATA }),
      full,
    );
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}
