import pLimit, { type LimitFunction } from 'p-limit';
import type { KubeApi } from './api.ts';

const READS_AT_ONCE = 8;

interface Waiting {
  namespaces: Set<string | undefined>;
  answer: Promise<unknown>;
}

const queues = new WeakMap<KubeApi, { limit: LimitFunction; waiting: Map<string, Waiting> }>();

/**
 * Teardowns that want the same reading share one, but only one that has not begun: each answer is
 * then still newer than its question. The busier the cluster's queue, the more is shared. `read`
 * gets the namespaces of all who asked.
 */
export function shared<T>(
  api: KubeApi,
  key: string,
  namespace: string | undefined,
  read: (namespaces: Set<string | undefined>) => Promise<T>,
): Promise<T> {
  const queue = queues.get(api) ?? {
    limit: pLimit(READS_AT_ONCE),
    waiting: new Map<string, Waiting>(),
  };
  queues.set(api, queue);
  let waiting = queue.waiting.get(key);
  if (!waiting) {
    const namespaces = new Set<string | undefined>();
    const answer = queue.limit(() => {
      queue.waiting.delete(key);
      return read(namespaces);
    });
    queue.waiting.set(key, (waiting = { namespaces, answer }));
  }
  waiting.namespaces.add(namespace);
  return waiting.answer as Promise<T>;
}
