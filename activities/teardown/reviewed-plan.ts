import { holdToPlan } from '../../model/execution/difference.ts';
import { isAmong } from '../../model/hooks/choose.ts';
import type { Refusal } from '../../model/plan.ts';
import { sameScope, type Spec } from '../../model/spec.ts';
import { planDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { listedDoc, plannedUidsDoc } from './documents.ts';
import type { ObservedState } from './observe.ts';

/** Why a teardown that names a reviewed plan would not be carrying out that plan. */
export async function departuresFromReview(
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
  // A group leaves out a namespace that was replaced, or that another teardown has taken since.
  const dropped = plannedUids.hooks
    ?.filter(({ environment }) => !environment || seen.env.names.has(environment))
    .find((hook) => !isAmong(seen.plannedUids.hooks, hook));
  if (dropped)
    return [{ reason: `Hook ${dropped.name} is in the plan ${planId}, and no longer applies.` }];
  return holdToPlan(seen.plan, listed, planId);
}
