import type { Approval } from '../approval.ts';
import type { RunEvent } from '../run.ts';

/** An approval, and from when to when it was pending. */
export interface Wait {
  approval: Approval;
  from: number;
  to: number;
}

/** Only the events say when an approval became void. `end` closes whatever is still pending. */
export function waitsOf(approvals: Approval[], events: RunEvent[], end: number): Wait[] {
  return approvals.map((approval) => {
    const voided = events.find(
      ({ type, message }) =>
        type === 'approval' && message.startsWith(`Approval ${approval.id} is void`),
    );
    const settledAt = approval.decidedAt ?? voided?.at;
    const to = settledAt === undefined ? end : Math.min(Date.parse(settledAt), end);
    return { approval, from: Date.parse(approval.askedAt), to };
  });
}

/** For how long at least one was pending, so that approvals which overlap count once. */
export function timeWaited(waits: Pick<Wait, 'from' | 'to'>[]): number {
  let [total, counted] = [0, -Infinity];
  // Two machines' clocks can put a decision before its question.
  const real = waits.filter(({ from, to }) => to > from);
  for (const { from, to } of real.sort((a, b) => a.from - b.from)) {
    total += Math.max(0, to - Math.max(from, counted));
    counted = Math.max(counted, to);
  }
  return total;
}
