// The objects that a removal could strand: those with a controller's finalizer, and custom resources.
import { controllerFinalizers } from '../controllers/finalizers.ts';
import { managerOf } from '../controllers/identify.ts';
import { isCustom, type ApiKind } from '../kubernetes/kinds.ts';
import { toObject, type KubeObject } from '../kubernetes/object.ts';
import { Groups } from './groups.ts';

/** Anyone can put thousands on one object. */
const MOST_FINALIZERS = 10;

/** All that is kept of an object. */
export interface Entry {
  uid: string;
  kind: string;
  name: string;
  namespace?: string;
  deletedAt?: string;
  finalizers: { finalizer: string; manager?: string }[];
}

/** Objects of one kind, with one finalizer that one manager added. Only their namespaces tell them apart. */
export interface Finalized {
  finalizer: string;
  /** Stands for them all in `Controllers.identify`, once it is given a namespace. */
  sample: KubeObject;
  byNamespace: Groups<string | undefined, Entry>;
}

export function entryOf(object: KubeObject): Entry | undefined {
  const { uid, kind, name, namespace, deletedAt } = object;
  const finalizers = [...new Set(controllerFinalizers(object))]
    .slice(0, MOST_FINALIZERS)
    .map((finalizer) => ({ finalizer, manager: managerOf(object, finalizer) }));
  return finalizers.length > 0 || isCustom(object)
    ? { uid, kind, name, namespace, deletedAt, finalizers }
    : undefined;
}

export class ObjectIndex {
  readonly #finalized = new Map<string, Finalized>();
  readonly #byType = new Groups<string, Entry>();

  get size(): number {
    return this.#byType.values().reduce((sum, { size }) => sum + size, 0);
  }

  get finalized(): Iterable<Finalized> {
    return this.#finalized.values();
  }

  ofType(type: string): ReadonlySet<Entry> {
    return this.#byType.get(type) ?? new Set();
  }

  /** Adds the entry, or takes that same entry out again. */
  put(kind: ApiKind, entry: Entry, present: boolean): void {
    this.#byType.put(kind.type, entry, present);
    for (const { finalizer, manager } of entry.finalizers) {
      const key = [kind.type, finalizer, manager].join(' ');
      const group = this.#finalized.get(key) ?? {
        finalizer,
        sample: {
          ...toObject(kind, { metadata: { name: '' } }, false),
          writers: manager ? [{ manager, finalizers: [finalizer] }] : [],
        },
        byNamespace: new Groups<string | undefined, Entry>(),
      };
      group.byNamespace.put(entry.namespace, entry, present);
      if (group.byNamespace.size > 0) this.#finalized.set(key, group);
      else this.#finalized.delete(key);
    }
  }
}
