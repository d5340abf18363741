import { Refused } from '../../../model/errors.ts';
import { holdToPlan, listedIn } from '../../../model/execution/difference.ts';
import { Ledger } from '../../../model/execution/ledger.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import type { Plan, Refusal } from '../../../model/plan.ts';
import { toSteps } from '../../../model/planning/graph.ts';
import { identify } from '../../../model/resource.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import { sameScope, type Spec } from '../../../model/spec.ts';
import { count } from '../../../model/text.ts';
import type { PlanRequest } from '../../../workflows/contract.ts';
import type { ReconcileResult, ReconcileInput } from '../../../workflows/activities.ts';
import { planDoc, requestDoc } from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { requireStillExpired } from '../still-expired.ts';
import { lockScope } from '../scope-locks.ts';
import { summaryDoc, listedDoc, plannedUidsDoc } from '../documents.ts';
import { guarded, stop } from '../reconcile-context.ts';
import { observe, type ObservedState } from '../observe.ts';

/** Plans and stores the plan. It changes nothing in the cluster or the cloud. */
export async function preview(context: ActivityContext, { id, spec }: PlanRequest): Promise<void> {
  const { archive } = context;
  try {
    const seen = await observe(context, spec, { ledger: new Ledger() });
    await archive.write(plannedUidsDoc(id), seen.plannedUids);
    await archive.write(listedDoc(id), listedIn(seen.plan).map(identify));
    await archive.write(planDoc(id), toPlan(id, spec, seen, seen.plan.refusals));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    await archive.write(planDoc(id), toPlan(id, spec, undefined, [{ reason: error.message }]));
  }
}

/** A teardown's first stage: it pins what the environment is, and finds every reason to refuse. */
export async function planTeardown(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
): Promise<ReconcileResult> {
  const { archive } = context;
  await archive.writeOnce(requestDoc(input.request.id), input.request);
  return guarded(context, input, async ({ request, journal, assumeGone }) => {
    const { id, spec } = request;
    // A repeat keeps the first run's pins, so that the scope never shifts.
    const earlier = await archive.find(plannedUidsDoc(id));
    const seen = await observe(context, spec, {
      ledger: journal.ledger,
      plannedUids: earlier,
      assumeGone,
    });
    await archive.write(plannedUidsDoc(id), seen.plannedUids);
    await requireStillExpired(context, request, journal, seen.plannedUids);

    const refusals = [...seen.plan.refusals, ...(await departuresFromReview(context, spec, seen))];
    const rival = refusals.length === 0 && (await lockScope(context, request, seen.plannedUids));
    if (rival) refusals.push({ reason: rival });
    const plan = toPlan(id, spec, seen, refusals);
    await Promise.all([
      archive.write(planDoc(id), plan),
      archive.write(summaryDoc(id), { ...seen.summary, refusals }),
    ]);
    if (refusals.length > 0) return stop(refusals, journal);

    await journal.append(journalChanges(seen, journal.ledger, Date.now()));
    const message = `Planned ${count(plan.steps.length, 'step')} in ${count(plan.steps.at(-1)?.stage ?? 0, 'stage')}; ${plan.kept.length} kept`;
    return { message, notes: [{ type: 'plan', message }] };
  });
}

async function departuresFromReview(
  { archive }: ActivityContext,
  spec: Spec,
  seen: ObservedState,
): Promise<Refusal[]> {
  const { planId } = spec;
  if (planId === undefined) return [];
  const [plan, plannedUids, listed] = await Promise.all([
    archive.find(planDoc(planId)),
    archive.find(plannedUidsDoc(planId)),
    archive.find(listedDoc(planId)),
  ]);
  if (!plan || !plannedUids || !listed)
    return [{ reason: `${planId} is not a plan that can be carried out. Plan again.` }];
  if (!sameScope(plan.spec, spec))
    return [{ reason: `The plan ${planId} was made for another spec.` }];
  const replaced =
    (seen.plannedUids.cluster && plannedUids.cluster?.uid !== seen.plannedUids.cluster.uid) ||
    (seen.plannedUids.managed?.identity &&
      plannedUids.managed?.identity !== seen.plannedUids.managed.identity);
  if (replaced) return [{ reason: `The cluster was replaced after the plan ${planId} was made.` }];
  return holdToPlan(seen.plan, listed, planId);
}

function toPlan(
  id: string,
  spec: Spec,
  seen: ObservedState | undefined,
  refusals: Refusal[],
): Plan {
  return {
    id,
    createdAt: new Date().toISOString(),
    spec,
    steps: toSteps(seen?.plan.tasks ?? []),
    kept: seen?.summary.kept ?? [],
    refusals,
    notChecked: seen?.summary.notChecked ?? [],
  };
}
