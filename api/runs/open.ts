import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';
import { perServer } from './cache.ts';
import { runIdOf } from './workflow.ts';

const SHARED_MS = 500;

export interface Indexed {
  workflowId: string;
  state: string | undefined;
  pending: number;
}

const latest = perServer(() => ({
  until: 0,
  listing: Promise.resolve(new Map<string, Indexed>()),
}));

/** The open runs in Temporal's index, by id. Callers that come together share one listing. */
export function openRuns(context: ApiContext): Promise<Map<string, Indexed>> {
  const shared = latest(context);
  if (Date.now() >= shared.until) {
    shared.until = Infinity;
    shared.listing = within(context, CALL_TIMEOUT_MS, () => list(context)).finally(() => {
      shared.until = Date.now() + SHARED_MS;
    });
  }
  return shared.listing;
}

async function list({ temporal }: ApiContext): Promise<Map<string, Indexed>> {
  const runs = new Map<string, Indexed>();
  for await (const execution of temporal.workflow.list({ query: "ExecutionStatus = 'Running'" })) {
    const id = runIdOf(execution);
    const { workflowId, typedSearchAttributes: attributes } = execution;
    const pending = attributes.get(SEARCH_ATTRIBUTES.pendingApprovals) ?? 0;
    if (id) runs.set(id, { workflowId, state: attributes.get(SEARCH_ATTRIBUTES.state), pending });
  }
  return runs;
}
