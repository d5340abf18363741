import { useEffect, useState } from 'preact/hooks';
import { clusterLabel } from '../../model/cluster-label.ts';
import { describe } from '../../model/describe.ts';
import type { OrphanReport } from '../../model/orphans.ts';
import { matchesSearch } from '../../model/search.ts';
import { count } from '../../model/text.ts';
import { Failure, useAction } from './action.tsx';
import { Choice, ClusterChoice, Filters, Search, useClusters } from './filters.tsx';
import { get, WORKER_MS } from './http.ts';
import { linkTo, Listing, Name, Title } from './parts.tsx';
import { useMay } from './rights.ts';
import { useQuery, withQuery } from './router.ts';
import { Table, type Column } from './table.tsx';
import { Ago } from './time.tsx';

const COLUMNS: Column<OrphanReport['items'][number]>[] = [
  {
    title: 'Resource',
    cell: ({ kind, name }) => (
      <>
        <Name text={name} />
        <small>{kind}</small>
      </>
    ),
  },
  { title: 'Created', cell: ({ createdAt }) => (createdAt ? <Ago at={createdAt} /> : 'unknown') },
  { title: 'Evidence', look: 'wide', cell: ({ evidence }) => evidence },
];

export function OrphansPage() {
  const [query] = useQuery();
  const may = useMay();
  // A search needs a view of the whole cluster, so a limited role takes its clusters one by one.
  const everywhere = may('viewer', {});
  const own = useClusters()?.filter((name) => may('viewer', { cluster: name }));
  const cluster = query.cluster ?? (everywhere ? undefined : own?.[0]);
  const canSearch = everywhere || cluster !== undefined;
  return (
    <>
      <Title text="Orphans" />
      <p class="intro">
        Cloud resources and DNS records whose owner no longer exists. Searching changes nothing, and
        removing them needs an approval.
      </p>
      {canSearch && (
        <>
          <Filters>
            <Search label="Search by name, kind or evidence" />
            {everywhere ? (
              <ClusterChoice />
            ) : (
              <Choice
                name="cluster"
                label="Cluster"
                options={own?.map((one) => [one, one]) ?? []}
              />
            )}
          </Filters>
          <Found key={cluster} cluster={cluster} search={query.search ?? ''} />
        </>
      )}
      {!canSearch && own && <p class="empty">Searching needs a role for a whole cluster.</p>}
    </>
  );
}

/** A search reads whole cloud accounts, so it is repeated only on request. */
function Found({ cluster, search }: { cluster?: string; search: string }) {
  const [report, setReport] = useState<OrphanReport>();
  const { start, busy, error } = useAction();
  const find = () =>
    start(async () => setReport(await get(withQuery('v1/orphans', { cluster }), WORKER_MS)));
  useEffect(find, []);
  const { items = [], plans = [], notChecked = [] } = report ?? {};
  const matching = items.filter((one) =>
    matchesSearch(search, [describe(one), one.evidence], [one.uid, one.cloudId]),
  );
  const gaps = notChecked.length > 0 ? ' in what could be checked' : '';
  return (
    <>
      <p>
        <span role="status">
          {busy
            ? 'Searching the clouds…'
            : report && `Found ${count(items.length, 'orphan')}${gaps}.`}
        </span>{' '}
        <button class="quiet" aria-disabled={busy} onClick={find}>
          Search again
        </button>
      </p>
      <Failure error={error} />
      {plans.map(({ cluster: ref, planId }) => {
        const label = clusterLabel(ref);
        const isHere = (one: { cluster: string }) => one.cluster === label;
        const rows = matching.filter(isHere);
        return (
          <article class="card" key={planId}>
            <div class="heading">
              <h2>{label}</h2>
              <div class="actions">
                <a class="button primary" href={linkTo(planId)}>
                  Read the plan for {count(items.filter(isHere).length, 'orphan')}
                </a>
              </div>
            </div>
            {rows.length === 0 && <p class="muted">None of them matches.</p>}
            <Table label={`Orphans of ${label}`} columns={COLUMNS} items={rows} />
          </article>
        );
      })}
      <Listing title="Not checked" tone="warning" items={notChecked}>
        {(text) => text}
      </Listing>
    </>
  );
}
