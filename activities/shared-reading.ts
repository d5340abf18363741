// Teardowns that want the same reading share one, but only one that has not begun: each answer is
// then still newer than its question. The busier a cluster or an account, the more is shared.
import pLimit, { type LimitFunction } from 'p-limit';

const READS_AT_ONCE = 8;

interface Waiting {
  askers: Set<unknown>;
  answer: Promise<unknown>;
}

const queues = new WeakMap<object, { limit: LimitFunction; waiting: Map<string, Waiting> }>();

/** A source whose readings take turns, so that a tight request budget is spent on fewer of them. */
export function oneAtATime(): object {
  const source = {};
  queues.set(source, { limit: pLimit(1), waiting: new Map() });
  return source;
}

/** `source` is the cluster's or account's connection. `read` is told of all who asked. */
export function shared<Asker, T>(
  source: object,
  key: string,
  asker: Asker,
  read: (askers: Set<Asker>) => Promise<T>,
): Promise<T> {
  const queue = queues.get(source) ?? {
    limit: pLimit(READS_AT_ONCE),
    waiting: new Map<string, Waiting>(),
  };
  queues.set(source, queue);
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
  const answer = shared(source, key, left.promise, (askers) => {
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
