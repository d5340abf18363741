// Keeps an account's request rate below its provider's limit, which controllers also draw on.
import pLimit, { type LimitFunction } from 'p-limit';
import { untilAborted } from '../until-aborted.ts';

export interface Budget {
  /** What the provider counts by. */
  key: string;
  requests: number;
  perMs: number;
  /** The account's `budgetScale`. */
  scale?: number;
}

/** For the whole process, since two of the config's accounts can be one account of the provider. */
const places = new Map<string, { limit: LimitFunction; freeAt: number[] }>();

/**
 * A request keeps its place until `perMs` after its answer. A throttle that timed only the starts
 * would let requests that were held up on their way reach the provider together.
 */
export function withinBudget<T>(
  { key, requests, perMs, scale = 1 }: Budget,
  signal: AbortSignal | undefined,
  send: () => Promise<T>,
): Promise<T> {
  const { limit, freeAt } = places.get(key) ?? {
    limit: pLimit(requests),
    freeAt: Array<number>(requests).fill(0),
  };
  places.set(key, { limit, freeAt });
  const answer = limit(async () => {
    const from = freeAt.shift() ?? 0;
    try {
      await sleepUntil(from, signal);
    } catch (error) {
      freeAt.unshift(from);
      throw error;
    }
    return send().finally(() => freeAt.push(performance.now() + perMs / scale));
  });
  return untilAborted(answer, signal);
}

async function sleepUntil(time: number, signal?: AbortSignal): Promise<void> {
  signal?.throwIfAborted();
  const ms = Math.ceil(time - performance.now());
  if (ms <= 0) return;
  const { promise, resolve } = Promise.withResolvers();
  const timer = setTimeout(resolve, ms);
  await untilAborted(promise, signal).finally(() => clearTimeout(timer));
}
