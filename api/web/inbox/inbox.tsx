import { useMemo, useRef, useState } from 'preact/hooks';
import { count } from '../../../model/text.ts';
import type { PendingApprovals } from '../../schemas.ts';
import type { Live } from '../live.ts';
import { linkTo, Listing, Title, Trouble } from '../parts.tsx';
import type { Sent } from './decisions.ts';
import { Group } from './group.tsx';
import { byCause, idOf, type Pending } from './grouping.ts';
import { Results, useSent } from './results.tsx';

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
      {data && <Groups place="inbox" approvals={data.items} onDecided={inbox.refresh} />}
      {data?.items.length === 0 && data.unanswered.length === 0 && (
        <p class="empty">Nothing is waiting for a person.</p>
      )}
    </>
  );
}

/** A card for each cause. `place` keeps one page's drafts from showing on another. */
export function Groups({
  place,
  approvals,
  onDecided,
}: {
  place: string;
  approvals: Pending[];
  onDecided: () => void;
}) {
  const [shown, setShown] = useState(FIRST_GROUPS);
  const [sent, addSent] = useSent(approvals);
  const groups = useMemo(() => {
    // The list may be a moment behind, and must not offer again what has just been decided.
    const decided = new Set(
      sent.filter(({ result }) => result === 'decided').map(({ approval }) => idOf(approval)),
    );
    return [...byCause(approvals.filter((one) => !decided.has(idOf(one))))];
  }, [approvals, sent]);
  const report = useRef<HTMLDivElement>(null);
  const finish = (latest: Sent[]) => {
    addSent(latest);
    // The button that had the focus is about to go.
    report.current?.focus();
    onDecided();
  };
  return (
    <>
      <div ref={report} class="results" tabIndex={-1} aria-live="polite">
        <Results sent={sent} />
      </div>
      {groups.slice(0, shown).map(([key, members]) => (
        <Group key={key} name={place + key} approvals={members} onSent={finish} />
      ))}
      {groups.length > shown && (
        <button onClick={() => setShown(shown + FIRST_GROUPS)}>
          Show more ({count(groups.length - shown, 'cause')} left)
        </button>
      )}
    </>
  );
}
