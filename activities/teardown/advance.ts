import { milliseconds } from '../../model/duration.ts';
import { summarise } from '../../model/execution/approvals.ts';
import { holdToPlan } from '../../model/execution/difference.ts';
import { nextMove, type Move } from '../../model/execution/next-move.ts';
import { observe } from '../../model/execution/observation.ts';
import { actNotes, phaseProgress, stepProgress } from '../../model/execution/report.ts';
import type { Situation } from '../../model/execution/situation.ts';
import { verdict } from '../../model/execution/verdict.ts';
import type { TeardownRequest } from '../../model/run.ts';
import type { Pass, PassInput } from '../../workflows/pass.ts';
import { stepsDoc } from '../archive/documents.ts';
import type { Context } from '../dependencies.ts';
import { perform } from '../runs/perform.ts';
import { raise } from '../runs/questions.ts';
import { takeSnapshot } from '../snapshot/take.ts';
import { requireStillExpired } from '../sweep/recheck.ts';
import { findingsDoc, listedDoc, pinsDoc } from './documents.ts';
import { guarded, stop, type Turn } from './guarded.ts';
import { look, type Look } from './look.ts';
import { writeFor } from './writes.ts';

/** One move of a teardown. It trusts nothing from the last one, so it may run twice or die anywhere. */
export function advanceTeardown(
  context: Context,
  input: PassInput<TeardownRequest>,
): Promise<Pass> {
  const { archive, config } = context;
  return guarded(context, input, async (turn) => {
    const { request, journal, approvals, assumeGone } = turn;
    const { id, spec } = request;
    const { ledger } = journal;
    const seen = await look(context, spec, {
      ledger,
      pins: await archive.read(pinsDoc(id)),
      assumeGone,
      probe: true,
    });
    const { env, agenda } = seen;
    const refusals = [...agenda.refusals];
    if (spec.planId)
      refusals.push(...holdToPlan(agenda, await archive.read(listedDoc(spec.planId)), spec.planId));
    await archive.write(findingsDoc(id), { ...seen.summary, refusals });
    if (refusals.length > 0) return stop(refusals, journal);
    await journal.append(observe(seen, ledger, Date.now()));

    const situation: Situation = {
      env,
      agenda,
      ledger,
      approvals,
      clock: Date.now(),
      giveUpMs: milliseconds(config.giveUpAfter),
    };
    const move = nextMove(situation);
    const steps = stepProgress((await archive.find(stepsDoc(id))) ?? [], agenda.tasks, move);
    await archive.write(stepsDoc(id), steps);
    const { fresh, voided, standing } = approvals.reconcile(move.asks);
    const asked = await raise(context, id, fresh, approvals);
    const { notes, results } = await act(context, turn, seen, move);

    const pending = [...standing, ...fresh].map(summarise);
    const outcome = verdict(situation, move, { results, pending, gone: seen.summary.cluster.gone });
    if (outcome.wait && outcome.state === 'running' && results.length === 0)
      notes.push({ type: 'waiting', message: outcome.message });
    return { ...outcome, progress: phaseProgress(steps), notes, asked, voided };
  });
}

async function act(context: Context, { request, journal }: Turn, seen: Look, { actions }: Move) {
  if (actions.length === 0) return { notes: [], results: [] };
  const saved = await takeSnapshot(context, request.id, journal, seen);
  await requireStillExpired(context, request, journal, seen.pins);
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
