// Puts what a deletion sets off into the plan, so that it is saved, waited for and reported.
import type { KubeObject } from '../kubernetes/object.ts';
import { hasProtection } from '../protection.ts';
import { describe, explained } from '../resource.ts';
import { isContentOf } from './cascades.ts';
import type { Draft } from './draft.ts';
import { refuse } from './refusals.ts';

/**
 * Returns what goes with `toDelete` beyond the environment's members. Someone else's object counts
 * only once a person has approved that: a tenant can forge a link to anything, and whatever is
 * returned is read into the snapshot, and finished off once it is going.
 */
export function planDependents(draft: Draft, toDelete: KubeObject[]): KubeObject[] {
  const { cascades, history } = draft.env;
  const found = new Set<KubeObject>();
  const going = new Set<KubeObject>();
  for (const member of toDelete) {
    for (const dependent of cascades.from(member)) {
      const { object, source, reason, own } = dependent;
      if (found.has(object)) continue;
      found.add(object);
      const approved = isContentOf(dependent)
        ? going.has(source)
        : history.approved.has(object.uid) || history.toDelete.has(object.uid);
      if (own || approved) going.add(object);
      if (own && hasProtection('protect', object.labels, object.annotations))
        draft.refusals.push(refuse(object, `${reason} It is marked unwind/protect.`));
      if (isContentOf(dependent)) continue;

      const task = draft.stepThatDeletes(member);
      if (task) (task.alsoDeletes ??= []).push(explained(object, reason));
      if (!going.has(object))
        draft.leave(
          object,
          `It is outside the environment, and its loss is not approved. ${reason}`,
        );
    }
  }
  noteDependentsOfKept(draft, found);
  return [...going];
}

/** One of these may be why its source is kept, and only what is noted is listed again. */
function noteDependentsOfKept(draft: Draft, threatened: Set<KubeObject>): void {
  for (const member of draft.kept.keys()) {
    for (const dependent of draft.env.cascades.from(member)) {
      if (!threatened.has(dependent.object) && !isContentOf(dependent))
        draft.leave(dependent.object, `It stays with ${describe(member)}, which is kept.`);
    }
  }
}
