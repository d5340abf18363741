import type { RunRequest } from '../model/run.ts';
import { subjectOf } from '../model/run-subject.ts';
import { REQUEST_MEMO, SEARCH_ATTRIBUTES } from './contract.ts';
import { workflowIdOf } from './ids.ts';

/** How every run is started, whether by the API or by a sweep. */
export function startOptions(request: RunRequest, taskQueue: string) {
  const { name, cluster } = subjectOf(request);
  return {
    workflowId: workflowIdOf(request),
    taskQueue,
    args: [request],
    memo: { [REQUEST_MEMO]: request },
    // Temporal's UI reads this as Markdown.
    staticSummary: `${request.kind} of \`${name.replace(/[^\w.-]/g, ' ')}\` (${request.id})`,
    typedSearchAttributes: [
      { key: SEARCH_ATTRIBUTES.id, value: request.id },
      { key: SEARCH_ATTRIBUTES.environment, value: name },
      { key: SEARCH_ATTRIBUTES.cluster, value: cluster },
      { key: SEARCH_ATTRIBUTES.state, value: 'running' },
      { key: SEARCH_ATTRIBUTES.pendingApprovals, value: 0 },
    ],
  };
}
