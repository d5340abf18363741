// The offer to start a controller, which is made beside the offer to force its finalizer.
import { isStartedByUnwind } from '../controllers/stopped.ts';
import { describe } from '../resource.ts';
import { listOf } from '../text.ts';
import type { Ask } from './approvals.ts';
import { startTarget, type ControllerStart } from './controller-start.ts';
import { causeOf, type PendingFinalizer } from './pending-finalizers.ts';

export function startCause({ workload: { kind, namespace, name } }: ControllerStart): string {
  return `start:${kind}/${namespace}/${name}`;
}

/** One for each workload. It outlasts a denial of forcing, and ends with an approval of that. */
export function startQuestions(pendingFinalizers: PendingFinalizer[], asks: Ask[]): Ask[] {
  const forcing = new Set(asks.map(({ cause }) => cause));
  const offered = pendingFinalizers.filter((pending) => {
    const { start, overdue, awaitsStart, asked } = pending;
    if (start?.stage !== 'undecided' || !(overdue || awaitsStart)) return false;
    if (asked?.status.state === 'approved') return false;
    return !!start.asked || asked?.status.state === 'denied' || forcing.has(causeOf(pending));
  });
  return [...Map.groupBy(offered, ({ start }) => start?.workload).values()].flatMap(questionAbout);
}

function questionAbout(held: PendingFinalizer[]): Ask[] {
  const [first] = held;
  if (!first?.start) return [];
  const { workload } = first.start;
  const finalizers = listOf([...new Set(held.map(({ finalizer }) => finalizer))]);
  const objects = listOf([...new Set(held.map(({ object }) => describe(object)))]);
  const opening = isStartedByUnwind(workload)
    ? `${describe(workload)} runs only because another teardown has started it, and has yet to remove ${finalizers} from ${objects}. Approving keeps it running`
    : `${describe(workload)} is scaled to zero, so nothing removes ${finalizers} from ${objects}. Approving runs one replica`;
  return [
    {
      kind: 'start-controller',
      cause: startCause(first.start),
      reason: `${opening} until it has cleaned up, and then scales it back to zero. Nothing is forced, so try this before force-finalizer. While it runs, it also acts on every other object that it serves.`,
      diagnosis: first.diagnosis,
      targets: [startTarget(workload)],
      leaks: [],
    },
  ];
}
