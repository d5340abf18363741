import { useMemo } from 'preact/hooks';
import type { Plan, StepProgress } from '../../../model/plan.ts';
import { hasEnded } from '../../../model/run-state.ts';
import type { Hold, Teardown } from '../../../model/run.ts';
import type { PendingApprovals, RestoreWithReport } from '../../schemas.ts';
import { Graph } from '../graph/graph.tsx';
import { Groups } from '../inbox/inbox.tsx';
import { useEvents, useLive, type Live } from '../live.ts';
import { Badge, Listing, Some, Thing, Time, Title, Trouble } from '../parts.tsx';
import { Decided, ReceiptCard } from './receipt.tsx';

type Run = Teardown | Hold | RestoreWithReport;

interface Props {
  kind: 'teardown' | 'hold' | 'restore';
  id: string;
  inbox: Live<PendingApprovals>;
}

export function RunPage({ kind, id, inbox }: Props) {
  const path = `v1/${kind}s/${id}`;
  const live = useLive<Run>(path, { isFinal: ({ state }) => hasEnded(state) });
  const asked = useMemo(
    () => inbox.data?.items.filter(({ teardownId }) => teardownId === id) ?? [],
    [inbox.data],
  );
  const run = live.data;
  if (!run) return <Trouble live={live} />;
  const refresh = () => {
    inbox.refresh();
    live.refresh();
  };
  const hasReceipt = kind === 'teardown' && hasEnded(run.state);
  return (
    <>
      <div class="heading">
        <Title text={kind === 'teardown' ? run.name : `${run.name} (${kind})`} />
        <Badge state={run.state} />
      </div>
      <p class="facts">
        <span>
          on <strong>{run.cluster}</strong>
        </span>
        <span>by {run.requestedBy}</span>
        <Time at={run.requestedAt} />
        <code>{id}</code>
        {run.temporalUrl && (
          <a href={run.temporalUrl} target="_blank" rel="noreferrer">
            Open in Temporal
          </a>
        )}
      </p>
      <p class="notice" data-state={run.state} role="status">
        {run.message}
      </p>
      <Listing title="Damaged in the archive" tone="failed" items={run.damaged ?? []}>
        {(text) => text}
      </Listing>
      <Trouble live={live.error || !inbox.error ? live : inbox} />
      <Groups approvals={asked} onDecided={refresh} />
      {kind === 'teardown' && <PlanCard path={path} run={run} />}
      {hasReceipt ? <ReceiptCard path={path} /> : <Decided approvals={run.approvals} />}
      <Events path={path} />
    </>
  );
}

function PlanCard({ path, run }: { path: string; run: Run }) {
  const ended = hasEnded(run.state);
  // Steps can run to megabytes, so they are read when the run has advanced, and seldom otherwise.
  const version = JSON.stringify([run.state, run.message, run.progress]);
  const live = useLive<Plan>(`${path}/plan`, { isFinal: () => true, version: String(ended) });
  const progress = useLive<{ items: StepProgress }>(`${path}/steps`, {
    isFinal: () => ended,
    everyMs: 15_000,
    version,
  });
  const plan = live.data;
  const planned = useMemo(
    () => plan?.steps.map((step) => ({ ...step, state: 'pending' as const })),
    [plan],
  );
  const steps = progress.data?.items ?? planned ?? [];
  const notYet = (status = 0) => status === 409 || status === 404;
  return (
    <section class="card">
      <h2>Plan</h2>
      {notYet(live.status) ? (
        <p class="muted">{ended ? 'None was made.' : 'It is being made.'}</p>
      ) : (
        <Trouble live={live} />
      )}
      {progress.error && !notYet(progress.status) && <Trouble live={progress} />}
      <Listing
        title="Refused"
        tone="failed"
        items={plan?.refusals.length ? plan.refusals : run.refusals}
      >
        {({ reason }) => reason}
      </Listing>
      {steps.length > 0 ? (
        <Graph steps={steps} ended={ended} />
      ) : (
        plan && <p class="muted">It has no steps.</p>
      )}
      <Listing
        title="Tagged for the environment, and must be gone at the end"
        items={plan?.tagged ?? []}
      >
        {(one) => <Thing of={one} note={one.reason} />}
      </Listing>
      <Listing title="Kept" items={plan?.kept ?? []}>
        {(one) => <Thing of={one} note={one.reason} />}
      </Listing>
      {!ended && (
        <Listing title="Not checked" items={plan?.notChecked ?? []}>
          {(text) => text}
        </Listing>
      )}
    </section>
  );
}

function Events({ path }: { path: string }) {
  const events = useEvents(path);
  return (
    <section class="card events">
      <h2>Events</h2>
      <Some items={events.toReversed()} first={20}>
        {({ at, type, message }) => (
          <>
            <time dateTime={at} title={at}>
              {new Date(at).toLocaleTimeString()}
            </time>
            <span data-type={type}>{message}</span>
          </>
        )}
      </Some>
    </section>
  );
}
