import type { Approval } from '../../../model/approval.ts';
import { describeHookResult } from '../../../model/describe.ts';
import type { Receipt } from '../../../model/receipt.ts';
import { useLive } from '../live.ts';
import { Badge, Listing, Thing, Time, Trouble } from '../parts.tsx';

export function ReceiptCard({ path }: { path: string }) {
  const live = useLive<Receipt>(`${path}/receipt`, { isFinal: () => true });
  const receipt = live.data;
  return (
    <section class="card">
      <h2>Receipt</h2>
      <Trouble live={live} />
      {receipt && (
        <>
          <p class="facts">
            <span>
              Ended <Time at={receipt.endedAt} />
            </span>
            {receipt.cancelledBy && <span>Cancelled by {receipt.cancelledBy}</span>}
            {receipt.cluster.gone && <span>The cluster is {receipt.cluster.gone} gone</span>}
          </p>
          <Listing title="Left behind" tone="failed" items={receipt.leftBehind}>
            {(one) => <Thing of={one} note={one.reason} />}
          </Listing>
          <Listing title="Not kept" tone="failed" items={receipt.notKept ?? []}>
            {(one) => <Thing of={one} note={one.reason} />}
          </Listing>
          <Listing title="May have leaked" tone="awaiting-approval" items={receipt.leaks}>
            {(text) => text}
          </Listing>
          <Listing title="Hooks" items={receipt.hooks ?? []}>
            {(one) => (
              <>
                <Thing
                  of={one}
                  note={[describeHookResult(one), one.message].filter(Boolean).join('. ')}
                />
                {one.output && <blockquote>{one.output}</blockquote>}
              </>
            )}
          </Listing>
          <Listing title="Forced" items={receipt.forced}>
            {(one) => (
              <Thing
                of={one}
                note={`${one.finalizer ?? 'deletion'}, approved by ${one.approvedBy}`}
              />
            )}
          </Listing>
          <Listing title="Deleted" items={receipt.deleted}>
            {(one) => (
              <Thing of={one} note={one.by === 'controller' ? 'by its controller' : undefined} />
            )}
          </Listing>
          <Listing
            title="Tagged for the environment, and now gone"
            items={receipt.taggedGone ?? []}
          >
            {(one) => <Thing of={one} note={one.reason} />}
          </Listing>
          <Listing title="Changed" items={receipt.changed}>
            {(one) => <Thing of={one} note={one.change} />}
          </Listing>
          <Listing title="Kept" items={receipt.kept}>
            {(one) => <Thing of={one} note={one.reason} />}
          </Listing>
          <Listing title="Not checked" items={receipt.notChecked}>
            {(text) => text}
          </Listing>
          <Decisions approvals={receipt.approvals} />
        </>
      )}
    </section>
  );
}

/** The approvals of a run with no receipt that are no longer pending. */
export function Decided({ approvals }: { approvals: Approval[] }) {
  const settled = approvals.filter(({ state }) => state !== 'pending');
  return settled.length > 0 ? (
    <div class="card">
      <Decisions approvals={settled} />
    </div>
  ) : null;
}

function Decisions({ approvals }: { approvals: Approval[] }) {
  return (
    <Listing title="Approvals" items={approvals}>
      {({ state, kind, cause, decidedBy, decisionReason, voidReason }) => (
        <>
          <Badge state={state} /> {kind} <code>{cause}</code>{' '}
          <span class="muted">{decidedBy ? `by ${decidedBy}: ${decisionReason}` : voidReason}</span>
        </>
      )}
    </Listing>
  );
}
