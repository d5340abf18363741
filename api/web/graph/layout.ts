// Stages run down the page, so the graph fits any width and only ever scrolls one way.
import type { StepProgress, StepState } from '../../../model/plan.ts';

/** `not-done` is the page's own state, for a step that its run ended without. */
export type Step = Omit<StepProgress[number], 'state'> & { state: StepState | 'not-done' };

/** One step, or several of a crowded stage. */
export interface Node {
  id: string;
  steps: [Step, ...Step[]];
  x: number;
  y: number;
}

export interface Layout {
  stages: { stage: number; steps: Step[]; y: number; height: number }[];
  nodes: Node[];
  /** `to` waits for `from`. */
  edges: { from: Node; to: Node }[];
  nodeWidth: number;
  height: number;
}

export const NODE_HEIGHT = 54;
export const MOST_NODES_IN_STAGE = 12;
const LEAST_WIDTH = 130;
const MOST_WIDTH = 220;
const GAP = 14;
const HEADING = 36;

export function layOut(steps: readonly Step[], width: number): Layout {
  const byStage = [...Map.groupBy(steps, ({ stage }) => stage)].sort(([a], [b]) => a - b);
  const bundled = byStage.map(([stage, ofStage]) => ({ stage, ofStage, bundles: bundle(ofStage) }));
  const widest = Math.max(1, ...bundled.map(({ bundles }) => bundles.length));
  const columns = Math.max(1, Math.min(widest, Math.floor((width - GAP) / (LEAST_WIDTH + GAP))));
  const nodeWidth = Math.min(MOST_WIDTH, (width - GAP) / columns - GAP);

  const layout: Layout = { stages: [], nodes: [], edges: [], nodeWidth, height: 0 };
  const nodeOf = new Map<string, Node>();
  const before = (some: Step[]) =>
    new Set(some.flatMap(({ after }) => after.flatMap(({ step }) => nodeOf.get(step) ?? [])));
  for (const { stage, ofStage, bundles } of bundled) {
    // A node goes under those that it waits for, which keeps edges from crossing.
    const pull = (some: Step[]) => {
      const xs = [...before(some)].map(({ x }) => x);
      return xs.length > 0 ? xs.reduce((a, b) => a + b) / xs.length : width;
    };
    const ordered = bundles
      .map((one) => ({ ...one, pull: pull(one.steps) }))
      .sort((a, b) => a.pull - b.pull);
    for (const [index, { id, steps: members }] of ordered.entries()) {
      const row = Math.floor(index / columns);
      const inRow = Math.min(columns, ordered.length - row * columns);
      const left = (width - inRow * (nodeWidth + GAP) + GAP) / 2;
      const x = left + (index % columns) * (nodeWidth + GAP);
      const node = {
        id,
        steps: members,
        x,
        y: layout.height + HEADING + row * (NODE_HEIGHT + GAP),
      };
      layout.nodes.push(node);
      for (const step of members) nodeOf.set(step.id, node);
    }
    const height = HEADING + Math.ceil(ordered.length / columns) * (NODE_HEIGHT + GAP);
    layout.stages.push({ stage, steps: ofStage, y: layout.height, height });
    layout.height += height;
  }
  layout.edges = layout.nodes.flatMap((to) =>
    [...before(to.steps)].filter((from) => from !== to).map((from) => ({ from, to })),
  );
  return layout;
}

const GROUPINGS: ((step: Step) => string)[] = [
  ({ id }) => id,
  ({ stage, action, target }) => `${stage} ${action} ${target.kind}`,
  ({ stage, action }) => `${stage} ${action}`,
];

/** The finest grouping that leaves the stage readable. */
function bundle(steps: Step[]): Pick<Node, 'id' | 'steps'>[] {
  const groups = GROUPINGS.values()
    .map((keyOf) => Map.groupBy(steps, keyOf))
    .find(({ size }) => size <= MOST_NODES_IN_STAGE);
  return [...(groups ?? [])].map(([id, members]) => ({ id, steps: members as Node['steps'] }));
}

const URGENCY = ['blocked', 'awaiting-approval', 'running', 'pending', 'not-done', 'done'] as const;

/** In a run that has ended, nothing is pending, running or waiting any more. */
export function afterEnd(steps: Step[]): Step[] {
  return steps.map((step) =>
    step.state === 'done' || step.state === 'blocked'
      ? step
      : { ...step, state: 'not-done', approval: undefined },
  );
}

/** The steps that most need attention come first. */
export function byUrgency(steps: Step[]): Step[] {
  return steps.toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
}

export function stateOf(steps: Step[]): Step['state'] {
  return URGENCY.find((state) => steps.some((step) => step.state === state)) ?? 'done';
}
