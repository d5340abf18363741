import type { RunState } from '../../../model/run-state.ts';
import type { Totals } from '../../../model/run.ts';
import { stateLabel } from '../state-label.ts';

export interface Judged {
  state: RunState;
  totals?: Totals;
  damaged?: string[];
  /** A restore's. */
  report?: { cannotRestore: unknown[]; warnings?: string[] };
}

export interface Verdict {
  /** The state whose colour it takes. */
  tone: RunState | 'pending' | 'warning';
  label: string;
  headline: string;
}

const HEADLINES: Record<RunState, string> = {
  running: 'Running',
  'awaiting-approval': 'Needs approval',
  held: 'Held',
  completed: 'Completed',
  incomplete: 'Incomplete',
  refused: 'Refused',
  cancelled: 'Cancelled',
  failed: 'Failed',
};

/** Green is only for a run that did its work and left nothing for anyone to check. */
export function verdictOf({ state, totals, damaged, report }: Judged): Verdict {
  const plain = { tone: state, label: stateLabel(state), headline: HEADLINES[state] };
  if (state !== 'completed') return plain;

  const caution = (label: string, headline: string): Verdict => ({
    tone: 'warning',
    label: `completed, ${label}`,
    headline,
  });
  if (totals?.notKept) return caution('lost some', 'Completed, but something to be kept has gone');
  if (totals?.mayHaveLeaked) {
    return totals.forced
      ? caution('forced', 'Completed by force, and may have leaked')
      : caution('may have leaked', 'Completed, but may have leaked');
  }
  if (totals?.forced) return caution('forced', 'Completed by force');
  if (damaged?.length) return caution('damaged', 'Completed, but its record is damaged');
  if (report?.cannotRestore.length) return caution('in part', 'Restored in part');
  if (report?.warnings?.length) return caution('with warnings', 'Restored, with warnings');
  if (totals?.removed === 0)
    return { tone: 'pending', label: 'nothing removed', headline: 'Nothing was removed' };
  return plain;
}
