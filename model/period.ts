// `since` and `until`, as lists and the report take them.
import { z } from 'zod';
import { parseDuration } from './duration.ts';
import { Duration } from './fields.ts';
import { timeOfId } from './ids.ts';
import { InvalidFields } from './input/check.ts';

export const DAY_MS = 86_400_000;
export const WEEK_MS = 7 * DAY_MS;

/** In milliseconds. It includes `since`, and ends just before `until`. */
export interface Period {
  since: number;
  until: number;
}

const Day = z.iso.date();
const FORMS = [Duration, Day, z.iso.datetime({ offset: true })];

export const TimeOrAge = z
  .string()
  .refine(
    (text) => FORMS.some((form) => form.safeParse(text).success),
    'must be a duration such as 30d, a date such as 2026-01-31, or a time such as 2026-01-31T09:00:00Z',
  );

/** A duration counts back from now, and a date is the start of that day in UTC. */
export function instantOf(timeOrAge: string, now: number): number {
  const age = parseDuration(timeOrAge);
  return Math.max(0, age === undefined ? Date.parse(timeOrAge) : now - age);
}

/** A date as `until` includes that day. */
export function periodOf(query: { since: string; until?: string }, now: number): Period {
  const since = instantOf(query.since, now);
  const wholeDay = Day.safeParse(query.until).success ? DAY_MS : 0;
  const until = query.until === undefined ? Infinity : instantOf(query.until, now) + wholeDay;
  if (since > now) throw new InvalidFields([{ field: 'since', message: 'is in the future' }]);
  if (since >= until)
    throw new InvalidFields([{ field: 'until', message: 'must be later than since' }]);
  return { since, until: Math.min(until, now + 1) };
}

export function isWithin({ since, until }: Period, time: string): boolean {
  const at = Date.parse(time);
  return at >= since && at < until;
}

/** A sweep chooses its teardowns' ids first, and requests each one when a slot is free. */
const SWEEP_DELAY_MS = WEEK_MS;

/** The times at which the ids of the period's runs can have been made. */
export function idTimesOf({ since, until }: Period): Period {
  return { since: since - SWEEP_DELAY_MS, until };
}

/** False if the id alone shows that its run was requested outside the period. */
export function mayBeWithin(period: Period, id: string): boolean {
  return isWithin(idTimesOf(period), timeOfId(id));
}
