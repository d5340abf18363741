import { useRef, useState } from 'preact/hooks';
import { APPROVAL_KINDS } from '../../../model/approval-kinds.ts';
import { messageOf } from '../../../model/errors.ts';
import { count } from '../../../model/text.ts';
import type { DecisionBody, Decisions } from '../../schemas.ts';
import { post } from '../http.ts';
import { Time } from '../parts.tsx';
import { Evidence } from './evidence.tsx';
import { idOf, type Pending } from './grouping.ts';

/** Few enough that a proxy's time-out does not cut a request short. */
const AT_ONCE = 50;

type Decision = DecisionBody['decision'];

export interface Outcome {
  decision: Decision;
  decided: number;
  failed: { approval: Pending; detail: string }[];
}

export function Group({
  approvals,
  onDecided,
}: {
  approvals: Pending[];
  onDecided: (outcome: Outcome) => void;
}) {
  // What arrives later stays out of the decision until the person asks to see it.
  const [seen, setSeen] = useState(() => new Set(approvals.map(idOf)));
  const [sending, setSending] = useState<string>();
  const reason = useRef<HTMLInputElement>(null);
  const shown = approvals.filter((one) => seen.has(idOf(one)));
  const arrived = approvals.length - shown.length;
  const open = {
    approve: shown.filter(({ cannotApprove }) => !cannotApprove),
    deny: shown.filter(({ cannotDeny }) => !cannotDeny),
  };
  const barred = shown.filter(({ cannotApprove }) => cannotApprove);

  const decide = async (decision: Decision) => {
    if (!reason.current?.reportValidity()) return;
    const outcome = await send(
      open[decision],
      { decision, reason: reason.current.value },
      setSending,
    );
    setSending(undefined);
    onDecided(outcome);
  };
  const button = (decision: Decision, label: string, style: string) => (
    <button
      class={style}
      disabled={sending !== undefined || open[decision].length === 0}
      onClick={() => void decide(decision)}
    >
      {label}
      {shown.length > 1 && ` ${open[decision].length}`}
    </button>
  );

  const [first] = approvals;
  if (!first) return null;
  return (
    <article class="card approval">
      <h2>{APPROVAL_KINDS[first.kind].title}</h2>
      <p class="facts">
        <code>{first.cause}</code>
        <span>
          on <strong>{first.cluster}</strong>
        </span>
        <span>
          since <Time at={first.askedAt} />
        </span>
      </p>
      <Evidence approvals={shown} />
      {barred.length > 0 && (
        <p class="muted">
          You cannot approve {shown.length > 1 ? `${barred.length} of these` : 'this'}.{' '}
          {barred[0]?.cannotApprove}
        </p>
      )}
      {open.deny.length > 0 && (
        <div class="decide">
          <label>
            Reason{' '}
            <input
              ref={reason}
              required
              pattern=".*\S.*"
              maxLength={2000}
              placeholder="Goes on the receipt"
            />
          </label>
          {button('approve', 'Approve', 'primary')}
          {button('deny', 'Deny', 'danger')}
        </div>
      )}
      {sending && <p role="status">{sending}</p>}
      {arrived > 0 && (
        <p class="notice" data-state="running">
          {count(arrived, 'more request')} with this cause came in, which your decision will not
          cover.{' '}
          <button class="quiet" onClick={() => setSeen(new Set(approvals.map(idOf)))}>
            Show and include
          </button>
        </p>
      )}
    </article>
  );
}

async function send(
  all: Pending[],
  answer: DecisionBody,
  show: (text: string) => void,
): Promise<Outcome> {
  const failed: Outcome['failed'] = [];
  for (let start = 0; start < all.length; start += AT_ONCE) {
    show(`Sending: ${start} of ${all.length} done.`);
    const batch = all.slice(start, start + AT_ONCE);
    const approvals = batch.map(({ teardownId, id }) => ({ teardownId, id }));
    const details = await post<Decisions>('v1/decisions', { ...answer, approvals }).then(
      ({ items }) => items.map(({ detail }) => detail),
      (error: unknown) => batch.map(() => `${messageOf(error)} If it is still listed, try again.`),
    );
    for (const [index, approval] of batch.entries()) {
      const detail = details[index];
      if (detail !== undefined) failed.push({ approval, detail });
    }
  }
  return { decision: answer.decision, decided: all.length - failed.length, failed };
}
