import { BadInput } from '../errors.ts';
import { labelOf, type Entry, type Link } from './state.ts';

/** Puts each entry after all that it links to, and otherwise keeps the order. */
export function inDependencyOrder(entries: Entry[]): Entry[] {
  const placed = new Set<Entry>();
  const open = new Set<Entry>();
  // A stack of our own, since a chain may be deeper than the call stack.
  const path: { entry: Entry; next: number }[] = [];
  const enter = (entry: Entry) => {
    if (placed.has(entry)) return;
    if (open.has(entry)) throw cycleFrom(entry, [...open]);
    open.add(entry);
    path.push({ entry, next: 0 });
  };
  for (const entry of entries) {
    enter(entry);
    for (let top = path.at(-1); top; top = path.at(-1)) {
      const link = top.entry.links[top.next++];
      if (link) enter(link.to);
      else {
        path.pop();
        open.delete(top.entry);
        placed.add(top.entry);
      }
    }
  }
  return [...placed];
}

function cycleFrom(first: Entry, path: Entry[]): BadInput {
  const cycle = path.slice(path.indexOf(first)).filter(isShown).map(labelOf);
  const shown = cycle.length > 10 ? [...cycle.slice(0, 10), `${cycle.length - 10} more`] : cycle;
  return new BadInput(`its dependencies form a cycle: ${[...shown, cycle[0]].join(' -> ')}`);
}

export function isShown(entry: Entry): boolean {
  return entry.role !== 'group';
}

/** The chosen entries and all that reach one by links, in dependency order. */
export function reaching(
  ordered: Entry[],
  isChosen: (entry: Entry) => boolean,
  follows: (link: Link, from: Entry) => boolean = () => true,
): Set<Entry> {
  const found = new Set<Entry>();
  const reaches = (entry: Entry) =>
    found.size > 0 && entry.links.some((link) => found.has(link.to) && follows(link, entry));
  for (const entry of ordered) {
    if (reaches(entry) || isChosen(entry)) found.add(entry);
  }
  return found;
}
