import { useMemo, useRef, useState } from 'preact/hooks';
import { count } from '../../../model/text.ts';
import type { PendingApprovals } from '../../schemas.ts';
import type { Live } from '../live.ts';
import { linkTo, Listing, Title, Trouble } from '../parts.tsx';
import { Group, type Outcome } from './group.tsx';
import { byCause, idOf, type Pending } from './grouping.ts';

const FIRST_GROUPS = 30;

export function Inbox({ inbox }: { inbox: Live<PendingApprovals> }) {
  const { data } = inbox;
  return (
    <>
      <Title text="Approvals" />
      <Trouble live={inbox} />
      <Listing
        title="No worker answered for these runs, so their approvals are not shown"
        tone="failed"
        items={data?.unanswered ?? []}
      >
        {(id) => <a href={linkTo(id)}>{id}</a>}
      </Listing>
      {data && <Groups approvals={data.items} onDecided={inbox.refresh} />}
      {data?.items.length === 0 && data.unanswered.length === 0 && (
        <p class="empty">Nothing is waiting for a person.</p>
      )}
    </>
  );
}

export function Groups({ approvals, onDecided }: { approvals: Pending[]; onDecided: () => void }) {
  const groups = useMemo(() => [...byCause(approvals)], [approvals]);
  const [shown, setShown] = useState(FIRST_GROUPS);
  const [outcome, setOutcome] = useState<Outcome>();
  const report = useRef<HTMLDivElement>(null);
  const finish = (result: Outcome) => {
    setOutcome(result);
    // The button that had the focus is about to go.
    report.current?.focus();
    onDecided();
  };
  return (
    <>
      <div ref={report} tabIndex={-1} aria-live="polite">
        {outcome && outcome.decided > 0 && (
          <p class="notice" data-state="completed">
            {outcome.decision === 'approve' ? 'Approved' : 'Denied'}{' '}
            {count(outcome.decided, 'request')}.
          </p>
        )}
        <Listing title="Not decided" tone="failed" items={outcome?.failed ?? []}>
          {({ approval, detail }) => (
            <span key={idOf(approval)}>
              <a href={linkTo(approval.teardownId)}>{approval.name}</a>: {detail}
            </span>
          )}
        </Listing>
      </div>
      {groups.slice(0, shown).map(([key, members]) => (
        <Group key={key} approvals={members} onDecided={finish} />
      ))}
      {groups.length > shown && (
        <button onClick={() => setShown(shown + FIRST_GROUPS)}>
          Show more ({count(groups.length - shown, 'cause')} left)
        </button>
      )}
    </>
  );
}
