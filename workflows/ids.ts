import type { RunRequest } from '../model/run.ts';
import { subjectOf } from '../model/run-subject.ts';

/** One workflow id for each environment, so that Temporal allows one teardown of it at a time. */
export function workflowIdOf(request: RunRequest): string {
  const { name, cluster } = subjectOf(request);
  return `${request.kind}/${cluster}/${name}`;
}
