import { formatDuration } from './duration.ts';
import { count } from './text.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** The two largest units, spelled out: "2 days and 3 hours". */
export function durationInWords(ms: number): string {
  const names: Record<string, string> = { d: 'day', h: 'hour', m: 'minute', s: 'second' };
  return [...formatDuration(ms).matchAll(/(\d+)(\w)/g)]
    .map(([, amount, unit = '']) => count(Number(amount), names[unit] ?? unit))
    .join(' and ');
}

/** "in 3 hours" for a positive distance from now, and "3 hours ago" for a negative one. */
export function relativeTime(ms: number): string {
  const distance = Math.abs(ms);
  // A browser's clock is often a little behind the server's, so the next seconds read as now.
  if (distance < MINUTE) return ms > 10_000 ? 'in under a minute' : 'just now';
  // Rounded down, so that nobody is promised more time than there is.
  const [unit, size] =
    distance < 2 * HOUR ? ['minute', MINUTE] : distance < 2 * DAY ? ['hour', HOUR] : ['day', DAY];
  const amount = count(Math.floor(distance / size), unit);
  return ms > 0 ? `in ${amount}` : `${amount} ago`;
}
