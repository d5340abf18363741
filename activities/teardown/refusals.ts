import type { Refusal } from '../../model/plan.ts';
import { count, shorten } from '../../model/text.ts';
import type { ReconcileResult } from '../../workflows/activities.ts';
import type { Journal } from '../runs/journal.ts';

const MOST_REFUSALS = 20;

/** `refused` promises that nothing was touched. Later, the same finding ends it as `incomplete`. */
export function endRefused(refusals: Refusal[], { ledger }: Journal): ReconcileResult {
  const more = refusals.length > 1 ? ` (And ${count(refusals.length - 1, 'more reason')}.)` : '';
  return {
    ending: ledger.hasActed ? 'incomplete' : 'refused',
    message: `${shorten(refusals[0]?.reason ?? '', 1000)}${more}`,
    refusals: refusals.slice(0, MOST_REFUSALS),
  };
}
