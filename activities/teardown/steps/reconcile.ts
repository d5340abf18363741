import { milliseconds } from '../../../model/duration.ts';
import { summarise } from '../../../model/execution/approvals.ts';
import { holdToPlan } from '../../../model/execution/difference.ts';
import { nextActions, type NextActions } from '../../../model/execution/next-actions.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import { actNotes, phaseProgress, stepProgress } from '../../../model/execution/report.ts';
import type { Situation } from '../../../model/execution/situation.ts';
import { verdict } from '../../../model/execution/outcome.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import type { ReconcileResult, ReconcileInput } from '../../../workflows/activities.ts';
import { stepsDoc } from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { perform } from '../../runs/perform.ts';
import { raise } from '../../runs/questions.ts';
import { takeSnapshot } from '../../snapshot/take.ts';
import { requireStillExpired } from '../still-expired.ts';
import { summaryDoc, listedDoc, plannedUidsDoc } from '../documents.ts';
import { guarded, stop, type ReconcileContext } from '../reconcile-context.ts';
import { observe, type ObservedState } from '../observe.ts';
import { writeFor } from '../execute.ts';

/** One move of a teardown. It trusts nothing from the last one, so it may run twice or die anywhere. */
export function advanceTeardown(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
): Promise<ReconcileResult> {
  const { archive, config } = context;
  return guarded(context, input, async (turn) => {
    const { request, journal, approvals, assumeGone } = turn;
    const { id, spec } = request;
    const { ledger } = journal;
    const seen = await observe(context, spec, {
      ledger,
      plannedUids: await archive.read(plannedUidsDoc(id)),
      assumeGone,
      probe: true,
    });
    const { env, plan } = seen;
    const refusals = [...plan.refusals];
    if (spec.planId)
      refusals.push(...holdToPlan(plan, await archive.read(listedDoc(spec.planId)), spec.planId));
    await archive.write(summaryDoc(id), { ...seen.summary, refusals });
    if (refusals.length > 0) return stop(refusals, journal);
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
    const { notes, results } = await act(context, turn, seen, next);

    const pending = [...standing, ...fresh].map(summarise);
    const outcome = verdict(situation, next, { results, pending, gone: seen.summary.cluster.gone });
    if (outcome.wait && outcome.state === 'running' && results.length === 0)
      notes.push({ type: 'waiting', message: outcome.message });
    return { ...outcome, progress: phaseProgress(steps), notes, asked, voided };
  });
}

async function act(
  context: ActivityContext,
  { request, journal }: ReconcileContext,
  seen: ObservedState,
  { actions }: NextActions,
) {
  if (actions.length === 0) return { notes: [], results: [] };
  const saved = await takeSnapshot(context, request.id, journal, seen);
  await requireStillExpired(context, request, journal, seen.plannedUids);
  const writes = actions.map((action) => writeFor(action, seen));
  const results = await perform(context, request.id, journal, writes);
  return {
    results,
    notes: [
      ...saved,
      ...actNotes(
        writes.map((write) => write.act),
        results,
      ),
    ],
  };
}
