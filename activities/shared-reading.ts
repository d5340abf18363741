// Teardowns that want the same reading share one, but only one that has not begun: each answer is
// then still newer than its question. The busier a cluster or an account, the more is shared.
import pLimit, { type LimitFunction } from 'p-limit';

const READS_AT_ONCE = 8;

interface Waiting {
  askers: Set<unknown>;
  answer: Promise<unknown>;
}

interface Queue {
  limit: LimitFunction;
  waiting: Map<string, Waiting>;
}

const queues = new WeakMap<object, Queue>();
const queuesByKey = new WeakMap<object, Map<string, Queue>>();

/** `source` is the cluster's or account's connection. `read` is told of all who asked. */
export function shared<Asker, T>(
  source: object,
  key: string,
  asker: Asker,
  read: (askers: Set<Asker>) => Promise<T>,
): Promise<T> {
  const queue = queues.get(source) ?? { limit: pLimit(READS_AT_ONCE), waiting: new Map() };
  queues.set(source, queue);
  return join(queue, key, asker, read);
}

/** Readings of one key take turns, so that a request budget is not spent on several at once. */
export function sharedInTurn<Asker, T>(
  source: object,
  key: string,
  asker: Asker,
  read: (askers: Set<Asker>) => Promise<T>,
): Promise<T> {
  const byKey = queuesByKey.get(source) ?? new Map<string, Queue>();
  const queue = byKey.get(key) ?? { limit: pLimit(1), waiting: new Map() };
  queuesByKey.set(source, byKey.set(key, queue));
  return join(queue, key, asker, (askers) =>
    read(askers).finally(() => {
      if (queue.waiting.size === 0) byKey.delete(key);
    }),
  );
}

function join<Asker, T>(
  queue: Queue,
  key: string,
  asker: Asker,
  read: (askers: Set<Asker>) => Promise<T>,
): Promise<T> {
  let waiting = queue.waiting.get(key);
  if (!waiting) {
    const askers = new Set<Asker>();
    const answer = queue.limit(() => {
      queue.waiting.delete(key);
      return read(askers);
    });
    queue.waiting.set(key, (waiting = { askers, answer }));
  }
  waiting.askers.add(asker);
  return waiting.answer as Promise<T>;
}

/** An asker leaves when its own signal aborts, and the reading stops once all have left. */
export async function sharedUntilAborted<T>(
  source: object,
  key: string,
  signal: AbortSignal,
  read: (allLeft: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const left = Promise.withResolvers<never>();
  const leave = () => left.reject(signal.reason);
  signal.addEventListener('abort', leave);
  const answer = sharedInTurn(source, key, left.promise, (askers) => {
    const allLeft = new AbortController();
    void Promise.allSettled(askers).then(() => allLeft.abort());
    return read(allLeft.signal);
  });
  try {
    return await Promise.race([answer, left.promise]);
  } finally {
    signal.removeEventListener('abort', leave);
  }
}
