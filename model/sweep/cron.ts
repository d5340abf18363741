// The cron expressions that Temporal's schedules take.
import { parseDuration } from '../duration.ts';

interface Field {
  title: string;
  least: number;
  most: number;
  names?: string[];
}

const SECOND = { title: 'second', least: 0, most: 59 };
const YEAR = { title: 'year', least: 2000, most: 2100 };
const USUAL: Field[] = [
  { title: 'minute', least: 0, most: 59 },
  { title: 'hour', least: 0, most: 23 },
  { title: 'day of the month', least: 1, most: 31 },
  {
    title: 'month',
    least: 1,
    most: 12,
    names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' '),
  },
  { title: 'day of the week', least: 0, most: 7, names: 'sun mon tue wed thu fri sat'.split(' ') },
];
/** Six fields are refused: other tools read the first as seconds, and Temporal the last as a year. */
const LAYOUTS = [USUAL, [SECOND, ...USUAL, YEAR]];

/** What is wrong with the expression, if anything. */
export function cronProblem(text: string): string | undefined {
  if (/^@(hourly|daily|midnight|weekly|monthly|yearly|annually)$/.test(text)) return undefined;
  const [, interval = ''] = /^@every ((?:\d+[hms])+)$/.exec(text) ?? [];
  if (parseDuration(interval)) return undefined;
  const parts = text.toLowerCase().split(/\s+/);
  const layout = LAYOUTS.find(({ length }) => length === parts.length);
  if (!layout) return 'must be a cron expression of five fields, such as "0 2 * * *", or of seven';
  const bad = layout.find((field, i) => !parts[i]?.split(',').every((term) => fits(term, field)));
  return bad && `has a bad ${bad.title}, which must be from ${bad.least} to ${bad.most}`;
}

function fits(term: string, { least, most, names = [] }: Field): boolean {
  const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/[1-9]\d*)?$/.exec(term);
  if (!match) return false;
  const [, from, to = from] = match;
  if (from === undefined || to === undefined) return true;
  const value = (word: string) => (/^\d+$/.test(word) ? Number(word) : names.indexOf(word) + least);
  return least <= value(from) && value(from) <= value(to) && value(to) <= most;
}

/** Offsets such as +01:00 are left out, as Temporal takes only names. */
export function isTimeZone(name: string): boolean {
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions();
    const miscased = timeZone !== name && timeZone.toLowerCase() === name.toLowerCase();
    return /^[A-Z]/.test(name) && !miscased;
  } catch {
    return false;
  }
}
