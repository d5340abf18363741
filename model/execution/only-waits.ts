import { nextActions } from './next-actions.ts';
import { journalChanges, type Observation } from './observation.ts';
import { decideOutcome } from './outcome.ts';
import type { Situation } from './situation.ts';

/** Whether a step would record nothing, write nothing, ask nothing new and not end the teardown. */
export function onlyWaits(observation: Observation, situation: Situation): boolean {
  const { plan, ledger, approvals, clock } = situation;
  if (plan.refusals.length > 0 || journalChanges(observation, ledger, clock)) return false;
  const next = nextActions(situation);
  const { fresh, voided, stillOpen } = approvals.reconcile(next.asks);
  if (next.actions.length + fresh.length + voided.length > 0) return false;
  const pending = stillOpen.map(({ id }) => id);
  return !decideOutcome(situation, next, { results: [], pending }).ending;
}
