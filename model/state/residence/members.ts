import { addTo, type Entry } from '../state.ts';
import { isConnection } from './catalogue.ts';

/** The resources of each Kubernetes or Helm provider, or of those wanted, without data sources. */
export function membersByConnection(
  entries: Entry[],
  isWanted = isConnection,
): Map<Entry, Entry[]> {
  const connections = new Set(entries.filter(isWanted));
  const members = new Map<Entry, Entry[]>();
  for (const entry of entries) {
    const { provider, role } = entry;
    if (provider && role === 'resource' && connections.has(provider)) {
      addTo(members, provider, entry);
    }
  }
  return members;
}
