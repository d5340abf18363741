import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { OPEN_STATES } from '../../model/run-state.ts';
import type { RunRequest } from '../../model/run.ts';
import type { SweepTarget } from '../../model/sweep/candidate.ts';
import { specFor } from '../../model/sweep/evaluate.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import { requestInTemporal } from '../archive/requests.ts';
import type { Dependencies } from '../dependencies.ts';

/** The open run that has this request's workflow id: the request's own, or another. No worker is asked. */
export async function openRun(temporal: Client, request: RunRequest) {
  try {
    const execution = await temporal.workflow.getHandle(workflowIdOf(request)).describe();
    const id = execution.typedSearchAttributes.get(SEARCH_ATTRIBUTES.id);
    const indexed = execution.typedSearchAttributes.get(SEARCH_ATTRIBUTES.state);
    const open = ['RUNNING', 'CONTINUED_AS_NEW', 'PAUSED'].includes(execution.status.name);
    if (!open || id === undefined) return undefined;
    return { id, state: OPEN_STATES.find((state) => state === indexed) ?? 'running' };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return undefined;
    throw error;
  }
}

/** Others ask this about a run, so that run's damaged documents must not stop them. */
export async function isStillOpen({ archive, temporal }: Dependencies, runId: string) {
  const readable = archive.skippingDamaged();
  if (await readable.find(resultDoc(runId))) return false;
  const request =
    (await readable.find(requestDoc(runId))) ?? (await requestInTemporal(temporal, runId));
  return !!request && (await openRun(temporal, request))?.id === runId;
}

export function runningTeardown(temporal: Client, target: SweepTarget) {
  const nobody = { id: '', requestedBy: '', requestedAt: '' };
  return openRun(temporal, { kind: 'teardown', ...nobody, spec: specFor(target) });
}
