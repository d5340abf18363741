import { count } from './text.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

/** "in 3 hours" for a positive distance from now, and "3 hours ago" for a negative one. */
export function relativeTime(ms: number): string {
  const distance = Math.abs(ms);
  // A browser's clock is often a little behind the server's, so the near future reads as now.
  if (distance < MINUTE) return 'just now';
  // Rounded down, so that nobody is promised more time than there is.
  const [unit, size] =
    distance < 2 * HOUR ? ['minute', MINUTE] : distance < 2 * DAY ? ['hour', HOUR] : ['day', DAY];
  const amount = count(Math.floor(distance / size), unit);
  return ms > 0 ? `in ${amount}` : `${amount} ago`;
}
