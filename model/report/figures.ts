// No schemas, so that the page and the CLI can use this.
import { formatDuration } from '../duration.ts';
import { END_STATES, OPEN_STATES } from '../run-state.ts';
import { count } from '../text.ts';
import type { Report, Times } from './report.ts';

export const STATES = [...END_STATES, ...OPEN_STATES];

export const sum = (numbers: number[]) => numbers.reduce((total, n) => total + n, 0);
export const totalOf = (counts: Record<string, number>) => sum(Object.values(counts));
export const inSeconds = (ms: number) => Math.round(ms / 100) / 10;

export const formatCount = (n: number) => n.toLocaleString('en-US');

export function formatSeconds(seconds: number): string {
  return seconds < 10 ? `${seconds}s` : formatDuration(Math.round(seconds) * 1000);
}

/** `2026-11-01 to 2026-11-30 (UTC)`, with times unless it is whole days. */
export function describePeriod({ since, until }: Pick<Report, 'since' | 'until'>): string {
  const isMidnight = (time: string) => time.endsWith('T00:00:00.000Z');
  const minute = (time: string) => time.slice(0, 16).replace('T', ' ');
  if (!isMidnight(since) || !isMidnight(until)) return `${minute(since)} to ${minute(until)} (UTC)`;
  const lastDay = new Date(Date.parse(until) - 1).toISOString();
  return `${since.slice(0, 10)} to ${lastDay.slice(0, 10)} (UTC)`;
}

export interface Headline {
  title: string;
  value: string;
  note: string;
}

/** The figures that the report opens with, in the same words wherever it is shown. */
export function headlines(report: Report): Headline[] {
  const { teardowns, timeToGone, waitingForPeople: waiting, forcedIn, mayHaveLeakedIn } = report;
  const outcomes = STATES.flatMap((state) =>
    teardowns[state] ? `${formatCount(teardowns[state])} ${state.replace('-', ' ')}` : [],
  );
  const idle = report.foundNothing > 0 && `${formatCount(report.foundNothing)} found nothing to do`;
  const among = (n: number) => (n > 0 ? `in ${count(n, 'teardown')}` : '');
  const time = (seconds: Times['medianSeconds']) =>
    seconds === null ? 'none' : formatSeconds(seconds);
  return [
    {
      title: 'Teardowns',
      value: formatCount(totalOf(teardowns)),
      note: [outcomes.join(', '), idle].filter(Boolean).join('; '),
    },
    {
      title: 'Median time to gone',
      value: time(timeToGone.medianSeconds),
      note:
        timeToGone.teardowns > 0
          ? `90% within ${time(timeToGone.p90Seconds)}, longest ${time(timeToGone.longestSeconds)}`
          : '',
    },
    {
      title: 'Waiting for people',
      value: time(waiting.teardowns > 0 ? waiting.totalSeconds : null),
      note:
        waiting.teardowns > 0
          ? `added up over ${count(waiting.teardowns, 'teardown')}; median ${time(waiting.medianSeconds)}, longest ${time(waiting.longestSeconds)}`
          : '',
    },
    {
      title: 'Removed',
      value: formatCount(totalOf(report.removed)),
      note: 'objects, cloud resources and DNS records',
    },
    {
      title: "Cleaned up in a controller's place",
      value: formatCount(totalOf(report.cleanedUp)),
      note: 'cloud resources and DNS records that their controller did not delete',
    },
    { title: 'Forced', value: formatCount(report.forced), note: among(forcedIn.teardowns) },
    {
      title: 'May have leaked',
      value: formatCount(report.mayHaveLeaked),
      note: among(mayHaveLeakedIn.teardowns),
    },
  ];
}
