// The API server pages by count, and 500 objects can be half a gigabyte, so the count follows their size.
import type { Manifest } from '../../model/kubernetes/object.ts';
import { AnswerTooLarge, type Call, type KubeApi } from './api.ts';
import { collectionPath, type Collection } from './paths.ts';

export const PAGE_SIZE = 500;
const MOST_PAGE_BYTES = 16 * 1024 * 1024;
/** Well under the most, so that a page of somewhat larger objects is not asked for in vain. */
const USUAL_PAGE_BYTES = MOST_PAGE_BYTES / 2;
/** etcd holds no object over 1.5 MiB, unless it has been set to. */
const ALWAYS_FITS = 8;

export interface Page<T> {
  metadata?: { continue?: string; resourceVersion?: string; remainingItemCount?: number };
  items: T[] | null;
}

export async function* pages<T = Manifest>(
  api: KubeApi,
  collection: Collection,
  call: Call = {},
): AsyncGenerator<Page<T> & { items: T[] }> {
  const path = collectionPath(collection);
  let next: string | undefined;
  let limit = PAGE_SIZE;
  let bytes = 0;
  const read = (): Promise<Page<T>> =>
    api
      .call<Page<T>>(path, {
        ...call,
        query: { ...call.query, limit: String(limit), continue: next },
        // An aggregated API server may ignore the limit, and must still be read.
        mostBytes: limit > ALWAYS_FITS ? MOST_PAGE_BYTES : undefined,
        onSize: (size) => (bytes = size),
      })
      .catch((error: unknown) => {
        if (!(error instanceof AnswerTooLarge)) throw error;
        limit = ALWAYS_FITS;
        return read();
      });
  do {
    const page = await read();
    if (page.items === undefined) throw new Error(`The answer for ${path} is not a list`);
    const items = page.items ?? [];
    const fitting = Math.floor((USUAL_PAGE_BYTES * items.length) / bytes);
    if (fitting > 0) limit = Math.min(fitting, PAGE_SIZE, limit * ALWAYS_FITS);
    yield { ...page, items };
    next = page.metadata?.continue;
  } while (next);
}
