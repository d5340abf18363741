// An object whose finalizer a hold has lifted would go with no cleanup, and nobody would be asked.
import type { Refusal } from '../../model/plan.ts';
import type { Environment } from '../../model/planning/environment.ts';
import { refuse } from '../../model/planning/refusals.ts';
import { describe } from '../../model/resource.ts';
import { doc } from '../archive/archive.ts';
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
    const { ledger } = await Journal.open(context.archive, id);
    for (const { act } of ledger.applied('force')) {
      if (!env.hasUid(act.target.uid)) continue;
      const reason = `The hold ${id} has lifted ${act.finalizer} from ${describe(act.target)}, so nothing would clean up after it. Release the hold first.`;
      refusals.push(refuse(act.target, reason));
    }
  }
  return refusals;
}
