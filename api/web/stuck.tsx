import { matchesSearch } from '../../model/search.ts';
import { adoptionScope, MAX_ADOPTED } from '../../model/stuck/adoption-scope.ts';
import type { StuckReport } from '../../model/stuck/report.ts';
import { count } from '../../model/text.ts';
import { ClusterChoice, Filters, Search } from './filters.tsx';
import { useLive, type Live } from './live.ts';
import { linkTo, Listing, Name, Thing, Title, Trouble } from './parts.tsx';
import { PlanButton } from './plans/plan-button.tsx';
import { useQuery, withQuery } from './router.ts';
import { Table, type Column } from './table.tsx';
import { Elapsed } from './time.tsx';

/** Each answer lists every kind in every cluster that has a Terminating namespace. */
const POLL_MS = 60_000;

type Cause = StuckReport['causes'][number];
type Namespace = StuckReport['namespaces'][number];

const isFree = ({ teardownId, cannotAdopt }: Namespace) => !teardownId && !cannotAdopt;

export function StuckPage({ inbox }: { inbox: Live<unknown> }) {
  const [{ cluster, search = '' }] = useQuery();
  const live = useLive<StuckReport>(withQuery('v1/stuck', { cluster }), { everyMs: POLL_MS });
  const { causes = [], namespaces = [], unreachable = [], notChecked = [] } = live.data ?? {};
  const byName = new Map(namespaces.map((each) => [`${each.cluster}/${each.name}`, each]));
  const found = causes.flatMap((cause) => {
    const held = cause.namespaces
      .filter((name) => matchesSearch(search, [name, cause.title]))
      .flatMap((name) => byName.get(`${cause.cluster}/${name}`) ?? []);
    return held.length > 0 ? [{ cause, held }] : [];
  });
  const where = unreachable.length > 0 ? ' in the clusters that answered' : '';
  return (
    <>
      <Title text="Stuck namespaces" />
      <p class="intro">
        {namespaces.length > 0 &&
          `Kubernetes has not finished deleting ${count(namespaces.length, 'namespace')}, for ${count(causes.length, 'cause')}. `}
        A teardown cleans up after a stuck namespace, and asks before it forces anything.
      </p>
      <Filters>
        <Search label="Search by namespace or cause" />
        <ClusterChoice />
      </Filters>
      <Trouble live={live} heartbeat={inbox} />
      <Listing title="Clusters that could not be listed" tone="failed" items={unreachable}>
        {(one) => `${one.cluster}: ${one.message}`}
      </Listing>
      {live.data && found.length === 0 && (
        <p class="empty">
          {causes.length > 0 ? 'Nothing matches.' : `No namespace is Terminating${where}.`}
        </p>
      )}
      {found.map(({ cause, held }) => (
        <CauseCard
          key={`${cause.cluster}/${cause.cause}/${cause.diagnosis?.status}`}
          cause={cause}
          held={held}
        />
      ))}
      <Listing title="Not checked" items={notChecked}>
        {(text) => text}
      </Listing>
    </>
  );
}

function CauseCard({ cause, held }: { cause: Cause; held: Namespace[] }) {
  const { cluster, title, reason, targets, leaks } = cause;
  const free = held.filter(isFree).slice(0, MAX_ADOPTED);
  return (
    <article class="card">
      <div class="heading">
        <h2>
          {title} <span class="muted">on {cluster}</span>
        </h2>
        {free.length > 1 && (
          <div class="actions">
            <PlanButton
              spec={{ cluster, ...adoptionScope(free) }}
              label={`Plan to finish ${count(free.length, 'namespace')}`}
              style="primary"
            />
          </div>
        )}
      </div>
      <p>{reason}</p>
      <div class="columns">
        <Listing title="Objects" items={targets} first={5}>
          {(target) => <Thing of={target} note={target.lastError} />}
        </Listing>
        <Listing title="Forcing may leave behind" items={leaks} first={5}>
          {(leak) => leak}
        </Listing>
      </div>
      <Table label={title} columns={COLUMNS} items={held} keyOf={({ uid }) => uid} first={10} />
    </article>
  );
}

const COLUMNS: Column<Namespace>[] = [
  { title: 'Namespace', cell: ({ name, teardownId }) => <Name text={name} id={teardownId} /> },
  {
    title: 'Terminating for',
    look: 'number',
    cell: ({ terminatingSince }) => <Elapsed from={terminatingSince} />,
  },
  {
    title: 'Status',
    look: 'wide',
    cell: ({ teardownId, cannotAdopt }) =>
      teardownId ? 'A teardown is running.' : (cannotAdopt ?? 'No teardown covers it.'),
  },
  {
    title: 'Actions',
    look: 'actions',
    cell: (one) =>
      one.teardownId ? (
        <a class="button" href={linkTo(one.teardownId)}>
          Open teardown
        </a>
      ) : (
        isFree(one) && (
          <PlanButton
            spec={{ cluster: one.cluster, ...adoptionScope([one]) }}
            label="Plan to finish"
            about={one.name}
          />
        )
      ),
  },
];
