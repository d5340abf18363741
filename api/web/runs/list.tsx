import { useEffect, useRef, useState } from 'preact/hooks';
import { totalOf } from '../../../model/report/figures.ts';
import { END_STATES, hasEnded } from '../../../model/run-state.ts';
import type { Teardown } from '../../../model/run.ts';
import type { Counts, Page } from '../../schemas.ts';
import { Choice, ClusterChoice, Filters, Pager, Search, Tabs } from '../filters.tsx';
import { get } from '../http.ts';
import { useLive, type Live } from '../live.ts';
import { Name, number, Title, Trouble } from '../parts.tsx';
import { useMay } from '../rights.ts';
import { useQuery, withQuery } from '../router.ts';
import { stateLabel } from '../state-label.ts';
import { Table, type Column } from '../table.tsx';
import { Ago, Elapsed } from '../time.tsx';
import { Progress, RunBadge } from './outcome.tsx';

const PAGE = 50;
const TYPING_MS = 150;
const STATES = ['running', 'awaiting-approval', ...END_STATES] as const;

const COLUMNS: Column<Teardown>[] = [
  {
    title: 'Environment',
    cell: ({ id, name, cluster }) => (
      <>
        <Name text={name} id={id} />
        <small>{cluster}</small>
      </>
    ),
  },
  { title: 'State', cell: (run) => <RunBadge run={run} /> },
  {
    title: 'Latest',
    look: 'wide',
    cell: (run) => (
      <>
        <span class="message">{run.message}</span>
        {run.damaged && <small>Some of its documents in the archive are damaged.</small>}
        <Progress run={run} />
      </>
    ),
  },
  { title: 'Removed', look: 'number', cell: ({ totals }) => totals && number(totals.removed) },
  {
    title: 'Duration',
    look: 'number',
    cell: ({ state, requestedAt, endedAt }) =>
      (endedAt !== undefined || !hasEnded(state)) && <Elapsed from={requestedAt} to={endedAt} />,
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

export function RunList({ inbox }: { inbox: Live<unknown> }) {
  const [query] = useQuery();
  const { state, cluster, since, after } = query;
  const search = useSettled(query.search?.trim());
  const isFiltered = [search, state, cluster, since].some(Boolean);
  const page = useLive<Page<Teardown>>(
    withQuery('v1/teardowns', { search, state, cluster, since, after }),
    { read: readFullPage, costly: true },
  );
  // The last rows stay while the next are read, so that typing does not blank the page.
  const last = useRef(page.data);
  if (page.data || page.error) last.current = page.data;
  const shown = last.current;
  const counts = useLive<Counts>(
    shown && withQuery('v1/teardowns/counts', { search, cluster, since }),
    { costly: true },
  ).data?.states;
  const may = useMay();

  return (
    <>
      <div class="heading">
        <Title text="Teardowns" />
        {may('requester') && (
          <div class="actions">
            <a class="button primary" href="#/environments">
              New teardown
            </a>
          </div>
        )}
      </div>
      <Filters>
        <Search label="Search by name, requester or id" />
        <ClusterChoice />
        <Choice
          name="since"
          label="Requested"
          options={[
            ['', 'Any time'],
            ['24h', 'Last 24 hours'],
            ['7d', 'Last 7 days'],
            ['30d', 'Last 30 days'],
          ]}
        />
      </Filters>
      <Tabs
        name="state"
        tabs={[
          { value: '', label: 'all', count: counts && totalOf(counts) },
          ...STATES.map((value) => ({
            value,
            label: stateLabel(value),
            count: counts && (counts[value] ?? 0),
          })),
        ]}
      />
      <Trouble live={page.error ? page : { ...page, data: shown }} heartbeat={inbox} />
      <div aria-busy={!page.data && !page.error}>
        {shown?.items.length === 0 && (
          <p class="empty">{isFiltered ? 'No teardown matches.' : 'No teardowns.'}</p>
        )}
        <Table
          label="Teardowns"
          columns={COLUMNS}
          items={shown?.items ?? []}
          keyOf={({ id }) => id}
        />
      </div>
      <Pager path="#/teardowns" next={page.data?.next} />
    </>
  );
}

/** The value, once it has stopped changing. */
function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_MS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** One request examines only so many runs, so a short page is not yet the end of the matches. */
async function readFullPage(path: string, isWanted: () => boolean): Promise<string> {
  const query = Object.fromEntries(new URL(path, location.href).searchParams);
  const items: Teardown[] = [];
  for (let after = query.after; ;) {
    const limit = String(PAGE - items.length);
    const page = await get<Page<Teardown>>(withQuery('v1/teardowns', { ...query, after, limit }));
    items.push(...page.items);
    if (!page.next || items.length >= PAGE || !isWanted())
      return JSON.stringify({ items, next: page.next });
    after = page.next;
  }
}
