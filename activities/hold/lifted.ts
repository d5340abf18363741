// An object whose finalizer a hold has lifted would go with no cleanup, and nobody would be asked.
import type { ApprovalTarget } from '../../model/approval.ts';
import type { Refusal } from '../../model/plan.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { refuse } from '../../model/planning/refusals.ts';
import { describe } from '../../model/resource.ts';
import { doc, type Archive } from '../archive/archive.ts';
import { questionDoc, questionsFolder } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { Journal } from '../runs/journal.ts';
import { isStillOpen } from '../runs/open.ts';

const HOLDING = 'holding';

/** There from before a hold's first lift until its release. */
export const holdingDoc = (holdId: string) => doc<true>('holding', `${HOLDING}/${holdId}`);

export async function refusalsForHolds(
  context: ActivityContext,
  env: Environment,
): Promise<Refusal[]> {
  const refusals = [];
  for (const id of await context.archive.names(HOLDING)) {
    if (!(await isStillOpen(context, id))) continue;
    for (const { finalizer, ...target } of await liftedBy(context.archive, id)) {
      if (!env.hasUid(target.uid)) continue;
      const reason = `The hold ${id} has lifted ${finalizer} from ${describe(target)}, so nothing would clean up after it. Release the hold first.`;
      refusals.push(refuse(target, reason));
    }
  }
  return refusals;
}

/** If the hold's journal is damaged, everything that it asked to lift counts as lifted. */
async function liftedBy(strict: Archive, holdId: string): Promise<ApprovalTarget[]> {
  const archive = strict.skippingDamaged();
  const { ledger } = await Journal.open(archive, holdId);
  const lifted = ledger
    .applied('force')
    .map(({ act: { target, finalizer } }) => ({ ...target, finalizer }));
  if (archive.damaged.length === 0) return lifted;
  const ids = await archive.names(questionsFolder(holdId));
  const questions = await Promise.all(ids.map((id) => archive.find(questionDoc(holdId, id))));
  const asked = questions.flatMap((question) => question?.targets ?? []);
  return [
    ...lifted,
    ...asked.filter(({ uid, finalizer }) => finalizer && !lifted.some((one) => one.uid === uid)),
  ];
}
