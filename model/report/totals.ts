import { clusterLabel } from '../cluster-label.ts';
import type { Period } from '../period.ts';
import { inSeconds, sum, totalOf } from './figures.ts';
import type { Mentions, Ranked, Report, Times } from './report.ts';
import { countEach, type Counts, type TeardownSummary, type Trouble } from './summary.ts';
import { weeksOf } from './weeks.ts';

/** The teardowns that a report is of, newest first. */
export interface Selection {
  period: Period;
  cluster?: string;
  scoped: boolean;
  summaries: TeardownSummary[];
  /** The ids of those whose own records are still in the archive. */
  kept: Set<string>;
  /** Besides the summaries' own gaps. */
  warnings: string[];
}

const MOST_LISTED = 50;

export function reportOf(selection: Selection): Report {
  const { period, cluster, scoped, summaries, kept } = selection;
  const completed = summaries.filter(({ state }) => state === 'completed');
  const idle = completed.filter(({ removed, gaps }) => totalOf(removed) + gaps.length === 0);
  const finalizers = summaries.flatMap((summary) => summary.finalizers);
  return {
    since: new Date(period.since).toISOString(),
    until: new Date(period.until).toISOString(),
    cluster,
    scoped,
    teardowns: countEach(summaries.map(({ state }) => state)),
    foundNothing: idle.length,
    removed: added(summaries.map(({ removed }) => removed)),
    cleanedUp: added(summaries.map(({ cleanedUp }) => cleanedUp)),
    forced: sum(summaries.map(({ forced }) => forced.count)),
    mayHaveLeaked: sum(summaries.map(({ leaks }) => leaks.count)),
    timeToGone: timesOf(summaries.flatMap((summary) => timeToGone(summary) ?? [])),
    waitingForPeople: timesOf(summaries.map(({ waitedMs }) => waitedMs).filter((ms) => ms > 0)),
    approvals: added(summaries.map(({ approvals }) => approvals)),
    finalizers: ranked(finalizers).map((one) => ({
      ...one,
      controllers: controllersOf(finalizers.filter(({ name }) => name === one.name)),
    })),
    controllers: ranked(summaries.flatMap(({ controllers }) => controllers)),
    forcedIn: mentions(summaries, 'forced', kept),
    mayHaveLeakedIn: mentions(summaries, 'leaks', kept),
    weeks: weeksOf(summaries, period),
    warnings: warningsOf(selection),
  };
}

/** A repeated teardown, which finds nothing and ends at once, would flatter the figure. */
export function timeToGone({ state, removed, requestedAt, endedAt }: TeardownSummary) {
  if (state !== 'completed' || totalOf(removed) === 0 || !endedAt) return undefined;
  return Math.max(0, Date.parse(endedAt) - Date.parse(requestedAt));
}

export function subjectIn({ subject }: TeardownSummary) {
  return subject
    ? { ...subject, cluster: clusterLabel(subject.cluster) }
    : { name: 'unknown', cluster: 'unknown', requestedBy: 'unknown' };
}

export function warningsOf({ summaries, warnings }: Selection): string[] {
  const all = [...warnings, ...summaries.flatMap(({ gaps }) => gaps)];
  const more = all.length - MOST_LISTED;
  return more > 0 ? [...all.slice(0, MOST_LISTED), `There are ${more} more such warnings.`] : all;
}

const byName = (a: string, b: string) => Number(a > b) - Number(a < b);

/** The largest first. */
function added(all: Counts[]): Counts {
  const totals = new Map<string, number>();
  for (const counts of all)
    for (const [name, n] of Object.entries(counts)) totals.set(name, (totals.get(name) ?? 0) + n);
  return Object.fromEntries([...totals].sort(([a, m], [b, n]) => n - m || byName(a, b)));
}

function timesOf(milliseconds: number[]): Times {
  const sorted = milliseconds.toSorted((a, b) => a - b);
  const { length } = sorted;
  const middle = sorted.slice(Math.ceil(length / 2) - 1, Math.floor(length / 2) + 1);
  const seconds = (ms: number | undefined) => (length > 0 ? inSeconds(ms ?? 0) : null);
  return {
    teardowns: length,
    medianSeconds: seconds(sum(middle) / middle.length),
    p90Seconds: seconds(sorted[Math.ceil((length * 9) / 10) - 1]),
    longestSeconds: seconds(sorted.at(-1)),
    totalSeconds: inSeconds(sum(sorted)),
  };
}

/** By the teardowns that each held up, and then by how long. */
function ranked(troubles: Trouble[]): Ranked[] {
  return [...Map.groupBy(troubles, ({ name }) => name)]
    .map(([name, all]) => ({
      name,
      teardowns: all.length,
      objects: sum(all.map(({ objects }) => objects)),
      forced: sum(all.map(({ forced }) => forced)),
      waitingSeconds: inSeconds(sum(all.map(({ waitedMs }) => waitedMs))),
    }))
    .sort(
      (a, b) =>
        b.teardowns - a.teardowns || b.waitingSeconds - a.waitingSeconds || byName(a.name, b.name),
    )
    .slice(0, MOST_LISTED);
}

const controllersOf = (troubles: Trouble[]) =>
  [...new Set(troubles.flatMap(({ controllers = [] }) => controllers))].sort();

function mentions(all: TeardownSummary[], what: 'forced' | 'leaks', kept: Set<string>): Mentions {
  const some = all.filter((summary) => summary[what].count > 0);
  const newest = some.slice(0, MOST_LISTED).map((summary) => {
    const { id, requestedAt } = summary;
    const { name, cluster } = subjectIn(summary);
    const { count, first: details } = summary[what];
    return { id, name, cluster, requestedAt, pruned: !kept.has(id), count, details };
  });
  return { teardowns: some.length, newest };
}
