import { describeFailure, hookRetryInMs } from '../../../model/execution/hook-retries.ts';
import type { Action } from '../../../model/execution/next-actions.ts';
import { stepAfterHooks } from '../../../model/execution/next-step.ts';
import { phaseProgress, type Note } from '../../../model/execution/report.ts';
import { isFinished, type HookRecord } from '../../../model/hooks/hook.ts';
import type { StepProgress } from '../../../model/plan.ts';
import { describe } from '../../../model/resource.ts';
import { CANCELLED, type ReconcileResult } from '../../../workflows/activities.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { attemptHook, skipHook } from '../../hooks/run.ts';
import { prepareToWrite } from '../execute.ts';
import type { ObservedState } from '../observe.ts';
import { situationOf, type TeardownState } from '../state.ts';

/** One attempt at one hook. A hook can take long, so the next needs a listing of its own. */
export async function runHook(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
  { task: { id, work }, approvalId }: Action,
  steps: StepProgress,
): Promise<ReconcileResult> {
  if (work.type !== 'hook') throw new Error('The step runHook was given something else to do.');
  const { hook } = work;
  const saved = await prepareToWrite(context, teardown, seen);
  const record = approvalId
    ? await skipHook(teardown, hook, approvalId)
    : await attemptHook(context, teardown, seen, hook);
  if (!record) return CANCELLED;

  const next = stepAfterHooks(situationOf(context, teardown, seen));
  const ms = hookRetryInMs(hook, teardown.journal.ledger, Date.now());
  return {
    state: 'running',
    message: ms > 0 ? `Waiting to try again: ${describeFailure(record)}` : `Next: ${next.summary}`,
    progress: phaseProgress(
      steps.map((step) =>
        step.id === id && isFinished(record) ? { ...step, state: 'done' } : step,
      ),
    ),
    notes: [...saved, noteOn(record)],
    wait: { ms },
    next,
  };
}

function noteOn(record: HookRecord): Note {
  const { state, target, output } = record;
  if (state !== 'failed')
    return {
      type: 'step',
      message: `${describe(target)} ${state === 'skipped' ? 'was skipped' : 'succeeded'}`,
    };
  const ending = output ? ` Its output ended:\n${output}` : '';
  return { type: 'problem', message: `${describeFailure(record)}${ending}` };
}
