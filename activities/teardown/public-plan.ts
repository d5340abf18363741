import { plannedReleases } from '../../model/helm/summary.ts';
import type { TaggedSummary } from '../../model/cloud/tagged/resources.ts';
import type { NotFound, Plan, Refusal } from '../../model/plan.ts';
import { toSteps } from '../../model/planning/graph.ts';
import { missingNamespaces } from '../../model/planning/not-found.ts';
import type { Spec } from '../../model/spec.ts';
import type { ObservedState } from './observe.ts';

/** The plan as the archive stores it and the API shows it. */
export function toPlan(
  id: string,
  spec: Spec,
  seen: ObservedState | undefined,
  refusals: Refusal[],
  tagged?: TaggedSummary,
  notFound?: NotFound,
): Plan {
  const listed = seen?.api && !notFound && !spec.terminating && spec.namespaces;
  const missing = listed ? missingNamespaces(seen.env) : [];
  return {
    id,
    createdAt: new Date().toISOString(),
    spec,
    notFound,
    missingNamespaces: missing.length > 0 ? missing : undefined,
    steps: toSteps(seen?.plan.tasks ?? []),
    releases: seen ? plannedReleases(seen.env, seen.plan) : [],
    kept: [...(seen?.summary.kept ?? []), ...(tagged?.kept ?? [])],
    tagged: tagged?.left,
    refusals,
    notChecked: [...(seen?.summary.notChecked ?? []), ...(tagged?.notChecked ?? [])],
  };
}
