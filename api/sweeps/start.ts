import { sweepListDoc, sweepDoc } from '../../activities/sweep/documents.ts';
import { BadInput } from '../../model/errors.ts';
import { janitorOf, newSweep } from '../../model/sweep/report.ts';
import type { Sweep, SweepRequest } from '../../model/sweep/sweep.ts';
import { shorten } from '../../model/text.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { newId, type ApiContext } from '../runs/context.ts';
import { requireWritable, startWorkflow } from '../runs/start-workflow.ts';
import { requireScope } from '../scope.ts';
import { findSweep } from './read.ts';

export async function startSweep(
  context: ApiContext,
  principal: Principal,
  { dryRun, sweepId }: Pick<SweepRequest, 'dryRun' | 'sweepId'>,
): Promise<Sweep> {
  const { clusters, accounts } = janitorOf(context.config);
  for (const cluster of clusters) requireScope(principal, 'approver', { cluster });
  // Nobody can say beforehand which clusters an account holds.
  if (accounts.length > 0) requireScope(principal, 'approver', {});
  if (sweepId !== undefined) await admitReviewed(context, principal, sweepId);

  const request: SweepRequest = {
    id: newId('sweep'),
    trigger: 'request',
    dryRun,
    sweepId,
    requestedBy: principal.name,
    requestedAt: new Date().toISOString(),
  };
  const workflowId = `sweep/${request.id}`;
  const { taskQueue } = context.settings;
  await requireWritable(context, sweepDoc(request.id));
  await startWorkflow(context, WORKFLOW_TYPES.sweep, request.id, {
    workflowId,
    taskQueue,
    args: [request],
  });
  const sweep = { ...newSweep(request), workflowId };
  // It has started, so no error may be the answer. The worker stores the sweep too.
  return context.archive.writeOnce(sweepDoc(request.id), sweep).catch(() => sweep);
}

async function admitReviewed(context: ApiContext, principal: Principal, id: string): Promise<void> {
  const sweep = await findSweep(context, id);
  if (!sweep) throw new BadInput(`sweepId: there is no sweep ${shorten(id, 60)}`);
  const reviewable = sweep.state === 'refused' || (sweep.dryRun && sweep.state !== 'running');
  const findings = reviewable && (await context.archive.find(sweepListDoc(id)));
  if (!findings) {
    const detail = `The sweep ${id} is ${sweep.state}. Only the list of a refused sweep or a finished dry run can be run.`;
    throw new Problem(409, detail);
  }
  // The config may have named other clusters when the list was made.
  for (const { cluster } of findings.expired) requireScope(principal, 'approver', { cluster });
}
