// Finds the objects that the entries of an operator table link to an object.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { listAt, type KubeObject } from '../kubernetes/object.ts';
import type { ObjectLink } from '../operators/cascades.ts';
import { isOfType, meets, valuesAt } from '../operators/field-paths.ts';
import { describe, type Named } from '../resource.ts';
import { orphansExternalResource } from './external-ids.ts';

export class Links<Entry extends ObjectLink> {
  readonly #table: Entry[];
  readonly #inventory: Inventory;
  readonly #byType = new Map<string, Entry[]>();
  readonly #targets = new Map<Entry, Map<string, KubeObject[]>>();

  constructor(table: Entry[], inventory: Inventory) {
    this.#table = table;
    this.#inventory = inventory;
  }

  from(source: KubeObject): { object: KubeObject; entry: Entry }[] {
    return this.entriesFor(source).flatMap((entry) =>
      this.#targetsOf(source, entry)
        .filter((object) => object !== source)
        .map((object) => ({ object, entry })),
    );
  }

  entriesFor(source: KubeObject): Entry[] {
    const forType =
      this.#byType.get(source.type) ?? this.#table.filter(({ from }) => isOfType(source, from));
    this.#byType.set(source.type, forType);
    return forType.filter(
      ({ whenFrom, unlessOrphaned }) =>
        // Most objects have no finalizer, and this saves checking them further.
        (!whenFrom?.finalizers || hasControllerFinalizer(source)) &&
        (!whenFrom || meets(source, whenFrom)) &&
        !(unlessOrphaned && orphansExternalResource(source, this.#inventory)),
    );
  }

  #targetsOf(source: KubeObject, entry: Entry): KubeObject[] {
    const { link, alsoEqual = {}, listedAt } = entry;
    if (listedAt) {
      const listed = new Set(listAt<Named>(source, listedAt).map(describe));
      return this.#inventory.all.filter((object) => listed.has(describe(object)));
    }
    const index = this.#index(entry);
    if (index.size === 0) return [];
    return (index.get(keyOf(source, Object.keys(link))) ?? []).filter((target) =>
      Object.entries(alsoEqual).every(([from, to]) => {
        const [[ours], [theirs]] = [valuesAt(source, from), valuesAt(target, to)];
        return !ours || !theirs || ours === theirs;
      }),
    );
  }

  #index(entry: Entry): Map<string, KubeObject[]> {
    const known = this.#targets.get(entry);
    if (known) return known;
    const inventory = this.#inventory;
    const { to, link, whenTo = {} } = entry;
    const types = inventory.kinds.filter((kind) => isOfType(kind, to)).map(({ type }) => type);
    const index = Map.groupBy(inventory.ofType(...types), (target) =>
      meets(target, whenTo) ? keyOf(target, Object.values(link)) : '',
    );
    index.delete('');
    this.#targets.set(entry, index);
    return index;
  }
}

/** Empty when any of the fields is missing. */
function keyOf(object: KubeObject, paths: string[]): string {
  const values = [];
  for (const path of paths) {
    const [value] = valuesAt(object, path);
    if (!value) return '';
    values.push(value);
  }
  return values.join('\n');
}
