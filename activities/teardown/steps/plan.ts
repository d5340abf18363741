import { stepFor } from '../../../model/execution/next-step.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import { checkExistence } from '../../../model/planning/not-found.ts';
import type { TeardownRequest } from '../../../model/run.ts';
import { count } from '../../../model/text.ts';
import {
  CANCELLED,
  type ReconcileResult,
  type ReconcileInput,
} from '../../../workflows/activities.ts';
import { planDoc, requestDoc } from '../../archive/documents.ts';
import type { ActivityContext } from '../../dependencies.ts';
import { recordPullRequests } from '../../pull-requests/progress.ts';
import { isAssumedGone } from '../cluster-outage.ts';
import { deniedDeletions } from '../deletion-check.ts';
import { summaryDoc, plannedUidsDoc } from '../documents.ts';
import { waitForGenerators } from '../generator-wait.ts';
import { observe } from '../observe.ts';
import { toPlan } from '../public-plan.ts';
import { endRefused } from '../refusals.ts';
import { departuresFromReview } from '../reviewed-plan.ts';
import { lockScope, withoutCovered } from '../scope-locks.ts';
import { loadTeardown, situationOf, type TeardownState } from '../state.ts';
import { requireStillExpired } from '../still-expired.ts';
import { planTagged, recordTagged } from '../tagged.ts';
import { resultOfError } from './errors.ts';

/** A teardown's first step: it records the environment's UIDs, and finds every reason to refuse. */
export async function planTeardown(
  context: ActivityContext,
  input: ReconcileInput<TeardownRequest>,
): Promise<ReconcileResult> {
  await context.archive.create(requestDoc(input.request.id), input.request);
  const teardown = await loadTeardown(context, input);
  if (teardown.cancelled) return CANCELLED;
  try {
    return await makePlan(context, teardown);
  } catch (error) {
    return resultOfError(context, teardown, error);
  }
}

async function makePlan(
  context: ActivityContext,
  teardown: TeardownState,
): Promise<ReconcileResult> {
  const { archive } = context;
  const { request, journal } = teardown;
  const { id, spec } = request;
  // A repeat keeps the first run's UIDs, so that the scope never shifts.
  const earlier = await archive.find(plannedUidsDoc(id));
  const seen = await observe(context, spec, {
    ledger: journal.ledger,
    plannedUids: earlier,
    requestedAt: request.requestedAt,
    assumeGone: isAssumedGone(teardown),
  });
  await archive.write(plannedUidsDoc(id), seen.plannedUids);
  await recordPullRequests(context, id, seen.env.namespaces);
  await requireStillExpired(context, request, journal, seen.plannedUids);

  const refusals = [...seen.plan.refusals, ...(await departuresFromReview(context, spec, seen))];
  if (refusals.length === 0) refusals.push(...(await deniedDeletions(seen)));
  const rival = refusals.length === 0 && (await lockScope(context, request, seen.plannedUids));
  const rest = rival && (await withoutCovered(context, request, seen.plannedUids));
  if (rest) {
    await archive.write(plannedUidsDoc(id), rest);
    return makePlan(context, teardown);
  }
  if (rival) refusals.push({ reason: rival });
  const tagged = await planTagged(context, seen, journal.ledger);
  // A generator may have removed, during the wait for it, all that an earlier attempt found.
  const before = earlier && (await archive.find(planDoc(id)));
  const settled = refusals.length > 0 || before?.steps.some(({ action }) => action !== 'run');
  const { notFound, refusal } = settled ? {} : checkExistence(seen, tagged);
  if (refusal) refusals.push(refusal);
  const plan = toPlan(id, spec, seen, refusals, tagged, notFound);
  await Promise.all([
    archive.write(planDoc(id), plan),
    archive.write(summaryDoc(id), { ...seen.summary, refusals }),
  ]);
  if (refusals.length > 0) return endRefused(refusals, journal);
  if (seen.plan.generators.length > 0) return waitForGenerators(context, teardown, seen, plan);

  if (tagged) await recordTagged(journal, tagged);
  await journal.append(journalChanges(seen, journal.ledger, Date.now()));
  const size = `${count(plan.steps.length, 'step')} in ${count(plan.steps.at(-1)?.stage ?? 0, 'stage')}`;
  const message = notFound?.message ?? `Planned ${size}; ${plan.kept.length} kept`;
  const next = stepFor(situationOf(context, teardown, seen));
  return { message, notes: [{ type: 'plan', message }], next };
}
