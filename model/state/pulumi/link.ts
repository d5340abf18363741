import { addTo, type Entry } from '../state.ts';
import { partsOf, readResource, type PulumiResource } from './resource.ts';

/**
 * Turns references into links. Returns an entry for each provider that is referred to but absent,
 * as after an edit by hand, so that it can be named and its resources pruned.
 */
export function linkResources(resources: PulumiResource[]): Entry[] {
  const all = new Map<string, Entry[]>();
  const providers = new Map<string, Entry>();
  for (const { entry, id } of resources) {
    addTo(all, entry.address, entry);
    const reference = `${entry.address}::${id}`;
    if (entry.role === 'provider' && !providers.has(reference)) providers.set(reference, entry);
  }
  for (const copies of all.values()) numberCopies(copies);

  const absent: Entry[] = [];
  const earlier = new Set<Entry>();
  for (const { entry, id, provider, references } of resources) {
    if (provider) {
      entry.provider = providers.get(provider);
      if (!entry.provider) {
        entry.provider = absentProvider(provider);
        providers.set(provider, entry.provider);
        absent.push(entry.provider);
      }
      entry.links.push({ to: entry.provider, kind: 'provider' });
    }
    for (const { urn, kind, property } of references) {
      for (const to of copiesMeant(all.get(urn) ?? [], earlier)) {
        entry.links.push({ to, kind, property });
      }
    }
    // An update can leave two copies of a provider with one id. Later entries use the later one.
    if (entry.role === 'provider') providers.set(`${entry.address}::${id}`, entry);
    earlier.add(entry);
  }
  return absent;
}

/** A URN means the copies that come earlier. In a file that is out of order, it means the first. */
function copiesMeant(copies: Entry[], earlier: Set<Entry>): Entry[] {
  if (copies.length < 2) return copies;
  const before = copies.filter((copy) => earlier.has(copy));
  return before.length > 0 ? before : copies.slice(0, 1);
}

function numberCopies(copies: Entry[]): void {
  if (copies.length < 2) return;
  const superseded = copies.filter(({ copy }) => copy);
  if (superseded.length < 2) return;
  for (const [index, entry] of superseded.entries()) entry.copy = `superseded ${index + 1}`;
}

function absentProvider(reference: string): Entry {
  const urn = reference.slice(0, reference.lastIndexOf('::'));
  const { entry } = readResource({ urn, type: partsOf(urn).type }, 'a provider reference');
  return { ...entry, role: 'provider', copy: 'absent' };
}
