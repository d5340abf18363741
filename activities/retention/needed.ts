// What must stay, however old it is.
import { kindOfId } from '../../model/ids.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import { requestInMemo } from '../archive/requests.ts';
import type { Dependencies } from '../dependencies.ts';
import { HOLDING } from '../hold/lifted.ts';
import { INDEXES } from '../snapshot/parts.ts';
import { sweepDoc } from '../sweep/documents.ts';
import { STARTING } from '../teardown/started-controllers.ts';

export interface Needed {
  /** Of runs, plans and sweeps. */
  ids: Set<string>;
  /** Of the workflows that are running. */
  workflowIds: Set<string>;
}

/** Throws if Temporal does not answer, so that nothing is removed then. */
export async function findNeeded({ archive, temporal }: Dependencies, cutoff: number) {
  const needed: Needed = { ids: new Set(), workflowIds: new Set() };
  const need = (id: string | undefined) => id && needed.ids.add(id);

  for await (const execution of temporal.workflow.list({ query: "ExecutionStatus = 'Running'" })) {
    needed.workflowIds.add(execution.workflowId);
    // A notice that is still being tried has the id of its run or sweep in its own.
    execution.workflowId.split('/').filter(kindOfId).forEach(need);
    const request = requestInMemo(execution);
    need(request?.id);
    if (request?.kind === 'restore') need(request.teardownId);
    if (request?.kind === 'teardown') need(request.spec.planId);
  }

  // A sweep that runs a reviewed list reads it from the sweep that made it.
  for (const id of [...needed.ids].filter((each) => kindOfId(each) === 'sweep'))
    need((await archive.skippingDamaged().find(sweepDoc(id)))?.sweepId);

  // The API finds a run that Temporal remembers, and would call it failed for want of a result.
  const query = `StartTime < '${new Date(cutoff).toISOString()}'`;
  for await (const { typedSearchAttributes } of temporal.workflow.list({ query }))
    need(typedSearchAttributes.get(SEARCH_ATTRIBUTES.id));

  // A restore reads its teardown's plan and journal. The journal is also the only record of the
  // finalizers that a hold has lifted, and of the controllers that a teardown has scaled up.
  for (const folder of [INDEXES, HOLDING, STARTING]) (await archive.names(folder)).forEach(need);
  return needed;
}
