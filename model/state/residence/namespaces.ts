import type { PruneDecisions, Removal } from '../prune-decisions.ts';
import { addTo, labelOf, type Entry } from '../state.ts';
import { slotOf } from '../terraform/provider.ts';
import { dependsOnBlockOf } from '../terraform/resource.ts';
import { isKubernetesObject, isNamespace } from './catalogue.ts';
import { nameOf, namespaceOf } from './identity.ts';

/** Removes what was in a namespace that is gone. */
export function removeNamespaceContents(entries: Entry[], decisions: PruneDecisions): void {
  const byName = new Map<string, Entry[]>();
  for (const namespace of entries) {
    if (namespace.role !== 'resource' || !isNamespace(namespace)) continue;
    const name = decisions.removed.get(namespace)?.basis === 'your-word' && nameOf(namespace);
    if (name) addTo(byName, name, namespace);
  }
  if (byName.size === 0) return;
  for (const entry of entries.filter(isKubernetesObject)) {
    const namespaces = byName.get(namespaceOf(entry) ?? '');
    const home = namespaces && homeAmong(namespaces, entry);
    if (home) decisions.remove(entry, home.basis, `was in ${labelOf(home.namespace)}`);
    else if (namespaces) {
      decisions.doubt(entry, "its namespace has a gone one's name, but under another provider");
    }
  }
}

/**
 * Which of the namespaces of the right name is in the object's cluster. The same provider shows it.
 * Terraform's Helm has a plugin of its own, so there the same alias and a dependency must do.
 */
export function homeAmong(
  namespaces: Entry[],
  object: Entry,
): { namespace: Entry; basis: Removal['basis'] } | undefined {
  const own = namespaces.find(({ provider }) => provider === object.provider);
  if (own) return { namespace: own, basis: 'contained' };
  const slot = object.provider && slotOf(object.provider);
  const likely = namespaces.find(
    (one) => one.provider && slotOf(one.provider) === slot && dependsOnBlockOf(object, one),
  );
  return likely && { namespace: likely, basis: 'inferred' };
}
