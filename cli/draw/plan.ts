import { PHASE_TITLES, type Plan, type Step } from '../../model/plan.ts';
import { describe } from '../../model/resource.ts';
import { clusterLabel } from '../../model/spec.ts';
import { count, listOf } from '../../model/text.ts';
import { clean, paint } from '../output.ts';
import {
  bullets,
  byKind,
  cutShort,
  indent,
  prose,
  refusalSection,
  section,
  withReasons,
} from './parts.ts';
import { drawReleases } from './releases.ts';

export interface Stage {
  number: number;
  title: string;
  steps: Step[];
}

export function stagesOf({ steps }: Pick<Plan, 'steps'>): Stage[] {
  return [...Map.groupBy(steps, ({ stage }) => stage)]
    .sort(([a], [b]) => a - b)
    .map(([number, members]) => {
      const titles = new Set(members.map(titleOf));
      return { number, title: [...titles].join('; '), steps: members };
    });
}

function titleOf({ phase, target, action, when }: Step): string {
  // A hook that waits for a step of a later phase takes that phase.
  if (action === 'run') return PHASE_TITLES[when === 'drained' ? when : phase];
  const inControllersPlace =
    target.system !== 'kubernetes' && ['finalize', 'release'].includes(phase);
  return inControllersPlace
    ? 'Clean up in the cloud, where no controller does'
    : PHASE_TITLES[phase];
}

/** `all` leaves nothing out, however long the plan is. */
export function drawPlan(plan: Plan, all = false): string[] {
  const { spec, steps, kept, refusals, notChecked } = plan;
  const most = all ? Infinity : undefined;
  const stages = stagesOf(plan);
  const names = new Map(steps.map(({ id, target }) => [id, describe(target)]));
  const size =
    steps.length > 0
      ? `${count(steps.length, 'step')} in ${count(stages.length, 'stage')}`
      : 'nothing to delete';
  const title = `Plan for ${spec.name} on ${clusterLabel(spec.cluster)}`;
  return [
    `${paint('bold', title)}: ${refusals.length > 0 ? 'refused' : size}`,
    ...stages.flatMap(({ number, title, steps }) => {
      // Like with like, so that a thousand of one kind cannot hide the one of another.
      const alike = Map.groupBy(
        steps,
        (step) => `${step.action} ${step.target.kind} ${step.approval}`,
      );
      const drawn = [...alike.values()].flatMap((group) => drawSteps(group, names, most));
      return section(`${number}. ${title}`, indent(drawn, 1));
    }),
    ...drawReleases(plan, most),
    ...section(
      'Tagged for the environment, and must be gone at the end',
      withReasons(plan.tagged ?? [], most),
      ['bold', 'yellow'],
    ),
    ...section('Kept', withReasons(kept, most)),
    ...section('Not checked', bullets(notChecked), ['bold', 'yellow']),
    ...refusalSection(refusals),
  ];
}

function drawSteps(steps: Step[], names: Map<string, string>, most?: number): string[] {
  const { shown, rest } = cutShort(steps, ({ target }) => target, most);
  const sharingNotes = Map.groupBy(shown, (step) => notesOf(step, names, most).join('\n'));
  const lines = [...sharingNotes].flatMap(([notes, group]) => {
    const shared = group.length > 1 ? `Each: ${notes}` : notes;
    const wrapped = shared.split('\n').flatMap((text) => prose(text, 'dim', 11));
    return [...group.map(drawStep), ...indent(wrapped, 7)];
  });
  return [...lines, ...rest];
}

function drawStep({ action, target, approval }: Step): string {
  const verb = paint(action === 'delete' ? 'red' : 'yellow', action.padEnd(6));
  const flag = approval ? paint('yellow', `  [needs approval: ${approval}]`) : '';
  return `${verb} ${clean(describe(target))}${flag}`;
}

function notesOf(step: Step, names: Map<string, string>, most = 10): string[] {
  const { reason, approvalReason, after, contents = {}, alsoDeletes = [] } = step;
  const waits = [...Map.groupBy(after, (edge) => edge.reason)].map(([why, edges]) => {
    return `After ${listOf(edges.map(({ step }) => names.get(step) ?? step))}: ${why}`;
  });
  const more = waits.length > 3 ? [`… and ${waits.length - 3} more reasons to wait`] : [];
  const along = Object.keys(contents).length > 0 ? [`With it go ${byKind(contents)}.`] : [];
  const elsewhere = listOf(alsoDeletes.map(describe), most);
  const beyond = elsewhere
    ? [`Outside the environment's namespaces, it also deletes ${elsewhere}.`]
    : [];
  const why = approvalReason ? [`It needs approval: ${approvalReason}`] : [];
  return [reason, ...why, ...waits.slice(0, 3), ...more, ...along, ...beyond].map(clean);
}
