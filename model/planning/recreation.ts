import { makerOf, nameKey } from '../kubernetes/object.ts';
import { describe } from '../resource.ts';
import type { Draft } from './draft.ts';
import { topMaker } from './finalizer-order.ts';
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
    const maker = earlier && !earlier.has(object.uid) ? topMaker(object, draft) : undefined;
    if (!maker || maker.deletedAt) continue;
    const reason = `It made ${describe(object)} again, so it goes first, and its children follow in order.`;
    draft.graph.add(deletion(maker, 'stop', reason, { orphan: true }));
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
