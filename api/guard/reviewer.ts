// Asks the cache for a verdict, allowing for the moment by which a cache trails the cluster.
import { setImmediate as afterPendingEvents, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { GuardCache } from '../../model/guard/cache.ts';
import { keyOf } from '../../model/guard/controller-index.ts';
import { judge } from '../../model/guard/judge.ts';
import type { Deletion } from '../../model/guard/review.ts';
import type { Verdict } from '../../model/guard/verdict.ts';

/** Well inside the chart's timeout, after which the API server would allow the deletion. */
const LONGEST_WAIT_MS = 750;
const POLL_MS = 20;

export class Reviewer {
  readonly #cache: GuardCache;
  /**
   * What was just let go, and may still be in the cache. Two copies must not each rely on the other,
   * and a role must not be kept for a workload that went a moment ago.
   */
  readonly #leaving = new LRUCache<string, true>({ max: 1000, ttl: LONGEST_WAIT_MS });

  constructor(cache: GuardCache) {
    this.#cache = cache;
  }

  async review(deletion: Deletion): Promise<Verdict> {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    const key = keyOf(deletion.target);
    // A watch event that arrived together with the request is applied first.
    await afterPendingEvents();
    for (;;) {
      const verdict = judge(deletion, this.#cache, Date.now());
      const { outcome, provisional, reliesOn } = verdict;
      const needed = reliesOn ? this.#cache.controllers.partsOf(reliesOn).map(keyOf) : [];
      const unsettled =
        provisional || needed.some((other) => other !== key && this.#leaving.has(other));
      if (!unsettled || Date.now() >= deadline) {
        if (outcome !== 'refused' && !deletion.dryRun) this.#leaving.set(key, true);
        return verdict;
      }
      await sleep(POLL_MS);
    }
  }
}
