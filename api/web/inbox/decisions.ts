// Sends decisions, and finds out what became of those whose reply was lost.
import type { Approval } from '../../../model/approval.ts';
import { messageOf } from '../../../model/errors.ts';
import { kindOfId } from '../../../model/ids.ts';
import type { DecisionBody, Decisions } from '../../schemas.ts';
import { get, mayHaveHappened, post } from '../http.ts';
import { idOf, type Pending } from './grouping.ts';

/** Few enough that a proxy's time-out does not cut a request short. */
const AT_ONCE = 50;
/** Giving up early costs nothing, since the run is then asked what became of the decision. */
const REPLY_MS = 30_000;

export type Decision = DecisionBody['decision'];

export interface Sent {
  approval: Pending;
  decision: Decision;
  /** `unconfirmed`: no reply says whether it took effect. */
  result: 'decided' | 'refused' | 'unconfirmed';
  detail?: string;
}

export async function sendDecisions(
  all: Pending[],
  answer: DecisionBody,
  onProgress: (done: number) => void,
): Promise<Sent[]> {
  const sent: Sent[] = [];
  for (let start = 0; start < all.length; start += AT_ONCE) {
    onProgress(start);
    const batch = all.slice(start, start + AT_ONCE);
    const approvals = batch.map(({ teardownId, id }) => ({ teardownId, id }));
    const replies = await post<Decisions>('v1/decisions', { ...answer, approvals }, REPLY_MS).then(
      ({ items }) => items.map(({ detail, outcome }) => ({ detail, unknown: !!outcome })),
      (error: unknown) =>
        batch.map(() => ({ detail: messageOf(error), unknown: mayHaveHappened(error) })),
    );
    for (const [index, approval] of batch.entries()) {
      const { detail, unknown } = replies[index] ?? { unknown: true };
      const known = detail === undefined ? 'decided' : 'refused';
      const result = unknown ? 'unconfirmed' : known;
      sent.push({ approval, decision: answer.decision, result, detail });
    }
  }
  return sent;
}

/** The latest answers, and the earlier ones that are still in doubt. A failed repeat settles none. */
export function withEarlier(latest: Sent[], earlier: Sent[]): Sent[] {
  const all = new Map(
    earlier
      .filter(({ result }) => result === 'unconfirmed')
      .map((one) => [idOf(one.approval), one]),
  );
  for (const one of latest) {
    const repeats = all.get(idOf(one.approval))?.decision === one.decision;
    if (!repeats || one.result !== 'refused') all.set(idOf(one.approval), one);
  }
  return [...all.values()];
}

/** An unconfirmed decision, in the light of what its run says of the approval. */
export function settle(sent: Sent, now: Approval | undefined): Sent {
  if (!now || now.state === 'pending') return sent;
  if (now.state === (sent.decision === 'approve' ? 'approved' : 'denied'))
    return { ...sent, result: 'decided', detail: undefined };
  const detail =
    now.state === 'void'
      ? `The approval is out of date. ${now.voidReason ?? ''}`
      : `${now.decidedBy ?? 'Someone'} has already ${now.state} this.`;
  return { ...sent, result: 'refused', detail };
}

export async function askRun(sent: Sent): Promise<Sent> {
  const { teardownId, id } = sent.approval;
  const path = `v1/${kindOfId(teardownId) ?? 'teardown'}s/${teardownId}`;
  const run = await get<{ approvals: Approval[] }>(path).catch(() => undefined);
  return settle(
    sent,
    run?.approvals.find((one) => one.id === id),
  );
}
