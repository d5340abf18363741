// Questions that must be approved before any further step starts.
import { reasonsOf, type Task } from '../planning/task.ts';
import { decisionNote, type Ask } from './approvals.ts';
import type { Situation } from './situation.ts';

export interface ClosedGates {
  /** The steps that would do the harm. */
  steps: Map<Task, { state: 'awaiting-approval' | 'blocked'; note: string }>;
  asks: Ask[];
  denied: boolean;
}

const CONSEQUENCE = {
  'delete-shared': 'Approving deletes the targets despite that.',
  'delete-new': 'Approving deletes what is new too.',
};

/** One approval covers all the gates of a kind. After a denial, nothing more is asked. */
export function closedGates({ plan, approvals, env }: Situation): ClosedGates {
  const closed = plan.tasks
    .flatMap((step) => step.gates?.map((gate) => ({ ...gate, step })) ?? [])
    .map((gate) => ({ gate, asked: approvals.covering(gate.kind, gate.target) }))
    .filter(({ asked }) => asked?.status.state !== 'approved');
  const denials = closed.flatMap(({ gate: { step, reason }, asked }) =>
    asked?.status.state === 'denied'
      ? [[step, { state: 'blocked', note: `${reason} ${decisionNote(asked)}` }] as const]
      : [],
  );
  if (denials.length > 0) return { steps: new Map(denials), asks: [], denied: true };

  const gates = closed.map(({ gate }) => gate);
  return {
    steps: new Map(
      gates.map(({ step, reason }) => [step, { state: 'awaiting-approval', note: reason }]),
    ),
    asks: [...Map.groupBy(gates, ({ kind }) => kind)].map(([kind, together]) => ({
      kind,
      cause: `${kind}:${env.spec.name}`,
      reason: `${reasonsOf(together)} ${CONSEQUENCE[kind]} Denying ends the teardown, and nothing more is deleted.`,
      targets: together.map(({ target }) => target),
      leaks: [...new Set(together.flatMap(({ leaks = [] }) => leaks))],
    })),
    denied: false,
  };
}
