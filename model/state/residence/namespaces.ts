import type { Findings } from '../findings.ts';
import { addTo, labelOf, type Entry } from '../state.ts';
import { isKubernetesObject, isNamespace } from './catalogue.ts';
import { nameOf, namespaceOf } from './identity.ts';

/** Removes what was in a namespace that is gone. Only the same provider shows the same cluster. */
export function removeNamespaceContents(entries: Entry[], findings: Findings): void {
  const byName = new Map<string, Entry[]>();
  for (const namespace of entries) {
    if (namespace.role !== 'resource' || !isNamespace(namespace)) continue;
    const name = findings.removed.get(namespace)?.basis === 'your-word' && nameOf(namespace);
    if (name) addTo(byName, name, namespace);
  }
  if (byName.size === 0) return;
  for (const entry of entries.filter(isKubernetesObject)) {
    const namespaces = byName.get(namespaceOf(entry) ?? '');
    const own = namespaces?.find(({ provider }) => provider === entry.provider);
    if (own) findings.remove(entry, 'contained', `was in ${labelOf(own)}`);
    else if (namespaces) {
      findings.doubt(entry, "its namespace has a gone one's name, but under another provider");
    }
  }
}
