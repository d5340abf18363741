import type { Plan, Step } from '../../model/plan.ts';
import { describe } from '../../model/resource.ts';
import { count, shorten } from '../../model/text.ts';
import { clean } from '../output.ts';
import { stagesOf } from './plan.ts';

/** Mermaid refuses more than 500 edges or 50,000 characters, so like steps share a node. */
const MOST_ALIKE = 8;
const MOST_EDGES = 200;
const MOST_NOTES = 15;

/** Only plain characters stay as they are, so that no name can end its label or add markup. */
function label(text: string): string {
  const escape = (char: string) => `#${char.codePointAt(0)};`;
  return `"${shorten(clean(text), 120).replace(/[^\p{L}\p{N} .,/_-]/gu, escape)}"`;
}

export function drawMermaid(plan: Plan): string[] {
  const lines = ['flowchart TD'];
  const nodeOf = new Map<string, string>();
  const stages = stagesOf(plan);
  for (const { number, title, steps } of stages) {
    lines.push(`  subgraph stage${number}[${label(`Stage ${number} - ${title}`)}]`);
    for (const [text, members] of nodesOf(steps)) {
      const node = `n${nodeOf.size}`;
      for (const { id } of members) nodeOf.set(id, node);
      const style = members.some(({ approval }) => approval) ? ':::approval' : '';
      lines.push(`    ${node}[${label(text)}]${style}`);
    }
    lines.push('  end');
  }
  for (const [index, { number }] of stages.slice(1).entries()) {
    lines.push(`  stage${stages[index]?.number} ==> stage${number}`);
  }

  const edges = new Map<string, string>();
  for (const { id, after } of plan.steps) {
    for (const { step, reason } of after) {
      const [from, to] = [nodeOf.get(step), nodeOf.get(id)];
      if (from && from !== to) edges.set(`${from} ${to}`, `  ${from} -->|${label(reason)}| ${to}`);
    }
  }
  const leftOut = edges.size > MOST_EDGES ? [`${edges.size - MOST_EDGES} more edges`] : [];
  return [
    ...lines,
    ...[...edges.values()].slice(0, MOST_EDGES),
    ...notes('tagged', 'Tagged, and must be gone at the end', (plan.tagged ?? []).map(describe)),
    ...notes(
      'kept',
      'Kept',
      plan.kept.map((item) => `${describe(item)} - ${item.reason}`),
    ),
    ...notes(
      'refused',
      'Refused',
      plan.refusals.map(({ reason }) => reason),
    ),
    ...notes('unchecked', 'Not checked', plan.notChecked),
    ...notes('undrawn', 'Not drawn', leftOut),
    ...(stages.length === 0
      ? [`  nothing[${label(plan.notFound?.message ?? 'Nothing to delete')}]`]
      : []),
    '  classDef approval stroke:#d97706,stroke-width:3px',
  ];
}

function nodesOf(steps: Step[]): [text: string, members: Step[]][] {
  const alike = Map.groupBy(steps, ({ action, target }) => `${action} ${target.kind}`);
  return [...alike].flatMap(([what, group]): [string, Step[]][] =>
    group.length > MOST_ALIKE
      ? [[`${what}, ${count(group.length, 'object')}`, group]]
      : group.map((step) => [`${step.action} ${describe(step.target)}`, [step]]),
  );
}

function notes(id: string, title: string, texts: string[]): string[] {
  if (texts.length === 0) return [];
  const more = texts.length > MOST_NOTES ? [`and ${texts.length - MOST_NOTES} more`] : [];
  const shown = [...texts.slice(0, MOST_NOTES), ...more];
  const nodes = shown.map((text, index) => `    ${id}${index}[${label(text)}]`);
  return [`  subgraph ${id}["${title}"]`, ...nodes, '  end'];
}
