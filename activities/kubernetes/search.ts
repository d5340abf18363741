// Lists kinds across every namespace, to find what outside an environment depends on it.
import { messageOf } from '../../model/errors.ts';
import { isCustom, type ApiKind } from '../../model/kubernetes/kinds.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import { isOfType } from '../../model/operators/field-paths.ts';
import { RECORD_TYPES } from '../../model/operators/observers.ts';
import type { Environment } from '../../model/planning/environment.ts';
import {
  couldDependOn,
  isAlwaysReadInFull,
  isSearchedInFull,
} from '../../model/planning/listings.ts';
import { shorten } from '../../model/text.ts';
import { KubeError } from './api.ts';
import { list, TooMany } from './read.ts';
import { lastingCause, type Reader } from './reader.ts';

/** Of one kind. A worker holds them all while it sorts out the few that matter. */
const MOST_OBJECTS = 100_000;

/** A kind that it cannot list is no gap, since the environment's own share may still be listed. */
export class Search {
  triedEverything = false;
  readonly #reader: Reader;
  readonly #names: Set<string>;
  readonly #tried = new Set<ApiKind>();
  /** The kinds for which it has also found all that is needed of the environment's own objects. */
  readonly #covered = new Set<ApiKind>();
  #unsorted: KubeObject[] = [];

  constructor(reader: Reader, names: Set<string>) {
    this.#reader = reader;
    this.#names = names;
  }

  /** The kinds that must still be listed in each of the environment's namespaces. */
  get uncovered(): ApiKind[] {
    const { kinds } = this.#reader.inventory;
    return kinds.filter((kind) => kind.namespaced && !this.#covered.has(kind));
  }

  customKinds(): Promise<void> {
    return this.#search(isCustom);
  }

  async everything(): Promise<void> {
    this.triedEverything = true;
    await this.#search((kind) => kind.namespaced || isCustom(kind));
    const { inventory } = this.#reader;
    inventory.searchedEverywhere = inventory.unsearched.size === 0;
  }

  /** Moves what matters among the other namespaces' objects into the inventory. True if any did. */
  addRelevant(env: Environment): boolean {
    if (this.#unsorted.length === 0) return false;
    const matters = couldDependOn(env);
    const { yes = [], no = [] } = Object.groupBy(this.#unsorted, (object) =>
      matters(object) ? 'yes' : 'no',
    );
    this.#unsorted = no;
    if (yes.length > 0) this.#reader.inventory.add(yes);
    return yes.length > 0;
  }

  async #search(wanted: (kind: ApiKind) => boolean): Promise<void> {
    const { kinds, readInFull } = this.#reader.inventory;
    const isNew = (kind: ApiKind) => !this.#tried.has(kind) && !readInFull.has(kind.type);
    await Promise.all(
      kinds
        .filter((kind) => wanted(kind) && isNew(kind) && !isOfType(kind, RECORD_TYPES))
        .map((kind) => this.#read(kind).catch((error: unknown) => this.#miss(kind, error))),
    );
  }

  async #read(kind: ApiKind): Promise<void> {
    const { api, inventory } = this.#reader;
    this.#tried.add(kind);
    const isOutside = ({ namespace = '' }: KubeObject) => !this.#names.has(namespace);
    // The metadata of cluster-scoped kinds has been listed already, and was not empty.
    let full = isSearchedInFull(kind) || !kind.namespaced;
    let objects = await list(api, kind, { full, most: MOST_OBJECTS });
    // What a custom resource uses is in its spec. Most definitions have no instances at all.
    if (!full && isCustom(kind) && objects.some(isOutside)) {
      full = true;
      objects = await list(api, kind, { full, most: MOST_OBJECTS });
    }
    if (full || objects.length === 0) inventory.readInFull.add(kind.type);
    if (full || !isAlwaysReadInFull(kind) || objects.every(isOutside)) this.#covered.add(kind);
    inventory.add(objects.filter((object) => full || !isOutside(object)));
    if (!full) this.#unsorted = this.#unsorted.concat(objects.filter(isOutside));
  }

  #miss(kind: ApiKind, error: unknown): void {
    const isLasting = error instanceof KubeError && lastingCause(error, kind);
    if (error instanceof KubeError && !isLasting)
      throw new KubeError(
        error.status,
        `Listing ${kind.plural} in every namespace failed: ${error.message}`,
      );
    if (!isLasting && !(error instanceof TooMany)) throw error;
    const cause = isLasting ? shorten(messageOf(error), 200) : `there are over ${MOST_OBJECTS}`;
    this.#reader.inventory.unsearched.set(kind.type, cause);
  }
}
