// What every named step does: observe, decide, make its own writes, and say what comes next.
import { Approvals, summarise } from '../../../model/execution/approvals.ts';
import { holdToPlan } from '../../../model/execution/difference.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { followStep, stepFor } from '../../../model/execution/next-step.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import { onlyWaits } from '../../../model/execution/only-waits.ts';
import { decideOutcome } from '../../../model/execution/outcome.ts';
import { waitMs } from '../../../model/execution/poll-interval.ts';
import { phaseProgress, stepProgress } from '../../../model/execution/report.ts';
import { stepOf, type StepName } from '../../../model/execution/step-names.ts';
import { wakeConditions } from '../../../model/execution/wake-conditions.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import {
  CANCELLED,
  type ReconcileResult,
  type ReconcileInput,
} from '../../../workflows/activities.ts';
import { stepsDoc } from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { pollThrottle } from '../../runs/poll-throttle.ts';
import { raise, readQuestions } from '../../runs/questions.ts';
import { setWakeConditions } from '../../wake/waiting-runs.ts';
import { isAssumedGone } from '../cluster-outage.ts';
import { summaryDoc, listedDoc, plannedUidsDoc } from '../documents.ts';
import { execute } from '../execute.ts';
import { observe } from '../observe.ts';
import { observeOrPoll } from '../polled-zones.ts';
import { endRefused } from '../refusals.ts';
import { scaleBackFinished } from '../started-controllers.ts';
import { loadTeardown, situationOf, type TeardownState } from '../state.ts';
import { checkTagged } from '../tagged.ts';
import { resultOfError } from './errors.ts';
import { runHook } from './run-hook.ts';

/**
 * It trusts nothing from the step before, so it may run twice or die anywhere. With no `step` it is
 * 0.1.0's `advanceTeardown`, which makes every write that is ready and names no next step.
 */
export async function runStep(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
  step?: StepName,
): Promise<ReconcileResult> {
  const teardown = await loadTeardown(context, input);
  if (teardown.cancelled) return CANCELLED;
  try {
    return await reconcile(context, teardown, step);
  } catch (error) {
    return resultOfError(context, teardown, error);
  }
}

async function reconcile(
  context: ActivityContext,
  teardown: TeardownState,
  step?: StepName,
): Promise<ReconcileResult> {
  const { archive } = context;
  const { request, journal, approvals } = teardown;
  const { id, spec } = request;
  const { ledger } = journal;
  const options = {
    ledger,
    approvals,
    plannedUids: await archive.read(plannedUidsDoc(id)),
    assumeGone: isAssumedGone(teardown),
    probe: true,
  };
  const seen = await observeOrPoll(
    id,
    (zoneRecords) => observe(context, spec, { ...options, zoneRecords }),
    (it, clock) => onlyWaits(it, situationOf(context, teardown, it, clock)),
  );
  const { plan } = seen;
  const refusals = [...plan.refusals, ...plan.generators.map(({ refusal }) => refusal)];
  if (spec.planId)
    refusals.push(...holdToPlan(plan, await archive.read(listedDoc(spec.planId)), spec.planId));
  await archive.write(summaryDoc(id), { ...seen.summary, refusals });
  if (refusals.length > 0) return endRefused(refusals, journal);
  await journal.append(journalChanges(seen, ledger, Date.now()));

  const situation = situationOf(context, teardown, seen, seen.clock);
  const next = nextActions(situation);
  const steps = stepProgress((await archive.find(stepsDoc(id))) ?? [], plan.tasks, next);
  await archive.write(stepsDoc(id), steps);
  const { fresh, voided, stillOpen } = approvals.reconcile(next.asks);
  const asked = await raise(context, request, fresh, approvals);

  const scaledBack = await scaleBackFinished(seen.api, journal, situation);
  const own = next.actions.filter((action) =>
    step ? stepOf(action) === step : stepOf(action) !== 'runHook',
  );
  if (step === 'runHook' && own[0]) {
    const shown = { progress: phaseProgress(steps), asked, voided, notes: scaledBack };
    // A hook can take long, and nobody sees a question until its step has returned.
    if (asked.length > 0) {
      const again = stepFor(situation);
      return { ...shown, state: 'running', message: `Next: ${again.summary}`, next: again };
    }
    const ran = await runHook(context, teardown, seen, own[0], steps);
    return { ...shown, ...ran, notes: [...scaledBack, ...(ran.notes ?? [])] };
  }
  const { notes, results } = await execute(context, teardown, seen, own);
  notes.unshift(...scaledBack);

  const pending = [...stillOpen, ...fresh].map(summarise);
  let outcome = decideOutcome(situation, next, {
    results,
    pending,
    gone: seen.summary.cluster.gone,
    kept: seen.summary.kept.length,
  });
  if (step) {
    const stillValid = approvals.all.filter(
      ({ status }) => !voided.some(({ id }) => id === status.id),
    );
    const current = new Approvals([...stillValid, ...(await readQuestions(context, id, asked))]);
    outcome = followStep(step, { ...situation, approvals: current }, next, results, outcome);
  }
  const { waitFor, ...result } = await checkTagged(context, journal, seen, situation, outcome);
  const { state, message } = result;
  if (state === 'running' && waitFor?.cause !== 'nothing' && results.length === 0)
    notes.push({ type: 'waiting', message });
  const throttle = state === 'awaiting-approval' ? await pollThrottle(context) : undefined;
  const wait = waitFor && {
    ms: waitMs(waitFor, throttle),
    watch: waitFor.watch,
    settleMs: waitFor.settleMs,
  };
  if (pending.length > 0 || approvals.all.length > 0) {
    // After a write of its own the listing is out of date, and the next one follows soon.
    const idle = pending.length > 0 && !results.some(({ outcome }) => outcome === 'done');
    await setWakeConditions(context, request, idle ? wakeConditions(situation, next) : undefined);
  }
  return { ...result, wait, progress: phaseProgress(steps), notes, asked, voided };
}
