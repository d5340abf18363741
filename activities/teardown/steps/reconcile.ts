import { milliseconds } from '../../../model/duration.ts';
import { summarise } from '../../../model/execution/approvals.ts';
import { holdToPlan } from '../../../model/execution/difference.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import { phaseProgress, stepProgress } from '../../../model/execution/report.ts';
import type { Situation } from '../../../model/execution/situation.ts';
import { verdict } from '../../../model/execution/outcome.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import {
  CANCELLED,
  type ReconcileResult,
  type ReconcileInput,
} from '../../../workflows/activities.ts';
import { stepsDoc } from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { raise } from '../../runs/questions.ts';
import { summaryDoc, listedDoc, plannedUidsDoc } from '../documents.ts';
import { observe } from '../observe.ts';
import { isAssumedGone } from '../cluster-outage.ts';
import { execute } from '../execute.ts';
import { endRefused } from '../refusals.ts';
import { loadTeardown, type TeardownState } from '../state.ts';
import { resultOfError } from './errors.ts';

/** One reconcile of a teardown. It trusts nothing from the last one, so it may run twice or die anywhere. */
export async function advanceTeardown(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
): Promise<ReconcileResult> {
  const teardown = await loadTeardown(context, input);
  if (teardown.cancelled) return CANCELLED;
  try {
    return await reconcile(context, teardown);
  } catch (error) {
    return resultOfError(context, teardown, error);
  }
}

async function reconcile(
  context: ActivityContext,
  teardown: TeardownState,
): Promise<ReconcileResult> {
  const { archive, config } = context;
  const { request, journal, approvals } = teardown;
  const { id, spec } = request;
  const { ledger } = journal;
  const seen = await observe(context, spec, {
    ledger,
    plannedUids: await archive.read(plannedUidsDoc(id)),
    assumeGone: isAssumedGone(teardown),
    probe: true,
  });
  const { env, plan } = seen;
  const refusals = [...plan.refusals];
  if (spec.planId)
    refusals.push(...holdToPlan(plan, await archive.read(listedDoc(spec.planId)), spec.planId));
  await archive.write(summaryDoc(id), { ...seen.summary, refusals });
  if (refusals.length > 0) return endRefused(refusals, journal);
  await journal.append(journalChanges(seen, ledger, Date.now()));

  const situation: Situation = {
    env,
    plan,
    ledger,
    approvals,
    clock: Date.now(),
    giveUpMs: milliseconds(config.giveUpAfter),
  };
  const next = nextActions(situation);
  const steps = stepProgress((await archive.find(stepsDoc(id))) ?? [], plan.tasks, next);
  await archive.write(stepsDoc(id), steps);
  const { fresh, voided, standing } = approvals.reconcile(next.asks);
  const asked = await raise(context, id, fresh, approvals);
  const { notes, results } = await execute(context, teardown, seen, next.actions);

  const pending = [...standing, ...fresh].map(summarise);
  const outcome = verdict(situation, next, { results, pending, gone: seen.summary.cluster.gone });
  if (outcome.wait && outcome.state === 'running' && results.length === 0)
    notes.push({ type: 'waiting', message: outcome.message });
  return { ...outcome, progress: phaseProgress(steps), notes, asked, voided };
}
