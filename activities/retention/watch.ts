// `watch` must remember a namespace's adoptions and denials for as long as that namespace exists.
// Without them it would adopt the namespace anew, and ask again what a person has denied.
import type { ClusterRef } from '../../model/spec.ts';
import type { Archive } from '../archive/archive.ts';
import { requestDoc } from '../archive/documents.ts';
import { adoptionDoc, ADOPTIONS, DECLINED, declinedDoc } from '../stuck/documents.ts';
import { isOlder } from './runs.ts';

/** False if it exists, or if that cannot be found out. */
export type IsGone = (cluster: ClusterRef, namespaceUid: string) => Promise<boolean>;

const uidIn = (name: string) => name.slice(0, name.lastIndexOf('.'));

/** The keys that can go, and the teardowns that must stay although they are due. */
export async function sortWatchRecords(
  strict: Archive,
  due: Set<string>,
  cutoff: number,
  isGone: IsGone,
) {
  const archive = strict.skippingDamaged();
  const keys: string[] = [];
  const needed = new Set<string>();
  // A worker can die between choosing a teardown's id and starting it.
  const isOver = async (id: string) =>
    due.has(id) || (isOlder(id, cutoff) && !(await archive.store.get(requestDoc(id).key)));

  // They are numbered, so a namespace's adoptions go together.
  for (const [uid, names] of Map.groupBy(await archive.names(ADOPTIONS), uidIn)) {
    const requests = await Promise.all(names.map((name) => archive.find(adoptionDoc(name))));
    const readable = requests.filter((request) => request !== undefined);
    const over = await Promise.all(readable.map(({ id }) => isOver(id)));
    const [first] = readable;
    const allOver = readable.length === names.length && over.every(Boolean);
    if (first && allOver && (await isGone(first.spec.cluster, uid)))
      keys.push(...names.map((name) => adoptionDoc(name).key));
    else for (const { id } of readable) needed.add(id);
  }

  for (const name of await archive.names(DECLINED)) {
    const id = name.slice(name.lastIndexOf('.') + 1);
    if (!due.has(id)) continue;
    const request = await archive.find(requestDoc(id));
    if (request && (await isGone(request.spec.cluster, uidIn(name))))
      keys.push(declinedDoc(name).key);
    else needed.add(id);
  }
  return { keys, needed };
}
