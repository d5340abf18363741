import { useRef, useState } from 'preact/hooks';
import { CHOICE_LABELS, choicesOf } from '../../../model/approval-choices.ts';
import { APPROVAL_KINDS } from '../../../model/approval-kinds.ts';
import { count } from '../../../model/text.ts';
import { useDraft } from '../drafts.ts';
import { linkTo, number, Some } from '../parts.tsx';
import { Ago } from '../time.tsx';
import { sendDecisions, type Decision, type Sent } from './decisions.ts';
import { Evidence } from './evidence.tsx';
import { idOf, type Pending } from './grouping.ts';

interface Draft {
  reason: string;
  /** The approvals that the person has taken out of the decision. */
  leftOut: string[];
}

/** The approvals of one cause. `name` tells its draft from any other card's. */
export function Group({
  name,
  approvals,
  onSent,
}: {
  name: string;
  approvals: Pending[];
  onSent: (sent: Sent[]) => void;
}) {
  // What arrives later stays out of the decision until the person asks to see it.
  const [seen, setSeen] = useState(() => new Set(approvals.map(idOf)));
  const [sending, setSending] = useState<string>();
  const [draft = { reason: '', leftOut: [] }, setDraft] = useDraft<Draft>(name);
  const reason = useRef<HTMLInputElement>(null);
  const shown = approvals.filter((one) => seen.has(idOf(one)));
  const arrived = approvals.length - shown.length;
  const leftOut = new Set(draft.leftOut);
  const chosen = shown.filter((one) => !leftOut.has(idOf(one)));
  const open = {
    approve: chosen.filter(({ cannotApprove }) => !cannotApprove),
    deny: chosen.filter(({ cannotDeny }) => !cannotDeny),
  };
  const barred = shown.filter(({ cannotApprove }) => cannotApprove);
  const mayDecide = shown.some(({ cannotDeny }) => !cannotDeny);
  const several = shown.length > 1 || chosen.length < shown.length;

  const decide = async (decision: Decision) => {
    if (!reason.current?.reportValidity()) return;
    const all = open[decision];
    const sent = await sendDecisions(all, { decision, reason: reason.current.value }, (done) =>
      setSending(all.length > 1 ? `Sending: ${done} of ${all.length} done.` : 'Sending…'),
    );
    setSending(undefined);
    if (sent.every(({ result }) => result === 'decided')) setDraft(undefined);
    onSent(sent);
  };
  const button = (decision: Decision, label: string, style: string) => (
    <button
      class={style}
      disabled={sending !== undefined || open[decision].length === 0}
      onClick={() => void decide(decision)}
    >
      {label}
      {several && ` ${open[decision].length}`}
    </button>
  );

  const [first] = approvals;
  if (!first) return null;
  return (
    <article class="card approval">
      <h2>{APPROVAL_KINDS[first.kind].title}</h2>
      <p class="facts">
        <span>
          {several ? count(shown.length, 'request') : <Requested approval={shown[0] ?? first} />} on{' '}
          <strong>{first.cluster}</strong>
        </span>
        <span>
          asked <Ago at={first.askedAt} />
        </span>
        <code>{first.cause}</code>
      </p>
      <Evidence approvals={shown} />
      <Choices approval={first} />
      {several && (
        <Picker
          approvals={shown}
          leftOut={leftOut}
          disabled={!mayDecide || sending !== undefined}
          onChange={(ids) => setDraft({ ...draft, leftOut: ids })}
        />
      )}
      {barred.length > 0 && (
        <p class="muted">
          You cannot approve {shown.length > 1 ? `${barred.length} of these` : 'this'}.{' '}
          {barred[0]?.cannotApprove}
        </p>
      )}
      {mayDecide && (
        <div class="decide">
          <label>
            Reason{' '}
            <input
              ref={reason}
              required
              pattern=".*\S.*"
              maxLength={2000}
              placeholder="Goes on the receipt"
              value={draft.reason}
              onInput={({ currentTarget }) => setDraft({ ...draft, reason: currentTarget.value })}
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

function Requested({ approval: { teardownId, name, requestedBy } }: { approval: Pending }) {
  return (
    <>
      <a href={linkTo(teardownId)}>{name}</a> <span class="muted">by {requestedBy}</span>
    </>
  );
}

function Choices({ approval }: { approval: Pending }) {
  const choices = choicesOf(approval);
  return (
    <dl class="choices">
      {(['approve', 'deny', 'byHand'] as const).map((choice) => (
        <div key={choice}>
          <dt>{CHOICE_LABELS[choice]}</dt>
          <dd>
            {choices[choice]
              .split('`')
              .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** Which of a group's approvals the decision covers. */
function Picker({
  approvals,
  leftOut,
  disabled,
  onChange,
}: {
  approvals: Pending[];
  leftOut: Set<string>;
  disabled: boolean;
  onChange: (leftOut: string[]) => void;
}) {
  const ids = approvals.map(idOf);
  const included = ids.filter((id) => !leftOut.has(id)).length;
  const all = included === ids.length;
  return (
    <fieldset class="picker">
      <legend>
        Decide for {number(included)} of {number(ids.length)}{' '}
        <button class="quiet" disabled={disabled} onClick={() => onChange(all ? ids : [])}>
          {all ? 'Select none' : 'Select all'}
        </button>
      </legend>
      <Some items={approvals} first={12}>
        {(one) => (
          <>
            <input
              type="checkbox"
              aria-label={`Include ${one.name}`}
              disabled={disabled}
              checked={!leftOut.has(idOf(one))}
              onChange={() => onChange([...leftOut.symmetricDifference(new Set([idOf(one)]))])}
            />
            <span>
              <Requested approval={one} />
            </span>
          </>
        )}
      </Some>
    </fieldset>
  );
}
