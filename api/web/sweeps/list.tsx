import type { Sweep } from '../../../model/sweep/sweep.ts';
import type { Page } from '../../schemas.ts';
import { Pager } from '../filters.tsx';
import { useLive } from '../live.ts';
import { Badge, Name, number, Title, Trouble } from '../parts.tsx';
import { useQuery, withQuery } from '../router.ts';
import { Table, type Column } from '../table.tsx';
import { Ago, Elapsed } from '../time.tsx';
import { titleOf } from './sweep.tsx';

const COLUMNS: Column<Sweep>[] = [
  { title: 'Sweep', cell: (sweep) => <Name text={titleOf(sweep)} id={sweep.id} /> },
  { title: 'State', cell: ({ state }) => <Badge state={state} /> },
  { title: 'Latest', look: 'wide', cell: ({ message }) => <span class="message">{message}</span> },
  { title: 'Expired', look: 'number', cell: ({ expired }) => number(expired.length) },
  { title: 'Skipped', look: 'number', cell: ({ skipped }) => number(skipped.length) },
  {
    title: 'Duration',
    look: 'number',
    cell: ({ state, requestedAt, endedAt }) =>
      (endedAt !== undefined || state === 'running') && <Elapsed from={requestedAt} to={endedAt} />,
  },
  {
    title: 'Requested',
    cell: ({ requestedAt, requestedBy }) => (
      <>
        <Ago at={requestedAt} />
        <small>by {requestedBy}</small>
      </>
    ),
  },
];

export function SweepList() {
  const [{ after }] = useQuery();
  const path = withQuery('v1/sweeps', { limit: '20', after });
  const page = useLive<Page<Sweep>>(path, { everyMs: 5000 });
  const { items = [], next } = page.data ?? {};
  return (
    <>
      <Title text="Sweeps" />
      <p class="intro">
        A sweep starts a teardown for each environment that has expired.{' '}
        <a href="#/environments?show=expiring">See what expires next.</a>
      </p>
      <Trouble live={page} />
      {page.data && items.length === 0 && <p class="empty">No sweeps.</p>}
      <Table label="Sweeps" columns={COLUMNS} items={items} keyOf={({ id }) => id} />
      <Pager path="#/sweeps" next={next} />
    </>
  );
}
