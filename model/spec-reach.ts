// What a spec reaches. The page loads this file, so it imports no schema.
import type { Spec } from './spec.ts';

/** Whether its scope is set by more than namespaces' names. */
export function reachesBeyondNames(spec: {
  selector?: string;
  deleteCluster: boolean;
  orphans: boolean;
}): boolean {
  return spec.selector !== undefined || spec.deleteCluster || spec.orphans;
}

/** The namespaces that the spec names, as opposed to those that its selector finds. */
export function namedNamespaces(spec: Spec): string[] {
  return [...new Set(spec.namespaces ?? (reachesBeyondNames(spec) ? [] : [spec.name]))].sort();
}
