import type { PlannedRelease } from '../plan.ts';
import type { Environment } from '../planning/environment.ts';
import type { TaskPlan } from '../planning/planner.ts';
import { describe, identify } from '../resource.ts';
import { isBeyondNamespaces } from './ownership.ts';
import { revisionOf } from './record.ts';
import { releasesOf } from './releases.ts';

/** The plan's objects, grouped under their releases. What lies outside the namespaces comes first. */
export function plannedReleases(env: Environment, plan: TaskPlan): PlannedRelease[] {
  const going = new Set(plan.toDelete);
  const kept = new Set(plan.kept.map(({ uid }) => uid));
  return releasesOf(env).map(({ name, namespace, record, reading, objects }) => {
    const contents = reading && 'hooks' in reading ? reading : undefined;
    const sorted = objects.toSorted(
      (a, b) =>
        Number(isBeyondNamespaces(b, env)) - Number(isBeyondNamespaces(a, env)) ||
        describe(a).localeCompare(describe(b)),
    );
    return {
      name,
      namespace,
      revision: record && revisionOf(record),
      chart: contents?.chart,
      status: contents?.status,
      objects: sorted.filter((object) => going.has(object)).map(identify),
      kept: sorted.filter(({ uid }) => kept.has(uid)).map(identify),
    };
  });
}
