import { clusterLabel } from './cluster-label.ts';
import type { RunRequest } from './run.ts';

/** What a run is about: an environment, or for a hold a controller, and its cluster. */
export function subjectOf(request: RunRequest): { name: string; cluster: string } {
  const name = request.kind === 'hold' ? request.spec.controller : request.spec.name;
  return { name, cluster: clusterLabel(request.spec.cluster) };
}
