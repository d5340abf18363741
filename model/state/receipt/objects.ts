import type { PruneDecisions } from '../prune-decisions.ts';
import { isKubernetesObject, isNamespace } from '../residence/catalogue.ts';
import { nameOf, namespaceOf, uidOf } from '../residence/identity.ts';
import { homeAmong } from '../residence/namespaces.ts';
import { addTo, labelOf, type Entry } from '../state.ts';
import { madeAfter, type Proof } from './proof.ts';

/** Kubernetes objects match by UID. Names serve only to point out what could not be matched. */
export function removeProvenObjects(
  entries: Entry[],
  proof: Proof,
  decisions: PruneDecisions,
): void {
  const deleted = proof.deleted.filter(({ system }) => system === 'kubernetes');
  const uids = new Set(deleted.map(({ uid }) => uid));
  const names = new Set(deleted.map(({ namespace = '', name }) => `${namespace}/${name}`));
  const namespaces = new Set(
    deleted.filter(({ kind }) => kind === 'Namespace').map(({ name }) => name),
  );

  const objects = entries.filter((one) => one.role !== 'component' && isKubernetesObject(one));
  const provenNamespaces = new Map<string | undefined, Entry[]>();
  for (const object of objects) {
    if (!uids.has(uidOf(object) ?? '')) continue;
    decisions.remove(object, 'receipt', 'the receipt lists its UID as deleted');
    const name = isNamespace(object) && nameOf(object);
    if (name) addTo(provenNamespaces, name, object);
  }

  for (const object of objects.filter((one) => !decisions.isGone(one))) {
    const namespace = namespaceOf(object) ?? '';
    const isNamesake = names.has(`${namespace}/${nameOf(object)}`);
    if (!isNamesake && !namespaces.has(namespace)) continue;
    const home = homeAmong(provenNamespaces.get(namespace) ?? [], object);
    if (uidOf(object)) {
      decisions.doubt(object, 'its name or namespace was deleted, but the receipt lacks its UID');
    } else if (home && !madeAfter(object, proof)) {
      decisions.remove(object, home.basis, `holds no UID, and was in ${labelOf(home.namespace)}`);
    } else decisions.doubt(object, 'it holds no UID, so it could not be matched with the receipt');
  }
}
