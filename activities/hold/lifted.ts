// An object whose finalizer a hold has lifted would go with no cleanup, and nobody would be asked.
import type { Act } from '../../model/execution/ledger.ts';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { Refusal } from '../../model/plan.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { refuse } from '../../model/planning/refusals.ts';
import { describe, identify, type Resource } from '../../model/resource.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { questionDoc, questionsFolder } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { isStillOpen } from '../runs/open.ts';

export const HOLDING = 'holding';

/** There from before a hold's first lift until every finalizer is back. */
export const holdingDoc = (holdId: string) => doc<true>('holding', `${HOLDING}/${holdId}`);

/** What holds mean for a teardown: its refusals, and the workloads that it must not start. */
export async function effectsOfHolds(context: ActivityContext, env: Environment) {
  const refusals: Refusal[] = [];
  const stopped = new Set<string>();
  for (const id of await context.archive.names(HOLDING)) {
    const isOpen = await isStillOpen(context, id);
    const archive = context.archive.skippingDamaged();
    const changes = await changesOf(archive, id, await Journal.open(archive, id));
    for (const { type, finalizer, target } of changes) {
      if (type === 'edit' && isOpen) stopped.add(target.uid);
      if (type !== 'force' || !env.hasUid(target.uid)) continue;
      if (!isOpen && !stillLacks(env.inventory.get(target.uid), finalizer)) continue;
      const reason = isOpen
        ? `The hold ${id} has lifted ${finalizer} from ${describe(target)}, so nothing would clean up after it. Release the hold first.`
        : `The hold ${id} ended without putting ${finalizer} back on ${describe(target)}, so nothing would clean up after it. Start its controller, or add the finalizer yourself.`;
      refusals.push(refuse(target, reason));
    }
  }
  return { refusals, stopped };
}

/** An object that is being deleted loses its finalizers anyway, and none can be added to it. */
function stillLacks(object: KubeObject | undefined, finalizer = ''): boolean {
  return !!object && !object.deletedAt && !object.finalizers.includes(finalizer);
}

/** A hold's changes. If its journal is damaged, each finalizer that it asked to lift counts as lifted. */
export async function changesOf(
  archive: Archive,
  holdId: string,
  journal: Journal,
): Promise<Act[]> {
  const recorded = journal.ledger.applied().map(({ act }) => act);
  if (archive.damaged.length === 0) return recorded;
  const ids = await archive.names(questionsFolder(holdId));
  const questions = await Promise.all(ids.map((id) => archive.find(questionDoc(holdId, id))));
  const asked = questions
    .flatMap((question) => question?.targets ?? [])
    .flatMap((target) => (target.finalizer ? [liftAct(target, target.finalizer)] : []));
  return [...new Map([...recorded, ...asked].map((act) => [act.id, act])).values()];
}

export function liftAct(object: Resource, finalizer: string): Act {
  return {
    id: `lift:${object.uid}:${finalizer}`,
    type: 'force',
    target: identify(object),
    finalizer,
    undo: { type: 'finalizer', finalizer },
  };
}
