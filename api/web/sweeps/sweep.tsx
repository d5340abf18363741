import type { Expired, Skipped, Sweep } from '../../../model/sweep/sweep.ts';
import { useLive } from '../live.ts';
import { Badge, Facts, linkTo, Name, Time, Title, Trouble } from '../parts.tsx';
import { TableCard, type Column } from '../table.tsx';
import { When } from '../time.tsx';

export function titleOf({ dryRun, trigger }: Sweep): string {
  if (dryRun) return 'Dry run';
  return trigger === 'schedule' ? 'Scheduled sweep' : 'Sweep on demand';
}

const ENVIRONMENT: Column<Expired | Skipped> = {
  title: 'Environment',
  cell: ({ name, cluster, teardownId }) => (
    <>
      <Name text={name} id={teardownId} />
      <small>{cluster}</small>
    </>
  ),
};

const EXPIRING: Column<Expired>[] = [
  ENVIRONMENT,
  { title: 'Expiry', cell: ({ expiresAt }) => <When at={expiresAt} /> },
  // Sweeps that older releases stored have only the raw reason.
  { title: 'Why', look: 'wide', cell: ({ explanation, reason }) => explanation || reason },
];
const TEARDOWN: Column<Expired> = {
  title: 'Teardown',
  cell: ({ state }) => (state ? <Badge state={state} /> : 'not started'),
};
const SKIPPED: Column<Skipped>[] = [
  ENVIRONMENT,
  { title: 'Why', look: 'wide', cell: ({ reason }) => reason },
];

export function SweepPage({ id }: { id: string }) {
  const live = useLive<Sweep>(`v1/sweeps/${id}`, { isFinal: ({ state }) => state !== 'running' });
  const sweep = live.data;
  if (!sweep) return <Trouble live={live} />;
  return (
    <>
      <div class="heading">
        <Title text={titleOf(sweep)} />
        <Badge state={sweep.state} />
      </div>
      <Facts
        of={{
          'Requested by': sweep.requestedBy,
          Started: <Time at={sweep.requestedAt} />,
          Runs: sweep.sweepId && <a href={linkTo(sweep.sweepId)}>The list that was reviewed</a>,
          Id: <code>{id}</code>,
        }}
      />
      <Trouble live={live} />
      <p class="notice" data-state={sweep.state} role="status">
        {sweep.message}
      </p>
      <TableCard
        label="Expired"
        columns={sweep.dryRun ? EXPIRING : [...EXPIRING, TEARDOWN]}
        items={sweep.expired}
      />
      <TableCard label="Skipped" columns={SKIPPED} items={sweep.skipped} />
      <TableCard label="Expires next" columns={EXPIRING} items={sweep.upcoming ?? []} first={10} />
    </>
  );
}
