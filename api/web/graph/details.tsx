import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { describe } from '../../../model/describe.ts';
import { Dialog } from '../dialog.tsx';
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

/** As in graph.css: below this width there is no room beside the graph. */
const NARROW = '(width < 52rem)';

/** The selected step: beside the graph, or on a phone in a sheet over it. Escape goes back. */
export function Details(props: Props) {
  const { step, chosen, choose } = props;
  const panel = useRef<HTMLElement>(null);
  const opener = useRef<Element | null>(null);
  const inSheet = chosen && matchMedia(NARROW).matches;
  // The link that led to another step has gone, and would take the focus with it.
  useLayoutEffect(() => {
    if (!chosen) return;
    if (document.activeElement?.matches('.node')) opener.current = document.activeElement;
    panel.current?.focus({ preventScroll: !inSheet });
  }, [chosen, step.id]);
  const close = () => {
    choose(undefined);
    if (!inSheet && opener.current instanceof HTMLElement) opener.current.focus();
  };
  const content = (
    <aside
      ref={panel}
      class="details"
      tabIndex={-1}
      aria-label="Selected step"
      onKeyDown={({ key }) => key === 'Escape' && !inSheet && close()}
    >
      <Explanation {...props} />
    </aside>
  );
  return inSheet ? (
    <Dialog title={`Stage ${step.stage}`} onClose={close}>
      {content}
    </Dialog>
  ) : (
    content
  );
}

/** Why a step is there, and why it is in that place. */
function Explanation({ step, bundle, all, choose }: Props) {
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
    <>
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
      <Listing title="Kinds that go with it" items={Object.entries(step.contents ?? {})}>
        {([kind, n]) => `${number(n)} × ${kind}`}
      </Listing>
      <Listing title="Goes with it, outside the namespaces" items={step.alsoDeletes ?? []}>
        {({ reason }) => reason}
      </Listing>
      <input
        type="search"
        hidden={all.length === 1}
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
    </>
  );
}
