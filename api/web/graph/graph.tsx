import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { describe } from '../../../model/describe.ts';
import { PHASE_TITLES } from '../../../model/phases.ts';
import { number } from '../parts.tsx';
import { stateLabel } from '../state-label.ts';
import { Details } from './details.tsx';
import {
  afterEnd,
  byUrgency,
  layOut,
  NODE_HEIGHT,
  stateOf,
  type Layout,
  type Node,
  type Step,
} from './layout.ts';

const STAGES_AT_ONCE = 40;
const MOST_EDGES = 400;
const SYMBOLS = {
  done: '✓',
  running: '●',
  'awaiting-approval': '!',
  blocked: '✕',
  pending: '○',
  'not-done': '–',
};

export function Graph({ steps: given, ended }: { steps: Step[]; ended: boolean }) {
  const steps = useMemo(() => (ended ? afterEnd(given) : given), [given, ended]);
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const measure = () => setWidth(frame.current?.clientWidth ?? 600);
    const observer = new ResizeObserver(measure);
    if (frame.current) observer.observe(frame.current);
    measure();
    return () => observer.disconnect();
  }, []);

  const [stages, setStages] = useState(STAGES_AT_ONCE);
  const [chosen, choose] = useState<string>();
  const urgent = useMemo(() => byUrgency(steps)[0], [steps]);
  const step = steps.find(({ id }) => id === chosen) ?? urgent;
  const layout = useMemo(
    () =>
      layOut(
        steps.filter(({ stage }) => stage <= stages),
        width,
      ),
    [steps, width, stages],
  );
  const selected = layout.nodes.find((node) => step && node.steps.includes(step));
  const titleOf = ({ phase }: Step) => PHASE_TITLES[phase];
  const hidden = steps.filter(({ stage }) => stage > stages).length;

  return (
    <div class="plan">
      <div>
        <div
          class="graph"
          ref={frame}
          style={{ height: `${layout.height}px` }}
          role="group"
          aria-label="Steps, by stage"
        >
          {layout.stages.map(({ stage, steps: ofStage, y, height }) => (
            <div key={stage} class="stage" style={{ top: `${y}px`, height: `${height}px` }}>
              <span>
                <b>{stage}</b> {[...new Set(ofStage.map(titleOf))].join(' · ')}
              </span>
            </div>
          ))}
          <Edges layout={layout} selected={selected} />
          {layout.nodes.map((node) => (
            <Box
              key={node.id}
              node={node}
              width={layout.nodeWidth}
              selected={node === selected}
              choose={choose}
            />
          ))}
        </div>
        {hidden > 0 && (
          <button class="quiet" onClick={() => setStages(stages * 2)}>
            Show later stages ({number(hidden)} steps)
          </button>
        )}
      </div>
      {step && (
        <Details
          step={step}
          bundle={selected?.steps ?? []}
          all={steps}
          chosen={chosen !== undefined}
          choose={choose}
        />
      )}
    </div>
  );
}

function Box({
  node,
  width,
  selected,
  choose,
}: {
  node: Node;
  width: number;
  selected: boolean;
  choose: (id: string) => void;
}) {
  const { steps, x, y } = node;
  const [{ target, action }] = steps;
  const state = stateOf(steps);
  const alone = steps.length === 1;
  const kind = steps.every((step) => step.target.kind === target.kind)
    ? target.kind
    : 'Several kinds';
  const done = steps.filter((step) => step.state === 'done').length;
  const name = alone ? target.name : `${number(done)} of ${number(steps.length)} done`;
  const label = `${action} ${alone ? describe(target) : `${kind}, ${name}`}: ${stateLabel(state)}`;
  return (
    <button
      class={alone ? 'node' : 'node bundle'}
      data-state={state}
      aria-pressed={selected}
      aria-label={label}
      title={label}
      style={{ left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${NODE_HEIGHT}px` }}
      onClick={() => choose((byUrgency(steps)[0] ?? steps[0]).id)}
    >
      <i>{SYMBOLS[state]}</i>
      <small>{action === 'delete' ? kind : `${action} ${kind}`}</small>
      <span>{name}</span>
    </button>
  );
}

function Edges({ layout: { edges, nodeWidth }, selected }: { layout: Layout; selected?: Node }) {
  const isNear = ({ from, to }: Layout['edges'][number]) => from === selected || to === selected;
  const drawn = edges.length > MOST_EDGES ? edges.filter(isNear) : edges;
  return (
    <svg aria-hidden="true">
      {drawn.map((edge) => {
        const { from, to } = edge;
        const [x1, y1, x2, y2] = [
          from.x + nodeWidth / 2,
          from.y + NODE_HEIGHT,
          to.x + nodeWidth / 2,
          to.y - 2,
        ];
        const curve = `M${x1} ${y1}C${x1} ${y1 + 30} ${x2} ${y2 - 34} ${x2} ${y2 - 6}V${y2}`;
        return (
          <path
            key={`${from.id} ${to.id}`}
            class={isNear(edge) ? 'edge near' : 'edge'}
            d={`${curve}m-4 -5l4 5l4 -5`}
          />
        );
      })}
    </svg>
  );
}
