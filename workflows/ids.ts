import type { RunRequest } from '../model/run.ts';
import { clusterLabel } from '../model/cluster-label.ts';

/** One workflow id for each environment, so that Temporal allows one teardown of it at a time. */
export function workflowIdOf(request: RunRequest): string {
  const subject = request.kind === 'hold' ? request.spec.controller : request.spec.name;
  return `${request.kind}/${clusterLabel(request.spec.cluster)}/${subject}`;
}
