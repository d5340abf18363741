import { useEffect, useState } from 'preact/hooks';
import { count } from '../../../model/text.ts';
import { linkTo, Listing } from '../parts.tsx';
import { askRun, withEarlier, type Sent } from './decisions.ts';
import { idOf, type Pending } from './grouping.ts';

const ASK_MS = 2000;

/** The decisions that were sent. One in doubt is looked up once `pending` no longer lists it. */
export function useSent(pending: Pending[]): [Sent[], (latest: Sent[]) => void] {
  const [sent, setSent] = useState<Sent[]>([]);
  useEffect(() => {
    const listed = new Set(pending.map(idOf));
    const inDoubt = sent.filter(
      ({ result, approval }) => result === 'unconfirmed' && !listed.has(idOf(approval)),
    );
    if (inDoubt.length === 0) return undefined;
    let timer: number | undefined;
    let stopped = false;
    const ask = async () => {
      const answers = new Map<Sent, Sent>();
      for (const one of inDoubt) if (!stopped) answers.set(one, await askRun(one));
      if ([...answers].some(([before, after]) => before !== after))
        setSent((old) => old.map((one) => answers.get(one) ?? one));
      else if (!stopped) timer = setTimeout(() => void ask(), ASK_MS);
    };
    void ask();
    return () => {
      stopped = true;
      clearTimeout(timer);
    };
  }, [sent, pending]);
  return [sent, (latest) => setSent((earlier) => withEarlier(latest, earlier))];
}

export function Results({ sent }: { sent: Sent[] }) {
  const { decided = [], refused = [], unconfirmed = [] } = Object.groupBy(sent, (s) => s.result);
  const line = ({ approval, detail }: Sent) => (
    <>
      <a href={linkTo(approval.teardownId)}>{approval.name}</a>: {detail}
    </>
  );
  return (
    <>
      {[...Map.groupBy(decided, ({ decision }) => decision)].map(([decision, { length }]) => (
        <p key={decision} class="notice" data-state="completed">
          {decision === 'approve' ? 'Approved' : 'Denied'} {count(length, 'request')}.
        </p>
      ))}
      {unconfirmed.length > 0 && (
        <div class="notice" data-state="warning">
          <Listing title="Sent, but not confirmed" items={unconfirmed} first={5}>
            {line}
          </Listing>
          <p>
            Your decision may have taken effect, and this page will say so as soon as it knows. It
            is safe to send the same decision again.
          </p>
        </div>
      )}
      <Listing title="Not decided" tone="failed" items={refused}>
        {line}
      </Listing>
    </>
  );
}
