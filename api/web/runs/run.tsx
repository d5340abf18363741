import { useMemo } from 'preact/hooks';
import { hasEnded } from '../../../model/run-state.ts';
import type { Hold, Teardown } from '../../../model/run.ts';
import { listOf } from '../../../model/text.ts';
import type { PendingApprovals, Restorable, RestoreWithReport } from '../../schemas.ts';
import { Groups } from '../inbox/inbox.tsx';
import { useLive, type Live } from '../live.ts';
import { Facts, linkTo, Listing, Time, Title, Trouble } from '../parts.tsx';
import { useMay } from '../rights.ts';
import { Elapsed } from '../time.tsx';
import { Cancel, Release, StartRestore } from './actions.tsx';
import { Events } from './events.tsx';
import { Progress, RunBadge } from './outcome.tsx';
import { Decided } from './receipt.tsx';
import { ReportCard } from './restore.tsx';
import { TeardownCards } from './teardown.tsx';
import { verdictOf } from './verdict.ts';

type Run = Teardown | Hold | RestoreWithReport;

const isRestore = (run: Run): run is RestoreWithReport => 'teardownId' in run;
const isHold = (run: Run): run is Hold => 'spec' in run && 'controller' in run.spec;

interface Props {
  kind: 'teardown' | 'hold' | 'restore';
  id: string;
  inbox: Live<PendingApprovals>;
}

export function RunPage({ kind, id, inbox }: Props) {
  const path = `v1/${kind}s/${id}`;
  const live = useLive<Run>(path, { isFinal: ({ state }) => hasEnded(state) });
  const run = live.data;
  const ended = run !== undefined && hasEnded(run.state);
  const asked = useMemo(
    () => (ended ? [] : (inbox.data?.items.filter(({ teardownId }) => teardownId === id) ?? [])),
    [inbox.data, ended],
  );
  const may = useMay();
  const mayRestore = kind === 'teardown' && ended && may('approver');
  const { data: restorable } = useLive<Restorable>(mayRestore ? `${path}/restore` : undefined, {
    isFinal: () => true,
  });
  if (!run) return <Trouble live={live} />;

  const teardown = isRestore(run) || isHold(run) ? undefined : run;
  const refresh = () => {
    inbox.refresh();
    live.refresh();
  };
  return (
    <>
      <div class="heading">
        <Title text={teardown ? run.name : `${run.name} (${kind})`} />
        <RunBadge run={run} />
        <div class="actions">
          {run.temporalUrl && (
            <a class="button" href={run.temporalUrl} target="_blank" rel="noreferrer">
              Open in Temporal
            </a>
          )}
          {teardown && <Cancel run={teardown} onSent={refresh} />}
          {teardown && restorable?.expiresAt && (
            <StartRestore run={teardown} expiresAt={restorable.expiresAt} />
          )}
          {isHold(run) && <Release run={run} onSent={refresh} />}
        </div>
      </div>
      <RunFacts run={run} namespaces={teardown?.spec.namespaces} />
      <Trouble live={live} heartbeat={ended ? undefined : inbox} />
      <Headline run={run} />
      <Listing title="Damaged in the archive" tone="failed" items={run.damaged ?? []}>
        {(text) => text}
      </Listing>
      <Groups place={id} approvals={asked} onDecided={refresh} />
      {teardown ? <TeardownCards run={teardown} /> : <Decided approvals={run.approvals} />}
      {isRestore(run) && run.report && <ReportCard report={run.report} />}
      <Events path={path} />
      {restorable?.cannotRestore && teardown?.totals?.removed !== 0 && (
        <p class="muted">You cannot restore this teardown. {restorable.cannotRestore}</p>
      )}
    </>
  );
}

function RunFacts({ run, namespaces }: { run: Run; namespaces?: string[] }) {
  const elapsed = <Elapsed from={run.requestedAt} to={run.endedAt} />;
  const ended = hasEnded(run.state);
  return (
    <Facts
      of={{
        Cluster: run.cluster,
        Namespaces: namespaces && listOf(namespaces, 5),
        'Requested by': run.requestedBy,
        Started: <Time at={run.requestedAt} />,
        Took: ended && run.endedAt && elapsed,
        'Open for': !ended && elapsed,
        Restores: isRestore(run) && <a href={linkTo(run.teardownId)}>The teardown of {run.name}</a>,
        Id: <code>{run.id}</code>,
      }}
    />
  );
}

function Headline({ run }: { run: Run }) {
  const { tone, headline } = verdictOf(run);
  return (
    <div class="notice headline" data-state={tone}>
      <div role="status">
        <strong>{headline}</strong>
        <p>{run.message}</p>
      </div>
      <Progress run={run} />
    </div>
  );
}
