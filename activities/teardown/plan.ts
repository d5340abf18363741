import { Refused } from '../../model/errors.ts';
import { holdToPlan, listedIn } from '../../model/execution/difference.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { observe } from '../../model/execution/observation.ts';
import type { Plan, Refusal } from '../../model/plan.ts';
import { toSteps } from '../../model/planning/graph.ts';
import { identify } from '../../model/resource.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { sameScope, type Spec } from '../../model/spec.ts';
import { count } from '../../model/text.ts';
import type { PlanRequest } from '../../workflows/contract.ts';
import type { Pass, PassInput } from '../../workflows/pass.ts';
import { planDoc, requestDoc } from '../archive/documents.ts';
import type { Context } from '../dependencies.ts';
import { requireStillExpired } from '../sweep/recheck.ts';
import { claimScope } from './claims.ts';
import { findingsDoc, listedDoc, pinsDoc } from './documents.ts';
import { guarded, stop } from './guarded.ts';
import { look, type Look } from './look.ts';

/** Plans and stores the plan. It changes nothing in the cluster or the cloud. */
export async function preview(context: Context, { id, spec }: PlanRequest): Promise<void> {
  const { archive } = context;
  try {
    const seen = await look(context, spec, { ledger: new Ledger() });
    await archive.write(pinsDoc(id), seen.pins);
    await archive.write(listedDoc(id), listedIn(seen.agenda).map(identify));
    await archive.write(planDoc(id), toPlan(id, spec, seen, seen.agenda.refusals));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    await archive.write(planDoc(id), toPlan(id, spec, undefined, [{ reason: error.message }]));
  }
}

/** A teardown's first stage: it pins what the environment is, and finds every reason to refuse. */
export async function planTeardown(
  context: Context,
  input: PassInput<TeardownRequest>,
): Promise<Pass> {
  const { archive } = context;
  await archive.writeOnce(requestDoc(input.request.id), input.request);
  return guarded(context, input, async ({ request, journal, assumeGone }) => {
    const { id, spec } = request;
    // A repeat keeps the first run's pins, so that the scope never shifts.
    const earlier = await archive.find(pinsDoc(id));
    const seen = await look(context, spec, { ledger: journal.ledger, pins: earlier, assumeGone });
    await archive.write(pinsDoc(id), seen.pins);
    await requireStillExpired(context, request, journal, seen.pins);

    const refusals = [
      ...seen.agenda.refusals,
      ...(await departuresFromReview(context, spec, seen)),
    ];
    const rival = refusals.length === 0 && (await claimScope(context, request, seen.pins));
    if (rival) refusals.push({ reason: rival });
    const plan = toPlan(id, spec, seen, refusals);
    await Promise.all([
      archive.write(planDoc(id), plan),
      archive.write(findingsDoc(id), { ...seen.summary, refusals }),
    ]);
    if (refusals.length > 0) return stop(refusals, journal);

    await journal.append(observe(seen, journal.ledger, Date.now()));
    const message = `Planned ${count(plan.steps.length, 'step')} in ${count(plan.steps.at(-1)?.stage ?? 0, 'stage')}; ${plan.kept.length} kept`;
    return { message, notes: [{ type: 'plan', message }] };
  });
}

async function departuresFromReview(
  { archive }: Context,
  spec: Spec,
  seen: Look,
): Promise<Refusal[]> {
  const { planId } = spec;
  if (planId === undefined) return [];
  const [plan, pins, listed] = await Promise.all([
    archive.find(planDoc(planId)),
    archive.find(pinsDoc(planId)),
    archive.find(listedDoc(planId)),
  ]);
  if (!plan || !pins || !listed)
    return [{ reason: `${planId} is not a plan that can be carried out. Plan again.` }];
  if (!sameScope(plan.spec, spec))
    return [{ reason: `The plan ${planId} was made for another spec.` }];
  const replaced =
    (seen.pins.cluster && pins.cluster?.uid !== seen.pins.cluster.uid) ||
    (seen.pins.managed?.identity && pins.managed?.identity !== seen.pins.managed.identity);
  if (replaced) return [{ reason: `The cluster was replaced after the plan ${planId} was made.` }];
  return holdToPlan(seen.agenda, listed, planId);
}

function toPlan(id: string, spec: Spec, seen: Look | undefined, refusals: Refusal[]): Plan {
  return {
    id,
    createdAt: new Date().toISOString(),
    spec,
    steps: toSteps(seen?.agenda.tasks ?? []),
    kept: seen?.summary.kept ?? [],
    refusals,
    notChecked: seen?.summary.notChecked ?? [],
  };
}
