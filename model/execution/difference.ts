import { nameKey } from '../kubernetes/object.ts';
import type { Refusal } from '../plan.ts';
import type { Agenda } from '../planning/planner.ts';
import { refuse } from '../planning/refusals.ts';
import type { Task } from '../planning/task.ts';
import { describe, type Resource } from '../resource.ts';

/** Everything that a plan said would go or change. */
export function listedIn({ tasks, doomed }: Agenda): Resource[] {
  return [...doomed, ...tasks.flatMap(({ target, contents = [] }) => [target, ...contents])];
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

/** The steps that a reviewed plan did not allow for. */
export function differences(agenda: Agenda, reviewed: Resource[], planId: string): Refusal[] {
  const uids = new Set(reviewed.map(({ uid }) => uid));
  const names = new Set(reviewed.map(nameKey));
  // A step that needs an approval is reviewed by the person who gives it.
  const isExempt = ({ target, needs, phase }: Task) =>
    (needs !== undefined && phase !== 'cluster') ||
    (target.system === 'kubernetes' && CHURN.has(target.kind));
  return agenda.tasks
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
