// The values of the expiry annotations. Whatever is in doubt is a problem, never a time.
import { parseDuration } from '../duration.ts';

export type Value = { ms: number } | 'never' | { problem: string };

const NEVER = /^(forever|never)$/i;
const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:T(\d\d:\d\d)(:\d\d)?((?<=:\d\d:\d\d)\.\d{1,9})?(Z|[+-](?:[01]\d|2[0-3]):?[0-5]\d)?)?$/;
/** The year 9999: later times have no four-digit spelling. */
export const LAST_TIME = Date.UTC(9999, 11, 31);

/** A length of time. `oneUnit` is kube-janitor's grammar, which has no `1h30m`. */
export function parseTtl(text: string, oneUnit = false): Value {
  if (NEVER.test(text)) return 'never';
  const ms = oneUnit && !/^\d+[smhdw]$/.test(text) ? undefined : parseDuration(text);
  if (ms === undefined) return { problem: 'is not a duration such as 30m, 7d or 2w, or forever' };
  return ms > 0 ? { ms } : { problem: 'is zero' };
}

/** A moment. It never depends on the time zone of the process. */
export function parseExpires(text: string): Value {
  if (NEVER.test(text)) return 'never';
  const [, date, time = '00:00', seconds, fraction = '', zone] = TIMESTAMP.exec(text) ?? [];
  const wall = `${date}T${time}${seconds ?? ':00'}`;
  const asUtc = Date.parse(`${wall}Z`);
  // Date.parse reads 30 February as a day in March.
  if (Number.isNaN(asUtc) || !new Date(asUtc).toISOString().startsWith(wall))
    return { problem: 'is not a time such as 2026-01-31 or 2026-01-31T18:00:00Z' };
  // This is how programs print a local time, and kube-janitor does not take it either.
  if (seconds && !zone) return { problem: 'has no time zone: add Z or an offset' };
  const ms = Date.parse(wall + fraction + (zone ?? 'Z').replace(/(\d\d)(\d\d)$/, '$1:$2'));
  return ms > 0 && asUtc > 0 ? { ms } : { problem: 'is a zero time, as an unset variable gives' };
}

/** Whole seconds in UTC, which kube-janitor reads too. */
export function formatTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}
