import { addTo, type Entry } from '../state.ts';
import { isConnection } from './catalogue.ts';

/** Each Kubernetes or Helm provider's resources. Data sources, which own nothing, are left out. */
export function membersByConnection(entries: Entry[]): Map<Entry, Entry[]> {
  const connections = new Set(entries.filter(isConnection));
  const members = new Map<Entry, Entry[]>();
  for (const entry of entries) {
    const { provider, role } = entry;
    if (provider && role === 'resource' && connections.has(provider)) {
      addTo(members, provider, entry);
    }
  }
  return members;
}
