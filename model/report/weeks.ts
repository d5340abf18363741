import { DAY_MS, WEEK_MS, type Period } from '../period.ts';
import { inSeconds, sum, totalOf } from './figures.ts';
import type { Week } from './report.ts';
import { countEach, type TeardownSummary } from './summary.ts';

/** 1970 began on a Thursday. */
const FIRST_MONDAY = 4 * DAY_MS;
const A_YEAR = 53;

const mondayOf = (at: number) => Math.floor((at - FIRST_MONDAY) / WEEK_MS) * WEEK_MS + FIRST_MONDAY;

/** Oldest first, empty ones included. Beyond a year, it starts with the first teardown's week. */
export function weeksOf(summaries: TeardownSummary[], { since, until }: Period): Week[] {
  const byWeek = Map.groupBy(summaries, ({ requestedAt }) => mondayOf(Date.parse(requestedAt)));
  const last = mondayOf(until - 1);
  const first = Math.max(mondayOf(since), Math.min(last - A_YEAR * WEEK_MS, ...byWeek.keys()));
  return Array.from({ length: (last - first) / WEEK_MS + 1 }, (_, index) => {
    const start = first + index * WEEK_MS;
    const all = byWeek.get(start) ?? [];
    const total = (pick: (summary: TeardownSummary) => number) => sum(all.map(pick));
    return {
      start: new Date(start).toISOString().slice(0, 10),
      partial: start < since || start + WEEK_MS > until,
      teardowns: countEach(all.map(({ state }) => state)),
      removed: total(({ removed }) => totalOf(removed)),
      cleanedUp: total(({ cleanedUp }) => totalOf(cleanedUp)),
      forced: total(({ forced }) => forced.count),
      mayHaveLeaked: total(({ leaks }) => leaks.count),
      waitingSeconds: inSeconds(total(({ waitedMs }) => waitedMs)),
    };
  });
}
