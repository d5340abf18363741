import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { makerOf, nameKey, type KubeObject } from '../kubernetes/object.ts';
import { describe, type Resource } from '../resource.ts';
import type { Draft } from './draft.ts';
import { deletion } from './task.ts';

/** One return may be a reconcile that was already under way. After this many, it is a fight. */
const MOST_DELETES = 3;
/** Generated names never repeat, so it takes more of them to show a fight. */
const MOST_SUCCESSORS = 10;

const siblingKey = (resource: Resource) => nameKey({ ...resource, name: '' });

/** What this teardown has asked to go, by which an object is known to have come back. */
export class Deletions {
  readonly #original: Set<string>;
  readonly #byName: Map<string, Resource[]>;
  readonly #bySiblings = new Map<string, { originals: number; successors: number }>();

  /** `original`: the UIDs that were seen before the first deletion. */
  constructor(deleted: Resource[] = [], original = new Set<string>()) {
    this.#original = original;
    this.#byName = Map.groupBy(deleted, nameKey);
    for (const [key, siblings] of Map.groupBy(deleted, siblingKey)) {
      const originals = siblings.filter(({ uid }) => original.has(uid)).length;
      this.#bySiblings.set(key, { originals, successors: siblings.length - originals });
    }
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  get anyCameBack(): boolean {
    return [...this.#bySiblings.values()].some(
      ({ originals, successors }) => originals && successors,
    );
  }

  /** It has the name of one that was deleted, or has a finalizer and appeared among such. */
  isReplacement(object: KubeObject): boolean {
    return this.#namesakes(object) > 0 || (hasControllerFinalizer(object) && !!this.#line(object));
  }

  /** How many were deleted before it, once that shows a fight. */
  lostFights(object: KubeObject): number {
    const namesakes = this.#namesakes(object);
    if (namesakes >= MOST_DELETES) return namesakes;
    const { originals = 0, successors = 0 } = this.#line(object) ?? {};
    const most = Math.max(MOST_SUCCESSORS, (MOST_DELETES - 1) * originals);
    return successors >= most ? originals + successors : 0;
  }

  #namesakes(object: KubeObject): number {
    return this.#wasDeleted(object) ? 0 : (this.#byName.get(nameKey(object))?.length ?? 0);
  }

  #line(object: KubeObject) {
    const isNew = !this.#original.has(object.uid) && !this.#wasDeleted(object) && !object.deletedAt;
    return isNew ? this.#bySiblings.get(siblingKey(object)) : undefined;
  }

  #wasDeleted(object: KubeObject): boolean {
    return !!this.#byName.get(nameKey(object))?.some(({ uid }) => uid === object.uid);
  }
}

/** When a deleted child comes back, its owner goes after all, but without taking its children. */
export function stopRecreators(draft: Draft, deletions: Deletions): void {
  for (const object of draft.candidates) {
    if (object.owners.length === 0 || !deletions.isReplacement(object)) continue;
    // Each owner would be made again by its own, so the whole line goes, topmost first.
    const line = draft.env.inventory
      .ancestorsOf(object)
      .filter((owner) => draft.mayGo(owner) && !owner.deletedAt && owner.type !== 'Namespace');
    const reason = `It made ${describe(object)} again, so it goes first, and its children follow in order.`;
    const tasks = line.map((owner) =>
      draft.graph.add(deletion(owner, 'stop', reason, { orphan: true })),
    );
    tasks.forEach((task, index) =>
      draft.graph.order(tasks[index + 1], task, 'Its owner would make it again.'),
    );
  }
}

export function giveUpOnFights(draft: Draft, deletions: Deletions): void {
  for (const task of draft.graph.tasks) {
    if (task.work.type !== 'delete') continue;
    const { object } = task.work;
    const times = deletions.lostFights(object);
    if (times === 0) continue;
    task.blocked = `${describe(object)} or its like was deleted ${times} times, and ${makerOf(object)} recreated it each time. Stop that manager, then tear down again.`;
  }
}
