// After a step: whether the teardown is over, and if not, what it waits for.
import { describe } from '../resource.ts';
import { count, listOf, shorten } from '../text.ts';
import type { ActResult } from './ledger.ts';
import type { NextActions } from './next-actions.ts';
import { waitingMessage } from './report.ts';
import type { Situation } from './situation.ts';
import type { NextSteps } from './step-names.ts';
import { awaitedBy, whyHopeless } from './wait-causes.ts';
import { toWatch, waitForProgress, type WaitFor } from './wait.ts';

export interface StepEffects {
  results: ActResult[];
  /** A line on each approval that is open. */
  pending: string[];
  gone?: 'confirmed' | 'assumed';
  /** How many the receipt will list as kept, if that is more than this listing's plan shows. */
  kept?: number;
}

export interface StepOutcome extends Partial<NextSteps> {
  message: string;
  ending?: 'completed' | 'incomplete';
  state?: 'running' | 'awaiting-approval';
  waitFor?: WaitFor;
}

export function decideOutcome(
  situation: Situation,
  next: NextActions,
  { results, pending, gone, kept = situation.plan.kept.length }: StepEffects,
): StepOutcome {
  const { plan, ledger, clock } = situation;
  const stalledMs = clock - ledger.lastProgressAt;
  const waiting = waitingMessage(next);
  if (waiting ?? results.some(({ outcome }) => outcome === 'done')) {
    return {
      state: 'running',
      message: waiting ?? 'Working',
      waitFor: waitForProgress(situation, next, results),
    };
  }
  if (pending.length > 0) {
    const problem = next.pendingFinalizers.find(({ start }) => start?.problem)?.start?.problem;
    const message = `Waiting for a person to decide about ${listOf(pending)}${problem ? `. ${shorten(problem, 900)}` : ''}`;
    return { state: 'awaiting-approval', message, waitFor: { cause: 'approval', stalledMs } };
  }
  const [remaining] = plan.toDelete;
  if (plan.tasks.length === 0 && remaining) {
    const hopeless = whyHopeless(remaining, situation);
    if (hopeless) return { ending: 'incomplete', message: hopeless };
    return {
      state: 'running',
      message: `Waiting for ${awaitedBy(remaining, situation.env)}`,
      waitFor: { cause: 'objects', stalledMs, watch: toWatch(plan.toDelete) },
    };
  }
  return endOf(situation, next, gone, kept);
}

function endOf(
  { env, plan, ledger }: Situation,
  { statuses }: NextActions,
  gone: StepEffects['gone'],
  kept: number,
): StepOutcome {
  const [recreated] = env.recreated;
  const [task, status] =
    [...statuses].find(([, { state }]) => state === 'blocked') ?? [...statuses][0] ?? [];
  if (task) {
    const left = count(plan.tasks.length, 'step is', 'steps are');
    return {
      ending: 'incomplete',
      message: `${left} left. ${describe(task.target)}: ${shorten(status?.note ?? '', 900)}`,
    };
  }
  if (recreated)
    return {
      ending: 'incomplete',
      message: `${describe(recreated)} is there. ${recreated.reason}`,
    };

  const removed = `Removed ${count(ledger.gone.size, 'resource')}${kept > 0 ? `, kept ${kept}` : ''}.`;
  const proof = {
    live:
      env.spec.mode === 'drain'
        ? 'A fresh listing found nothing that still needs a controller.'
        : 'A fresh listing found nothing left.',
    confirmed:
      'The provider confirms that the cluster is gone, and a fresh listing found nothing left.',
    assumed:
      'The cluster is assumed to be gone, and a fresh listing found nothing left outside it.',
  }[gone ?? 'live'];
  return { ending: 'completed', message: `${removed} ${proof}` };
}
