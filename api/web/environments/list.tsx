// What exists now, what expires next and why, and the way to a plan.
import { useMemo, useState } from 'preact/hooks';
import type { Environment, Environments } from '../../../model/environments.ts';
import { parseClusterLabel } from '../../../model/input/cluster-label.ts';
import { matchesSearch } from '../../../model/search.ts';
import type { Extension } from '../../../model/sweep/sweep.ts';
import { scopeOf } from '../../sweeps/visible.ts';
import { ClusterChoice, Filters, Search, Tabs } from '../filters.tsx';
import { useLive, type Live } from '../live.ts';
import { linkTo, Listing, Name, Time, Title, Trouble } from '../parts.tsx';
import { PlanButton } from '../plans/plan-button.tsx';
import { useMay } from '../rights.ts';
import { useQuery, withQuery } from '../router.ts';
import { Table, type Column } from '../table.tsx';
import { Ago, When } from '../time.tsx';
import { byExpiry, groupOf, GROUPS, whyOf, type Group } from './expiry.ts';
import { Extend } from './extend.tsx';

/** Each answer lists every cluster's namespaces. */
const POLL_MS = 30_000;

const keyOf = ({ kind, cluster, name }: Environment) => `${kind}/${cluster}/${name}`;

export function EnvironmentList({ inbox }: { inbox: Live<unknown> }) {
  const [{ search = '', cluster, show }] = useQuery();
  const live = useLive<Environments>(withQuery('v1/environments', { cluster }), {
    everyMs: POLL_MS,
  });
  const { items, unreachable = [], nextSweepAt } = live.data ?? {};
  const sorted = useMemo(() => byExpiry(items ?? []), [items]);
  const found = sorted.filter((one) => matchesSearch(search, [one.name, one.cluster]));
  const groups = Object.groupBy(found, (one) => groupOf(one, Date.now()));
  const shown = show ? (groups[show as Group] ?? []) : found;

  // The dialog is kept here, because an extension can move its row out of view.
  const [extending, setExtending] = useState<string>();
  const [extended, setExtended] = useState<Extension>();
  const chosen = sorted.find((one) => keyOf(one) === extending);
  const actions: Column<Environment> = {
    title: 'Actions',
    look: 'actions',
    cell: (one) => <Actions of={one} onExtend={() => setExtending(keyOf(one))} />,
  };

  return (
    <>
      <Title text="Environments" />
      <p class="intro">
        What expires next comes first.{' '}
        {nextSweepAt && (
          <>
            The next sweep is <Ago at={nextSweepAt} />, and tears down what has expired by then.
          </>
        )}
      </p>
      <Filters>
        <Search label="Search by name" />
        <ClusterChoice />
      </Filters>
      <Tabs
        name="show"
        tabs={[
          { value: '', label: 'all', count: items && found.length },
          ...Object.entries(GROUPS).map(([value, label]) => ({
            value,
            label,
            count: items && (groups[value as Group]?.length ?? 0),
          })),
        ]}
      />
      <Trouble live={live} heartbeat={inbox} />
      <Listing title="Could not be listed" tone="failed" items={unreachable}>
        {({ name, message }) => `${name}: ${message}`}
      </Listing>
      {extended && (
        <p class="notice" data-state="completed" role="status">
          {extended.name} now expires on <Time at={extended.expiresAt} />.
        </p>
      )}
      {items && shown.length === 0 && <p class="empty">No environment matches.</p>}
      <Table label="Environments" columns={[...COLUMNS, actions]} items={shown} keyOf={keyOf} />
      {chosen && (
        <Extend
          environment={chosen}
          onSent={live.refresh}
          onExtended={setExtended}
          onClose={() => setExtending(undefined)}
        />
      )}
    </>
  );
}

const TONES: Partial<Record<Group, string>> = {
  expired: 'warning',
  protected: 'pending',
  going: 'running',
};

const COLUMNS: Column<Environment>[] = [
  {
    title: 'Environment',
    cell: ({ name, cluster, kind, teardownId }) => (
      <>
        <Name text={name} id={teardownId} />
        <small>{kind === 'cluster' ? `the whole of ${cluster}` : cluster}</small>
      </>
    ),
  },
  { title: 'Created', cell: ({ createdAt }) => createdAt && <Ago at={createdAt} /> },
  { title: 'Expires', cell: ({ expiresAt }) => expiresAt && <When at={expiresAt} /> },
  {
    title: 'Why',
    look: 'wide',
    cell: (one) => {
      const group = groupOf(one, Date.now());
      return (
        <>
          {TONES[group] && (
            <span class="badge" data-state={TONES[group]}>
              {GROUPS[group]}
            </span>
          )}{' '}
          {whyOf(one) || (group === 'lasting' && <span class="muted">It has no expiry.</span>)}
        </>
      );
    },
  },
];

function Actions({ of: one, onExtend }: { of: Environment; onExtend: () => void }) {
  const may = useMay();
  const { name, kind, teardownId, expiresAt, deleting, protection } = one;
  if (teardownId) {
    return (
      <a class="button" href={linkTo(teardownId)}>
        Open teardown
      </a>
    );
  }
  const mayPlan = may('requester', scopeOf(one));
  const mayExtend = mayPlan || may('approver', scopeOf(one));
  const whole = kind === 'cluster' && { deleteCluster: true, confirm: name };
  // A pull request that could not be read may be closed, and its preview can still be saved.
  const mayExpire = expiresAt !== undefined || (one.pullRequest && one.problem);
  return (
    <>
      {mayExtend && mayExpire && !deleting && (
        <button aria-label={`Extend: ${name}`} aria-haspopup="dialog" onClick={onExtend}>
          Extend
        </button>
      )}
      {mayPlan && !protection && (
        <PlanButton
          spec={{ name, cluster: parseClusterLabel(one.cluster), ...whole }}
          label="Plan teardown"
          about={name}
        />
      )}
    </>
  );
}
