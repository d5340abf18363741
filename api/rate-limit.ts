import { LRUCache } from 'lru-cache';
import { Problem } from './problem.ts';

const MINUTE_MS = 60_000;

/** A token bucket for each caller. The function throws a 429 when the caller's is empty. */
export function createRateLimit(perMinute: number, now = () => performance.now()) {
  const buckets = new LRUCache<string, { left: number; at: number }>({ max: 10_000 });
  return (caller: string): void => {
    const at = now();
    const last = buckets.get(caller) ?? { left: perMinute, at };
    const left = Math.min(perMinute, last.left + ((at - last.at) * perMinute) / MINUTE_MS);
    if (left < 1) {
      const retryAfter = Math.ceil(((1 - left) * 60) / perMinute);
      const detail = `${caller} is over the limit of ${perMinute} requests a minute (limits.requestsPerMinute).`;
      throw new Problem(429, detail, { retryAfter });
    }
    buckets.set(caller, { left: left - 1, at });
  };
}
