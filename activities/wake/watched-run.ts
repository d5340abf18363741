import { LRUCache } from 'lru-cache';
import { wakeSpacingMs } from '../../model/execution/poll-interval.ts';
import { idOf } from '../../model/execution/wake-conditions.ts';
import { ENDPOINT_SLICE } from '../../model/execution/watched-state.ts';
import type { SharedWatches } from './shared-watches.ts';
import type { WaitingRun } from './waiting-runs.ts';

/** Changes come in bursts, and a watch can be a moment behind the listing that it is compared with. */
const SETTLE_MS = 300;
/** A new endpoint takes a moment to be routed to. */
const ENDPOINT_SETTLE_MS = 1500;

interface PastWakes {
  count: number;
  lastAt: number;
  /** The state that the last one was for, until a listing has agreed with the watch. */
  state?: string;
  /** Whether the one before it was for that state too. */
  repeated?: boolean;
}

/** By run and condition. It outlasts a wait, and the longest spacing between two wakes. */
export type WakeHistory = LRUCache<string, PastWakes>;
export const newWakeHistory = (): WakeHistory => new LRUCache({ max: 100_000, ttl: 3 * 3_600_000 });

/**
 * Calls `wake` once, when one of the run's conditions holds, and returns how to stop. It compares
 * states and not events, so a change made before the watch began is not missed.
 */
export function watchRun(
  runId: string,
  { cluster, conditions }: WaitingRun,
  { watches, history }: { watches: SharedWatches; history: WakeHistory },
  wake: () => void,
): () => void {
  let timer: NodeJS.Timeout | undefined;
  let checkAt = Infinity;
  let over = false;
  const checkIn = (ms: number) => {
    if (over || Date.now() + ms >= checkAt) return;
    checkAt = Date.now() + ms;
    clearTimeout(timer);
    timer = setTimeout(check, ms);
  };

  const watched = conditions.map((condition) => {
    const settleMs = condition.kind.type === ENDPOINT_SLICE ? ENDPOINT_SETTLE_MS : SETTLE_MS;
    return {
      id: `${runId} ${idOf(condition)}`,
      seen: condition.seen,
      subscription: watches.subscribe(cluster, condition, () => checkIn(settleMs)),
    };
  });

  function check() {
    checkAt = Infinity;
    for (const { id, seen, subscription } of watched) {
      const state = subscription.state();
      const past = history.get(id) ?? { count: 0, lastAt: 0 };
      if (state === seen) past.state = undefined;
      // The first wake for a state may have come during a step, whose listing was older.
      const repeated = state === past.state;
      if (state === undefined || state === seen || (repeated && past.repeated)) continue;
      const earlyMs = past.lastAt + wakeSpacingMs(past.count) - Date.now();
      if (earlyMs > 0) {
        checkIn(earlyMs);
      } else {
        history.set(id, { count: past.count + 1, lastAt: Date.now(), state, repeated });
        over = true;
      }
    }
    if (!over) return;
    clearTimeout(timer);
    wake();
  }

  checkIn(SETTLE_MS);
  return () => {
    over = true;
    clearTimeout(timer);
    for (const { subscription } of watched) subscription.close();
  };
}
