import { useMemo } from 'preact/hooks';
import type { Plan, StepProgress } from '../../../model/plan.ts';
import { Graph } from '../graph/graph.tsx';
import { planRows } from '../objects/rows.ts';
import { ObjectTable } from '../objects/table.tsx';
import { Listing, number } from '../parts.tsx';

/** A plan, for reading before a teardown starts or while it runs. `progress` is a running one's. */
export function PlanView({ plan, progress }: { plan: Plan; progress?: StepProgress }) {
  const rows = useMemo(() => planRows(plan), [plan]);
  const refused = plan.refusals.length > 0;
  return (
    <>
      <Listing title="Why it is refused" tone="failed" items={plan.refusals}>
        {({ reason }) => reason}
      </Listing>
      <Order plan={plan} progress={progress} ended={refused} />
      <ObjectTable label="Plan" rows={rows} always={['remove', 'keep']} />
      <Listing title="Also removed, with no step of their own" items={contentsOf(plan)}>
        {(text) => text}
      </Listing>
      <Listing title="Not checked" items={plan.notChecked}>
        {(text) => text}
      </Listing>
    </>
  );
}

/** The steps as a graph. Once the run has `ended`, no step is shown as still to come. */
export function Order({
  plan,
  progress,
  ended,
}: {
  plan?: Plan;
  progress?: StepProgress;
  ended: boolean;
}) {
  const steps = useMemo(
    () => progress ?? plan?.steps.map((step) => ({ ...step, state: 'pending' as const })),
    [plan, progress],
  );
  if (!steps) return null;
  if (steps.length === 0) return <p class="muted">It has no steps.</p>;
  return <Graph steps={steps} ended={ended} />;
}

/** `Namespace pr-1: 12 × ConfigMap, 3 × Pod`, for each step that takes more with it. */
function contentsOf({ steps }: Plan): string[] {
  return steps.flatMap(({ target: { kind, name }, contents = {} }) => {
    const kinds = Object.entries(contents).sort(([, a], [, b]) => b - a);
    const counted = kinds.map(([of, n]) => `${number(n)} × ${of}`).join(', ');
    return counted ? [`With ${kind} ${name}: ${counted}`] : [];
  });
}
