import { planDoc } from '../../activities/archive/documents.ts';
import { BadInput, Refused } from '../../model/errors.ts';
import { kindOfId } from '../../model/ids.ts';
import type { Plan } from '../../model/plan.ts';
import { immediateRefusals } from '../../model/policy.ts';
import type { Spec } from '../../model/spec.ts';
import { WORKFLOW_TYPES, type PlanRequest } from '../../workflows/contract.ts';
import { askWorker } from './ask-worker.ts';
import { newId, type ApiContext } from './context.ts';

/** Throws for whatever is wrong with a spec and shows without reading the cluster. */
export async function admit(context: ApiContext, spec: Spec): Promise<void> {
  const refusals = immediateRefusals(context.config, spec);
  if (refusals.length > 0) throw new Refused(refusals.join(' '));
  if (spec.planId !== undefined && !(await findPlan(context, spec.planId))) {
    throw new BadInput(`planId: there is no plan ${spec.planId}`);
  }
}

export async function findPlan({ archive }: ApiContext, id: string): Promise<Plan | undefined> {
  return kindOfId(id) && archive.find(planDoc(id));
}

export async function makePlan(context: ApiContext, spec: Spec): Promise<Plan> {
  const request: PlanRequest = { id: newId('plan'), spec };
  const summary = `plan for \`${spec.name}\``;
  await askWorker(context, { type: WORKFLOW_TYPES.plan, id: request.id, request, summary });
  return context.archive.read(planDoc(request.id));
}
