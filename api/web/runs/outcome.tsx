import { sum } from '../../../model/report/figures.ts';
import { hasEnded } from '../../../model/run-state.ts';
import type { Teardown } from '../../../model/run.ts';
import { number } from '../parts.tsx';
import { verdictOf, type Judged } from './verdict.ts';

/** A run's state, which also tells a forced or empty teardown from a clean one. */
export function RunBadge({ run }: { run: Judged }) {
  const { tone, label, headline } = verdictOf(run);
  return (
    <span class="badge" data-state={tone} title={headline}>
      {label}
    </span>
  );
}

/** How far an open run has come. */
export function Progress({ run }: { run: Pick<Teardown, 'state' | 'progress'> }) {
  const done = sum(run.progress.map((phase) => phase.done));
  const total = sum(run.progress.map((phase) => phase.total));
  if (hasEnded(run.state) || total === 0) return null;
  return (
    <label class="progress">
      <progress value={done} max={total} />
      {number(done)} of {number(total)} steps done
    </label>
  );
}
