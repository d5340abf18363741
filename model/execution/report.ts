// Puts a step's work into words and figures, for the status, the events and the step list.
import { PHASE_TITLES, PHASES, type StepProgress } from '../plan.ts';
import { toSteps } from '../planning/graph.ts';
import type { Task } from '../planning/task.ts';
import { describe, type Resource } from '../resource.ts';
import type { PhaseProgress, RunEvent } from '../run.ts';
import { count, listOf, shorten } from '../text.ts';
import type { Act, ActResult } from './ledger.ts';
import type { NextActions } from './next-actions.ts';

export type Note = Pick<RunEvent, 'type' | 'message'>;

/** Every step so far. One that an earlier listing had and this one has not is done. */
export function stepProgress(
  earlier: StepProgress,
  tasks: Task[],
  { statuses }: NextActions,
): StepProgress {
  const steps = new Map(
    earlier.map((step) => [
      step.id,
      { ...step, state: 'done', note: undefined } as StepProgress[number],
    ]),
  );
  const byId = new Map(tasks.map((task) => [task.id, statuses.get(task)]));
  for (const step of toSteps(tasks)) {
    const { state = 'pending', note } = byId.get(step.id) ?? {};
    steps.set(step.id, { ...(steps.get(step.id) ?? step), state, note });
  }
  return [...steps.values()];
}

export function phaseProgress(steps: StepProgress): PhaseProgress[] {
  const byPhase = Map.groupBy(steps, ({ phase }) => phase);
  return PHASES.flatMap((phase) => {
    const all = byPhase.get(phase) ?? [];
    const done = all.filter(({ state }) => state === 'done').length;
    return all.length > 0 ? [{ phase, title: PHASE_TITLES[phase], total: all.length, done }] : [];
  });
}

export function waitingMessage({ statuses, pendingFinalizers }: NextActions): string | undefined {
  // A pause does not pass by itself, so it is the wait to show.
  const paused = pendingFinalizers.filter(({ diagnosis }) => diagnosis.paused);
  const [first, ...rest] = [...new Set([...paused.map(({ task }) => task), ...statuses.keys()])]
    .flatMap((task) => statuses.get(task) ?? [])
    .filter(({ state }) => state === 'running');
  if (!first) return undefined;
  const more = rest.length > 0 ? ` (and ${count(rest.length, 'other step')})` : '';
  return `Waiting for ${shorten(first.note ?? 'a step', 900)}${more}`;
}

function named(resources: Resource[]): string {
  return listOf(resources.map(describe), 4);
}

/** A few lines for any number of writes. */
export function actNotes(acts: Act[], results: ActResult[]): Note[] {
  const outcomes = new Map(results.map((result) => [result.id, result]));
  const done = acts.filter(({ id }) => outcomes.get(id)?.outcome === 'done');
  const verbOf = ({ type, target, finalizer, change }: Act) => {
    if (type === 'force')
      return finalizer ? `Removed the finalizer ${finalizer} from` : 'Force-deleted';
    if (type === 'edit') return `${change ?? 'Changed.'} Done on`;
    return target.system === 'kubernetes' ? 'Deleting' : 'Removed';
  };
  const notes = [...Map.groupBy(done, verbOf)].map(([verb, all]): Note => ({
    type: 'step',
    message: `${verb} ${named(all.map(({ target }) => target))}`,
  }));
  const refused = acts.find(({ id }) =>
    ['rejected', 'final'].includes(outcomes.get(id)?.outcome ?? ''),
  );
  if (refused) {
    notes.push({
      type: 'problem',
      message: shorten(`${describe(refused.target)}: ${outcomes.get(refused.id)?.message}`, 900),
    });
  }
  return notes.slice(0, 10);
}
