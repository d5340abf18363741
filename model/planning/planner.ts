import type { CloudFinding } from '../cloud/findings.ts';
import type { NearMatch } from '../cloud/near-matches.ts';
import { planChartHooks } from '../helm/hooks.ts';
import { gateSharedNamespaces } from '../helm/neighbours.ts';
import { finishReleases, planUninstalls } from '../helm/uninstall.ts';
import type { ConfiguredHook } from '../hooks/configured.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Refusal } from '../plan.ts';
import { explained, type Explained } from '../resource.ts';
import { outlastGovernedObjects } from './admission-policies.ts';
import { planBrokenApis, planDeadWebhooks, planStuckPods } from './blockers.ts';
import { planCloud } from './cloud.ts';
import { planConfiguredHooks } from './configured-hooks.ts';
import { planDependents } from './dependents.ts';
import { Draft } from './draft.ts';
import type { Environment } from './environment.ts';
import { planArrivals } from './evidence/arrivals.ts';
import { planShared } from './evidence/shared.ts';
import { planFinalizers } from './finalizer-order.ts';
import type { AwaitedGenerator } from './generators.ts';
import { outlastManagers, planGitOps } from './gitops.ts';
import type { Kept } from './keeping.ts';
import { planNodes } from './nodes.ts';
import { Deletions, giveUpOnFights, stopRecreators } from './recreation.ts';
import { findRefusals } from './refusals.ts';
import { isFixture, planRemoval, planVolumes } from './removal.ts';
import { noteUnseenApplications, noteWhatStays } from './staying.ts';
import type { Task } from './task.ts';

/** What is still to do. A teardown is over when a fresh listing gives a plan with nothing to delete. */
export interface TaskPlan {
  /** In an order that works. */
  tasks: Task[];
  /** Every object that must go, by a step of its own or along with another. */
  toDelete: KubeObject[];
  kept: Explained[];
  refusals: Refusal[];
  /** While there is one, nothing may be deleted. */
  generators: AwaitedGenerator[];
  notChecked: string[];
  caveats: string[];
  /** Evidence that the cloud was listed under the wrong cluster name, owner id or region. */
  nearMatches?: NearMatch[];
}

/** The whole of planning: a pure function from what was seen to the graph. */
export function buildPlan(
  env: Environment,
  kept: Kept,
  findings: CloudFinding[] = [],
  deletions = new Deletions(),
  hooks: ConfiguredHook[] = [],
): TaskPlan {
  const draft = new Draft(env, kept);
  planGitOps(draft);
  stopRecreators(draft, deletions);
  planNodes(draft);
  planFinalizers(draft);
  outlastManagers(draft);
  planVolumes(draft);
  planCloud(draft, findings);
  planUninstalls(draft);
  planRemoval(draft);
  outlastGovernedObjects(draft);
  planBrokenApis(draft);
  const direct = objectsToDelete(draft);
  const toDelete = [...new Set([...direct, ...planDependents(draft, direct)])];
  planDeadWebhooks(draft, toDelete);
  planStuckPods(draft);
  giveUpOnFights(draft, deletions);
  planShared(draft, direct);
  planChartHooks(draft);
  planArrivals(draft);
  gateSharedNamespaces(draft);
  finishReleases(draft);
  planConfiguredHooks(draft, hooks);
  noteWhatStays(draft, toDelete);
  // Later, an Application may be missing because it was removed.
  if (deletions.isEmpty) noteUnseenApplications(draft);
  return {
    tasks: draft.graph.sorted(),
    toDelete,
    kept: [
      ...[...kept].map(([object, reason]) => explained(object, reason)),
      ...draft.others.values(),
    ],
    refusals: [...findRefusals(env, kept, direct), ...draft.refusals],
    generators: draft.generators,
    notChecked: [...new Set(draft.notChecked)],
    caveats: draft.caveats,
  };
}

function objectsToDelete(draft: Draft): KubeObject[] {
  const { env } = draft;
  const stepped = draft.graph.tasks.flatMap(({ work }) =>
    work.type === 'delete' ? [work.object] : [],
  );
  const namespacesThatGo = new Set(
    stepped.filter(({ type }) => type === 'Namespace').map(({ name }) => name),
  );
  const others = draft.candidates.filter((object) => {
    // A drain or a cluster's deletion waits only for what its own steps have set going.
    if (!env.removesEverything)
      return env.spec.mode === 'drain' && object.type === 'Pod' && !!object.deletedAt;
    return namespacesThatGo.has(object.namespace ?? '') || !isFixture(object, draft);
  });
  const cascading = draft.graph.tasks.flatMap(({ work }) =>
    work.type === 'delete' && !work.orphan && !env.removesEverything
      ? env.inventory.descendantsOf(work.object)
      : [],
  );
  return [...new Set([...stepped, ...cascading, ...others])];
}
