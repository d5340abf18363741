import { formatSeconds, totalOf } from '../../../model/report/figures.ts';
import type { Mention, Ranked, Report, Week } from '../../../model/report/report.ts';
import { Name, number, Some, Time } from '../parts.tsx';
import { Table, TableCard, type Column } from '../table.tsx';

const FIRST = 10;

function figure<T>(title: string, read: (item: T) => number, format = number): Column<T> {
  return { title, look: 'number', cell: (item) => format(read(item)) };
}

const WEEK: Column<Week>[] = [
  { title: 'Week of', cell: ({ start, partial }) => (partial ? `${start} (part)` : start) },
  figure('Teardowns', ({ teardowns }) => totalOf(teardowns)),
  figure('Completed', ({ teardowns }) => teardowns.completed ?? 0),
  figure('Removed', ({ removed }) => removed),
  figure('Cleaned up', ({ cleanedUp }) => cleanedUp),
  figure('Forced', ({ forced }) => forced),
  figure('May have leaked', ({ mayHaveLeaked }) => mayHaveLeaked),
  figure('Waiting', ({ waitingSeconds }) => waitingSeconds, formatSeconds),
];

const ranked = (title: string): Column<Ranked & { controllers?: string[] }>[] => [
  {
    title,
    look: 'wide',
    cell: ({ name, controllers }) => (
      <>
        {name} {controllers && <small>{controllers.join(', ') || 'No controller is known.'}</small>}
      </>
    ),
  },
  figure('Teardowns', ({ teardowns }) => teardowns),
  figure('Objects', ({ objects }) => objects),
  figure('Forced', ({ forced }) => forced),
  figure('Waiting', ({ waitingSeconds }) => waitingSeconds, formatSeconds),
];

const MENTION: Column<Mention>[] = [
  {
    title: 'Environment',
    cell: ({ id, name, cluster, pruned }) => (
      <>
        <Name text={name} id={pruned ? undefined : id} />
        <small>{cluster}</small>
      </>
    ),
  },
  { title: 'Requested', cell: ({ requestedAt }) => <Time at={requestedAt} /> },
  {
    title: 'What',
    look: 'wide',
    cell: ({ details, count }) => (
      <>
        <Some items={details}>{(text) => text}</Some>
        {count > details.length && <small>and {number(count - details.length)} more</small>}
      </>
    ),
  },
];

export function WeekTable({ weeks }: { weeks: Week[] }) {
  return <Table label="By week" columns={WEEK} items={weeks.toReversed()} first={6} />;
}

export function Tables({ report }: { report: Report }) {
  const mentions = (label: string, { teardowns, newest }: Report['forcedIn']) => (
    <TableCard label={label} columns={MENTION} items={newest} total={teardowns} first={FIRST} />
  );
  return (
    <>
      <div class="pair">
        <ByKind title="Removed, by kind" counts={report.removed} />
        <ByKind title="Cleaned up in a controller's place" counts={report.cleanedUp} />
      </div>
      <TableCard
        label="Finalizers that held up most teardowns"
        columns={ranked('Finalizer')}
        items={report.finalizers}
        first={FIRST}
      />
      <TableCard
        label="Controllers that held up most teardowns"
        columns={ranked('Controller')}
        items={report.controllers}
        first={FIRST}
      />
      {mentions('Teardowns that forced something', report.forcedIn)}
      {mentions('Teardowns that may have leaked', report.mayHaveLeakedIn)}
    </>
  );
}

function ByKind({ title, counts }: { title: string; counts: Record<string, number> }) {
  const most = Math.max(...Object.values(counts));
  return (
    <section class="card kinds">
      <h2>{title}</h2>
      {totalOf(counts) === 0 && <p class="muted">Nothing.</p>}
      <Some items={Object.entries(counts)} first={FIRST}>
        {([kind, n]) => (
          <>
            <span>{kind}</span>
            <i style={{ width: `${(100 * n) / most}%` }} />
            <b>{number(n)}</b>
          </>
        )}
      </Some>
    </section>
  );
}
