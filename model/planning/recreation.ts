import { makerOf, nameKey } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { deletion } from './task.ts';

/** The UIDs that this teardown has asked to go, by `nameKey`. */
export type Deleted = Map<string, Set<string>>;

/** One return may be a reconcile that was already under way. After this many, it is a fight. */
const MOST_DELETES = 3;

/** When a deleted child comes back, its owner goes after all, but without taking its children. */
export function stopRecreators(draft: Draft, deleted: Deleted): void {
  if (deleted.size === 0) return;
  for (const object of draft.candidates) {
    const earlier = deleted.get(nameKey(object));
    if (!earlier || earlier.has(object.uid)) continue;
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

export function giveUpOnFights(draft: Draft, deleted: Deleted): void {
  for (const task of draft.graph.tasks) {
    if (task.work.type !== 'delete') continue;
    const { object } = task.work;
    const earlier = deleted.get(nameKey(object));
    if (!earlier || earlier.has(object.uid) || earlier.size < MOST_DELETES) continue;
    task.blocked = `${describe(object)} was deleted ${earlier.size} times, and ${makerOf(object)} recreated it each time. Stop that manager, then tear down again.`;
  }
}
