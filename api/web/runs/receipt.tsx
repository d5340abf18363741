import { useMemo } from 'preact/hooks';
import { APPROVAL_KINDS } from '../../../model/approval-kinds.ts';
import type { Approval } from '../../../model/approval.ts';
import { describeHookResult } from '../../../model/describe.ts';
import type { Plan } from '../../../model/plan.ts';
import type { Receipt } from '../../../model/receipt.ts';
import type { Live } from '../live.ts';
import { receiptRows } from '../objects/rows.ts';
import { ObjectTable } from '../objects/table.tsx';
import { Listing, Thing, Time, Trouble } from '../parts.tsx';

export function ReceiptCard({ live, plan }: { live: Live<Receipt>; plan?: Plan }) {
  const receipt = live.data;
  const rows = useMemo(() => (receipt ? receiptRows(receipt, plan) : []), [receipt, plan]);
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
          <Listing title="May have leaked" tone="warning" items={receipt.leaks}>
            {(text) => text}
          </Listing>
          {rows.length === 0 && <p>Nothing was removed or changed.</p>}
          <ObjectTable label="Receipt" rows={rows} always={['removed', 'forced', 'kept', 'left']} />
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
          <Listing title="Not checked" items={receipt.notChecked}>
            {(text) => text}
          </Listing>
        </>
      )}
    </section>
  );
}

/** The approvals that are no longer pending. */
export function Decided({ approvals }: { approvals: Approval[] }) {
  const settled = approvals.filter(({ state }) => state !== 'pending');
  if (settled.length === 0) return null;
  return (
    <section class="card decided">
      <Listing title="Decisions" items={settled}>
        {({ state, kind, cause, decidedBy, decidedAt, decisionReason, voidReason }) => (
          <>
            <span class="badge" data-state={state}>
              {state === 'void' ? 'withdrawn' : state}
            </span>
            <div>
              <strong>{APPROVAL_KINDS[kind].title}</strong>{' '}
              <span>{decidedBy ? `by ${decidedBy}: ${decisionReason}` : voidReason}</span>
              <small>
                {decidedAt && <Time at={decidedAt} />} <code>{cause}</code>
              </small>
            </div>
          </>
        )}
      </Listing>
    </section>
  );
}
