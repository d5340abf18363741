import pLimit, { type LimitFunction } from 'p-limit';
import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../../model/kubernetes/object.ts';
import { hasStatus, type Call, type KubeApi } from './api.ts';
import { collectionPath, METADATA, METADATA_LIST, objectPath, type Collection } from './paths.ts';

const PAGE_SIZE = '500';
const READS_AT_ONCE = 12;

const queues = new WeakMap<
  KubeApi,
  { limit: LimitFunction; waiting: Map<string, Promise<unknown>> }
>();

/**
 * Teardowns that want the same listing share one, but only one that has not begun: each answer is
 * then still newer than its question. The busier the cluster's queue, the more is shared.
 */
export function shared<T>(api: KubeApi, key: string, read: () => Promise<T>): Promise<T> {
  const queue = queues.get(api) ?? {
    limit: pLimit(READS_AT_ONCE),
    waiting: new Map<string, Promise<unknown>>(),
  };
  queues.set(api, queue);
  const waiting =
    queue.waiting.get(key) ??
    queue.limit(() => {
      queue.waiting.delete(key);
      return read();
    });
  queue.waiting.set(key, waiting);
  return waiting as Promise<T>;
}

export interface Page<T> {
  metadata?: { continue?: string; resourceVersion?: string };
  items: T[] | null;
}

export async function* pages<T = Manifest>(
  api: KubeApi,
  collection: Collection,
  call: Call = {},
): AsyncGenerator<Page<T> & { items: T[] }> {
  let next: string | undefined;
  do {
    const query = { ...call.query, limit: PAGE_SIZE, continue: next };
    const page = await api.call<Page<T>>(collectionPath(collection), { ...call, query });
    if (page.items === undefined)
      throw new Error(`The answer for ${collectionPath(collection)} is not a list`);
    yield { ...page, items: page.items ?? [] };
    next = page.metadata?.continue;
  } while (next);
}

export interface ListOptions {
  namespace?: string;
  full?: boolean;
  fieldSelector?: string;
}

export function list(
  api: KubeApi,
  kind: ApiKind,
  { namespace, full = false, fieldSelector }: ListOptions = {},
): Promise<KubeObject[]> {
  return shared(
    api,
    JSON.stringify([kind.type, kind.apiVersion, namespace, full, fieldSelector]),
    async () => {
      const objects = [];
      const call = { accept: full ? undefined : METADATA_LIST, query: { fieldSelector } };
      for await (const { items } of pages(api, { ...kind, namespace }, call)) {
        for (const item of items) objects.push(toObject(kind, item, full));
      }
      return objects;
    },
  );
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
