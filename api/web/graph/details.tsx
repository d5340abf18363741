import { useMemo, useState } from 'preact/hooks';
import { describe } from '../../../model/describe.ts';
import { Badge, Listing, number } from '../parts.tsx';
import { byUrgency, type Step } from './layout.ts';

interface Props {
  step: Step;
  /** The steps that share its node. */
  bundle: Step[];
  all: Step[];
  /** The person picked it, rather than the page. */
  chosen: boolean;
  choose: (id: string | undefined) => void;
}

/** Why a step is there, and why it is in that place. */
export function Details({ step, bundle, all, chosen, choose }: Props) {
  const [search, setSearch] = useState('');
  const byId = useMemo(() => new Map(all.map((one) => [one.id, one])), [all]);
  const link = (to: Step | undefined) =>
    to && (
      <button class="quiet" onClick={() => choose(to.id)}>
        {describe(to.target)}
      </button>
    );
  const later = all.flatMap((other) =>
    other.after.filter((edge) => edge.step === step.id).map(({ reason }) => ({ other, reason })),
  );
  const pool = search
    ? all.filter(({ target }) => describe(target).toLowerCase().includes(search))
    : bundle;

  return (
    <aside class={chosen ? 'details chosen' : 'details'} aria-label="Selected step">
      <button class="quiet close" onClick={() => choose(undefined)}>
        Close
      </button>
      <div aria-live="polite">
        <Badge state={step.state} />
        <h3 class="step">
          {step.action} {describe(step.target)}
        </h3>
        <p>{step.reason}</p>
      </div>
      {step.note && <blockquote>{step.note}</blockquote>}
      {step.approval && (
        <p class="muted">
          It is expected to need a {step.approval} approval. {step.approvalReason}
        </p>
      )}
      <Listing title="After" items={step.after} first={4}>
        {({ step: id, reason }) => (
          <>
            {link(byId.get(id))} <span class="muted">{reason}</span>
          </>
        )}
      </Listing>
      <Listing title="Before" items={later} first={4}>
        {({ other, reason }) => (
          <>
            {link(other)} <span class="muted">{reason}</span>
          </>
        )}
      </Listing>
      <Listing title="Goes with it" items={Object.entries(step.contents ?? {})}>
        {([kind, n]) => `${number(n)} × ${kind}`}
      </Listing>
      <Listing title="Goes with it, outside the namespaces" items={step.alsoDeletes ?? []}>
        {({ reason }) => reason}
      </Listing>
      <input
        type="search"
        aria-label="Find a step"
        placeholder={`Find among ${number(all.length)} steps`}
        onInput={({ currentTarget }) => setSearch(currentTarget.value.trim().toLowerCase())}
      />
      {search && pool.length === 0 && <p class="muted">No step matches.</p>}
      {(search || bundle.length > 1) && (
        <Listing title={search ? 'Found' : 'In this group'} items={byUrgency(pool)}>
          {(one) => (
            <>
              {link(one)} <Badge state={one.state} />
            </>
          )}
        </Listing>
      )}
    </aside>
  );
}
