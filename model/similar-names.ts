import { distance } from 'fastest-levenshtein';

/** The candidates that `typed` could be a slip for, the likeliest first. */
export function similarNames(typed: readonly string[], candidates: readonly string[]): string[] {
  return candidates
    .map((name) => ({ name, slips: Math.min(...typed.map((one) => slipsBetween(one, name))) }))
    .filter(({ slips }) => slips > 0 && slips < Infinity)
    .sort((a, b) => a.slips - b.slips || a.name.localeCompare(b.name, 'en', { numeric: true }))
    .map(({ name }) => name);
}

function slipsBetween(typed: string, name: string): number {
  const edits = distance(typed, name);
  const letters = (text: string) => text.split('').sort().join('');
  // Two swapped characters are two edits, but the commonest slip, and rarely a coincidence.
  if (edits === 2 && letters(typed) === letters(name)) return 0.5;
  if (edits <= Math.min(3, Math.max(1, Math.floor(typed.length / 4)))) return edits;
  // A prefix or a suffix was left off, as in `123` for `pr-123`.
  return `-${name}-`.includes(`-${typed}-`) ? edits : Infinity;
}
