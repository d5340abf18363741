import { Refused } from '../../model/errors.ts';
import { listedIn } from '../../model/execution/difference.ts';
import { Ledger } from '../../model/execution/ledger.ts';
import { checkExistence } from '../../model/planning/not-found.ts';
import { identify } from '../../model/resource.ts';
import type { PlanRequest } from '../../workflows/contract.ts';
import { planDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { previewDeletions } from './deletion-check.ts';
import { listedDoc, plannedUidsDoc } from './documents.ts';
import { observe } from './observe.ts';
import { toPlan } from './public-plan.ts';
import { planTagged } from './tagged.ts';

/** Plans and stores the plan. It changes nothing in the cluster or the cloud. */
export async function preview(context: ActivityContext, { id, spec }: PlanRequest): Promise<void> {
  const { archive } = context;
  try {
    const seen = await observe(context, spec, { ledger: new Ledger() });
    const { refusals, notChecked } = await previewDeletions(seen);
    seen.summary.notChecked.push(...notChecked);
    const tagged = await planTagged(context, seen, new Ledger());
    await archive.write(plannedUidsDoc(id), seen.plannedUids);
    await archive.write(listedDoc(id), listedIn(seen.plan).map(identify));
    const reasons = [...seen.plan.refusals, ...refusals];
    const { notFound, refusal } = reasons.length === 0 ? checkExistence(seen, tagged) : {};
    if (refusal) reasons.push(refusal);
    await archive.write(planDoc(id), toPlan(id, spec, seen, reasons, tagged, notFound));
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    await archive.write(planDoc(id), toPlan(id, spec, undefined, [{ reason: error.message }]));
  }
}
