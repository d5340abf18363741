// When to try a write again.
import { mayYetPassGuard } from '../guard/teardowns.ts';
import type { Task } from '../planning/task.ts';
import type { ActHistory } from './ledger.ts';
import type { Situation } from './situation.ts';

/** A refusal is often about order, and passes once other things have gone. */
export const REJECTION_MS = 15_000;
const LEAST_RELEASE_MS = 20_000;

export interface Retry {
  /** Zero when it is due. */
  inMs: number;
  /** Why the last attempt did not settle it. */
  note?: string;
  /** It is still tried at each reconcile, but the teardown no longer waits for it. */
  hopeless: boolean;
}

export function retryOf(history: ActHistory | undefined, task: Task, situation: Situation): Retry {
  if (!history?.last) return { inMs: 0, hopeless: false };
  const { env, clock, giveUpMs } = situation;
  const { last, firstAt, lastAt, attempts } = history;
  const note = last.outcome === 'done' ? 'It was removed, and is listed again.' : last.message;
  if (last.outcome === 'final') return { inMs: Infinity, note, hopeless: true };

  const { work, phase } = task;
  const guarded = work.type === 'delete' && mayYetPassGuard(work.object, history, situation);
  const slow =
    guarded || phase === 'cluster' || phase === 'leftovers' || last.outcome === 'unknown';
  const timeoutMs =
    last.outcome === 'rejected' && !guarded
      ? Math.min(REJECTION_MS, env.finalizerTimeoutMs)
      : slow
        ? giveUpMs
        : Math.min(giveUpMs, Math.max(LEAST_RELEASE_MS, 2 * env.finalizerTimeoutMs));
  const pauseMs = Math.min(15_000, 250 * 2 ** attempts);
  return {
    inMs: last.outcome === 'stale' && attempts < 3 ? 0 : Math.max(0, lastAt + pauseMs - clock),
    note,
    hopeless: attempts >= 3 && lastAt - firstAt > timeoutMs,
  };
}
