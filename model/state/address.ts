import { BadInput } from '../errors.ts';
import { isShown } from './graph.ts';
import { addTo, labelOf, type Entry, type State } from './state.ts';

const MOST_CANDIDATES = 20;

/** The entries that each address names: by a full address, or else by an unambiguous short name. */
export function findAll(state: State, addresses: string[]): Entry[][] {
  if (addresses.length === 0) return [];
  const wanted = new Set(addresses.map((address) => address.trim()));
  const byFull = new Map<string, Entry[]>();
  const byShort = new Map<string, Entry[]>();
  const note = (index: Map<string, Entry[]>, names: string[], entry: Entry) => {
    for (const name of names) {
      if (wanted.has(name) && index.get(name)?.at(-1) !== entry) addTo(index, name, entry);
    }
  };
  const entries = state.entries.filter(isShown);
  for (const entry of entries) {
    const { full, short } = state.namesOf(entry);
    note(byFull, [entry.address, labelOf(entry), ...full], entry);
    note(byShort, short, entry);
  }

  return [...wanted].map((address) => {
    const exact = byFull.get(address);
    if (exact) return exact;
    const found = byShort.get(address);
    if (!found) throw notThere(address, entries);
    if (found.every((entry) => entry.address === found[0]?.address)) return found;
    throw new BadInput(`"${address}" is ambiguous. Name one of these:${candidates(found)}`);
  });
}

function notThere(address: string, entries: Entry[]): BadInput {
  // A shell takes the quotes out of `name["key"]`.
  const loose = (text: string) => text.toLowerCase().replaceAll('"', '');
  const part = loose(address.split('::').at(-1) ?? '');
  const near = part ? entries.filter((entry) => loose(entry.address).includes(part)) : [];
  const hint = near.length > 0 ? ` Did you mean one of these?${candidates(near)}` : '';
  return new BadInput(`"${address}" is not in the state.${hint}`);
}

function candidates(entries: Entry[]): string {
  return addressLines([...new Set(entries.map(({ address }) => address))]);
}

/** Addresses for an error's message, each on a line of its own. */
export function addressLines(addresses: string[]): string {
  const more = addresses.length - MOST_CANDIDATES;
  const shown = more > 0 ? [...addresses.slice(0, MOST_CANDIDATES), `and ${more} more`] : addresses;
  return shown.map((address) => `\n  ${address}`).join('');
}
