import { PHASE_TITLES, type Plan, type Step } from '../../model/plan.ts';
import { clusterLabel } from '../../model/spec.ts';
import { count, listOf } from '../../model/text.ts';
import { paint } from '../output.ts';
import {
  bullets,
  drawSuggestions,
  indent,
  prose,
  refusalSection,
  section,
  withReasons,
} from './parts.ts';
import { drawReleases } from './releases.ts';
import { stepDrawer } from './steps.ts';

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
  const drawSteps = stepDrawer(steps, most);
  const size =
    steps.length > 0
      ? `${count(steps.length, 'step')} in ${count(stages.length, 'stage')}`
      : plan.notFound
        ? 'nothing found'
        : 'nothing to delete';
  const title = `Plan for ${spec.name} on ${clusterLabel(spec.cluster)}`;
  return [
    `${paint('bold', title)}: ${refusals.length > 0 ? 'refused' : size}`,
    ...drawAbsences(plan),
    ...stages.flatMap(({ number, title, steps }) =>
      section(`${number}. ${title}`, indent(drawSteps(steps), 1)),
    ),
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

function drawAbsences({ notFound, missingNamespaces = [], refusals, steps }: Plan): string[] {
  const warnings = [
    // A refusal says it already.
    refusals.length === 0 && notFound?.message,
    refusals.length === 0 && notFound && steps.length > 0 && 'Its hooks would run all the same.',
    missingNamespaces.length > 0 &&
      `${count(missingNamespaces.length, 'namespace that it names does', 'namespaces that it names do')} not exist: ${listOf(missingNamespaces, 10)}.`,
  ];
  return [
    ...warnings.flatMap((text) => (text ? prose(text, 'yellow') : [])),
    ...drawSuggestions(notFound),
  ];
}
