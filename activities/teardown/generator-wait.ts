// What planning does while a generator still has the environment. It deletes nothing.
import { decideGeneratorWait } from '../../model/execution/generator-wait.ts';
import { GENERATOR_WAIT } from '../../model/execution/ledger.ts';
import { journalChanges } from '../../model/execution/observation.ts';
import type { Plan } from '../../model/plan.ts';
import { keptByManagersNow } from '../../model/planning/keeping.ts';
import type { ReconcileResult } from '../../workflows/activities.ts';
import { planDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { plannedUidsDoc } from './documents.ts';
import { execute } from './execute.ts';
import type { ObservedState } from './observe.ts';
import { endRefused } from './refusals.ts';
import { situationOf, type TeardownState } from './state.ts';

export async function waitForGenerators(
  context: ActivityContext,
  teardown: TeardownState,
  seen: ObservedState,
  plan: Plan,
): Promise<ReconcileResult> {
  const { archive } = context;
  const { request, journal } = teardown;
  const { id, expired } = request;
  const decision = decideGeneratorWait(situationOf(context, teardown, seen), !!expired);
  if ('refusals' in decision) {
    await archive.write(planDoc(id), { ...plan, refusals: decision.refusals });
    return endRefused(decision.refusals, journal);
  }

  // The generator will take the evidence with it: keep settings, and what leads to the cloud.
  const { plannedUids } = seen;
  const scope = { ...plannedUids.scope, kept: keptByManagersNow(seen.env) };
  await archive.write(plannedUidsDoc(id), { ...plannedUids, scope });
  const changes = journalChanges(seen, journal.ledger, Date.now());
  const noticed = journal.ledger.noticed.has(GENERATOR_WAIT) ? [] : [GENERATOR_WAIT];
  await journal.append({ ...changes, noticed, passed: [] });

  const actions = decision.refreshes.map((task) => ({ id: task.id, task }));
  const { notes } = await execute(context, teardown, seen, actions);
  const { message, waitMs } = decision;
  const news = noticed.length > 0 ? [...notes, { type: 'waiting' as const, message }] : [];
  return { state: 'running', message, notes: news, wait: { ms: waitMs } };
}
