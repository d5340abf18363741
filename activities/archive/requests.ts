// A run's request is stored twice: in the archive, and in its workflow's memo.
import type { Client, WorkflowExecutionInfo } from '@temporalio/client';
import { kindOfId } from '../../model/ids.ts';
import type { RunRequest } from '../../model/run.ts';
import { REQUEST_MEMO, SEARCH_ATTRIBUTES, type RunMemo } from '../../workflows/contract.ts';

export function requestInMemo({ memo }: Pick<WorkflowExecutionInfo, 'memo'>) {
  return (memo as Partial<RunMemo> | undefined)?.[REQUEST_MEMO];
}

/** For when the archive's copy is damaged or missing. Temporal forgets a run some time after its end. */
export async function requestInTemporal(
  temporal: Client,
  runId: string,
): Promise<RunRequest | undefined> {
  if (!kindOfId(runId)) return undefined;
  const query = `${SEARCH_ATTRIBUTES.id.name} = '${runId}'`;
  for await (const execution of temporal.workflow.list({ query, pageSize: 1 })) {
    const request = requestInMemo(execution);
    if (request?.id === runId) return request;
  }
  return undefined;
}
