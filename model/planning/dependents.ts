// Puts what a deletion sets off into the plan, so that it is saved, waited for and reported.
import type { KubeObject } from '../kubernetes/object.ts';
import { hasProtection } from '../protection.ts';
import { explained } from '../resource.ts';
import type { Draft } from './draft.ts';
import { refuse } from './refusals.ts';

/** Returns everything outside the environment's members that goes with `toDelete`. */
export function planDependents(draft: Draft, toDelete: KubeObject[]): KubeObject[] {
  const found = new Set<KubeObject>();
  for (const member of toDelete) {
    for (const { object, source, reason, own } of draft.env.cascades.from(member)) {
      if (found.has(object)) continue;
      found.add(object);
      if (own && hasProtection('protect', object.labels, object.annotations))
        draft.refusals.push(refuse(object, `${reason} It is marked unwind/protect.`));
      const task = draft.stepThatDeletes(member);
      const isContent = source.type === 'Namespace' && object.namespace === source.name;
      if (task && !isContent) (task.alsoDeletes ??= []).push(explained(object, reason));
    }
  }
  return [...found];
}
