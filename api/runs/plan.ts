import { setTimeout as sleep } from 'node:timers/promises';
import { ApplicationFailure, TimeoutFailure, WorkflowFailedError } from '@temporalio/client';
import { planDoc } from '../../activities/archive/documents.ts';
import { BadInput, Refused } from '../../model/errors.ts';
import { kindOfId } from '../../model/ids.ts';
import type { Plan } from '../../model/plan.ts';
import { immediateRefusals } from '../../model/policy.ts';
import type { Spec } from '../../model/spec.ts';
import { PLAN_ERRORS, WORKFLOW_TYPES, type PlanRequest } from '../../workflows/contract.ts';
import { Problem } from '../problem.ts';
import { CALL_TIMEOUT_MS, newId, within, type Context } from './context.ts';
import { latestExecution } from './workflow.ts';

const PLAN_MINUTES = 10;
const PICK_UP_MS = 20_000;
/** A workflow's start, and its first task being scheduled. */
const UNTOUCHED_HISTORY = 2;

/** Throws for whatever is wrong with a spec that needs no look at the cluster. */
export async function admit(context: Context, spec: Spec): Promise<void> {
  const refusals = immediateRefusals(context.config, spec);
  if (refusals.length > 0) throw new Refused(refusals.join(' '));
  if (spec.planId !== undefined && !(await findPlan(context, spec.planId))) {
    throw new BadInput(`planId: there is no plan ${spec.planId}`);
  }
}

export async function findPlan({ archive }: Context, id: string): Promise<Plan | undefined> {
  return kindOfId(id) && archive.find(planDoc(id));
}

export async function makePlan(context: Context, spec: Spec): Promise<Plan> {
  const request: PlanRequest = { id: newId('plan'), spec };
  const handle = await within(context, CALL_TIMEOUT_MS, () =>
    context.temporal.workflow.start(WORKFLOW_TYPES.plan, {
      workflowId: `plan/${request.id}`,
      taskQueue: context.settings.taskQueue,
      args: [request],
      staticSummary: `plan for \`${spec.name}\``,
      workflowExecutionTimeout: PLAN_MINUTES * 60_000,
    }),
  );
  const done = new AbortController();
  const result = context.temporal.withAbortSignal(done.signal, () => handle.result());
  const watchForWorker = async () => {
    await sleep(PICK_UP_MS, undefined, { signal: done.signal });
    const execution = await latestExecution(context, handle.workflowId);
    if (execution && execution.historyLength > UNTOUCHED_HISTORY) return result;
    throw new Problem(503, 'No worker is answering, so nothing can be planned.');
  };
  try {
    await Promise.race([result, watchForWorker()]);
    return await context.archive.read(planDoc(request.id));
  } catch (error) {
    throw problemOf(error);
  } finally {
    done.abort();
  }
}

function problemOf(error: unknown): unknown {
  if (!(error instanceof WorkflowFailedError)) return error;
  if (error.cause instanceof TimeoutFailure) {
    return new Problem(504, `Planning took more than ${PLAN_MINUTES} minutes.`);
  }
  let cause = error.cause;
  while (cause && !(cause instanceof ApplicationFailure)) cause = cause.cause as Error | undefined;
  if (!(cause instanceof ApplicationFailure)) {
    return new Problem(503, `Planning was stopped: ${error.message}`);
  }
  return new Problem(cause.type === PLAN_ERRORS.badInput ? 422 : 503, cause.message);
}
