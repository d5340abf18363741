import { isDeleteHook } from '../helm/record.ts';
import { nameKey } from '../kubernetes/object.ts';
import type { Refusal } from '../plan.ts';
import type { TaskPlan } from '../planning/planner.ts';
import { refuse } from '../planning/refusals.ts';
import type { Task } from '../planning/task.ts';
import { describe, type Resource } from '../resource.ts';

/** Everything that a plan said would go or change. */
export function listedIn({ tasks, toDelete }: TaskPlan): Resource[] {
  return [
    ...toDelete,
    ...tasks.flatMap(({ target, contents = [], alsoDeletes = [] }) => [
      target,
      ...contents,
      ...alsoDeletes,
    ]),
  ];
}

const CHURN = new Set([
  'Pod',
  'ReplicaSet',
  'Job',
  'Endpoints',
  'EndpointSlice',
  'Lease',
  'ControllerRevision',
]);

/**
 * Returns the steps that a reviewed plan did not allow for. What only a cluster's deletion brings
 * to light could not have been in it, so needs an approval instead.
 */
export function holdToPlan(plan: TaskPlan, reviewed: Resource[], planId: string): Refusal[] {
  const uids = new Set(reviewed.map(({ uid }) => uid));
  const names = new Set(reviewed.map(nameKey));
  for (const task of plan.tasks.filter(
    ({ phase, target }) => phase === 'leftovers' && !uids.has(target.uid),
  )) {
    const reason = `The cluster left these behind. Their tags show that they were its own, but the plan ${planId} could not list them.`;
    task.needs ??= { kind: 'delete-unproven', cause: 'unplanned-leftovers', reason, leaks: [] };
  }
  // A step that needs an approval is reviewed by the person who gives it, and what is going
  // already is only waited for. What a reviewed hook creates could not be in the plan.
  const isExempt = ({ target, needs, phase, work }: Task) =>
    (work.type === 'delete' &&
      (!!work.object.deletedAt || isDeleteHook(work.object.annotations))) ||
    (needs !== undefined && phase !== 'cluster') ||
    (target.system === 'kubernetes' && CHURN.has(target.kind));
  return plan.tasks
    .filter((task) => !uids.has(task.target.uid) && !isExempt(task))
    .map(({ target }) =>
      refuse(
        target,
        names.has(nameKey(target))
          ? `${describe(target)} was replaced after the plan ${planId} was made.`
          : `${describe(target)} now needs a step, and is not in the plan ${planId}.`,
      ),
    );
}
