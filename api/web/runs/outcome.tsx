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
