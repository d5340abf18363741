import type { Client } from '@temporalio/client';
import type { RunState } from '../../model/run-state.ts';
import { SEARCH_ATTRIBUTES, WORKFLOW_TYPES } from '../../workflows/contract.ts';

/** Their workflow ids, by run id. Temporal's index can lag, so absence from it proves nothing. */
export async function runningTeardowns(
  temporal: Client,
  taskQueue: string,
  state?: RunState,
): Promise<Map<string, string>> {
  const query = [
    `TaskQueue = '${taskQueue}'`,
    `WorkflowType = '${WORKFLOW_TYPES.teardown}'`,
    `ExecutionStatus = 'Running'`,
    ...(state ? [`${SEARCH_ATTRIBUTES.state.name} = '${state}'`] : []),
  ].join(' AND ');
  const running = new Map<string, string>();
  for await (const { workflowId, typedSearchAttributes } of temporal.workflow.list({ query })) {
    const id = typedSearchAttributes.get(SEARCH_ATTRIBUTES.id);
    if (id) running.set(id, workflowId);
  }
  return running;
}
