import type { Entry } from './state.ts';

/** Longer answers are not stored, or a long chain of removed entries would take quadratic room. */
const MOST_REMEMBERED = 64;

/**
 * Gives a function that lists the surviving resources which an entry depended on by way of removed
 * ones. A security group that took its VPC's id from a cluster must still go before that VPC.
 */
export function inheritance(
  ordered: Entry[],
  removed: ReadonlySet<Entry>,
): (entry: Entry) => Entry[] {
  const remembered = new Map<Entry, Entry[]>();
  const targetsOf = (entry: Entry) =>
    entry.links
      .filter(({ to, kind }) => removed.has(to) || (kind !== 'parent' && kind !== 'provider'))
      .map(({ to }) => to);

  for (const entry of ordered) {
    if (!removed.has(entry)) continue;
    const parts = targetsOf(entry).map((to) => (removed.has(to) ? remembered.get(to) : [to]));
    if (!parts.every((part) => part !== undefined)) continue;
    const survivors = new Set(parts.flat());
    if (survivors.size <= MOST_REMEMBERED) remembered.set(entry, [...survivors]);
  }

  return (entry) => {
    const seen = new Set(entry.links.map(({ to }) => to).filter((to) => removed.has(to)));
    for (const next of seen) {
      if (!removed.has(next)) continue;
      for (const to of remembered.get(next) ?? targetsOf(next)) seen.add(to);
    }
    return [...seen].filter((found) => !removed.has(found));
  };
}
