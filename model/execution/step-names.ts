// The named steps of a teardown, and which of them makes each write.
import type { Phase } from '../plan.ts';
import type { Action } from './next-actions.ts';

/** Each is an activity, so Temporal's UI shows it. Running workflows rely on these names. */
export const STEP_NAMES = [
  'removeBlockers',
  'stopGitOps',
  'deleteFinalizedObjects',
  'deleteCloudResources',
  'startControllers',
  'forceFinalizers',
  'deleteNamespaces',
  'deleteObjects',
  'deleteCluster',
  'runHook',
  'verifyGone',
] as const;
export type StepName = (typeof STEP_NAMES)[number];

export interface NextStep {
  name: StepName;
  /** What it is expected to do, such as "Delete Namespace pr-1". */
  summary: string;
  /** Said before a step that can take long, since its own notes come only once it has returned. */
  announcement?: string;
}

/** Which step comes next, for each way in which the wait before it can end. */
export interface NextSteps {
  next: NextStep;
  /** Instead of `next`, if the wait has a watch and the watched objects are still there. */
  ifStillThere?: NextStep;
  /** Instead of either, by the id of a pending approval, once that is approved. */
  ifApproved?: Record<string, NextStep>;
}

const STEP_OF_PHASE: Record<Phase, StepName> = {
  // Only planning sends these. Any later step refuses a plan that has them.
  generator: 'stopGitOps',
  before: 'runHook',
  unblock: 'removeBlockers',
  stop: 'stopGitOps',
  'pre-delete': 'runHook',
  finalize: 'deleteFinalizedObjects',
  drained: 'runHook',
  release: 'deleteFinalizedObjects',
  unhook: 'deleteObjects',
  uninstall: 'deleteObjects',
  'post-delete': 'runHook',
  namespaces: 'deleteObjects',
  shared: 'deleteObjects',
  definitions: 'deleteObjects',
  nodes: 'deleteFinalizedObjects',
  cluster: 'deleteCluster',
  leftovers: 'deleteCloudResources',
  after: 'runHook',
};

/** The only step that may make this write. `verifyGone` makes none. */
export function stepOf({ task, finalizer }: Pick<Action, 'task' | 'finalizer'>): StepName {
  const { work, phase } = task;
  if (work.type === 'hook') return 'runHook';
  if (work.type === 'start') return 'startControllers';
  if (work.type === 'cloud') return phase === 'cluster' ? 'deleteCluster' : 'deleteCloudResources';
  if (finalizer || (work.type === 'edit' && work.edit.finalizer)) return 'forceFinalizers';
  if (work.type === 'delete' && work.object.type === 'Namespace') return 'deleteNamespaces';
  // Webhook configurations and API services have no namespace. GitOps objects have one.
  if (phase === 'unhook' && work.object.namespace) return 'stopGitOps';
  return STEP_OF_PHASE[phase];
}
