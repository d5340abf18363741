import { describePeriod, headlines, totalOf } from '../../../model/report/figures.ts';
import type { Report } from '../../../model/report/report.ts';
import { ClusterChoice, Filters } from '../filters.tsx';
import { useLive } from '../live.ts';
import { Listing, Title, Trouble } from '../parts.tsx';
import { useQuery, withQuery } from '../router.ts';
import { WeekChart } from './chart.tsx';
import { Downloads } from './downloads.tsx';
import { PeriodChoice } from './period.tsx';
import { Tables, WeekTable } from './tables.tsx';

export function ReportPage() {
  const [{ since, until, cluster }] = useQuery();
  const period = { since, until, cluster };
  const live = useLive<Report>(withQuery('v1/report', period), { isFinal: () => true });
  const report = live.data;
  return (
    <>
      <div class="heading">
        <Title text="Report" />
        {report && <Downloads period={period} />}
      </div>
      <Filters>
        <PeriodChoice />
        <ClusterChoice />
      </Filters>
      <Trouble live={live} />
      {report && <Figures report={report} />}
    </>
  );
}

function Figures({ report }: { report: Report }) {
  const { cluster, scoped, warnings, weeks } = report;
  return (
    <>
      <p class="muted">
        Teardowns requested {cluster && `on ${cluster} `}from {describePeriod(report)}.{' '}
        {scoped && 'Only those that you may view are counted.'}
      </p>
      <Listing title="These figures may be too low" tone="warning" items={warnings}>
        {(text) => text}
      </Listing>
      {totalOf(report.teardowns) === 0 ? (
        <p class="empty">No teardown was requested.</p>
      ) : (
        <>
          <dl class="figures">
            {headlines(report).map(({ title, value, note }) => (
              <div key={title} class="card">
                <dt>{title}</dt>
                <dd>
                  <b>{value}</b> <small>{note}</small>
                </dd>
              </div>
            ))}
          </dl>
          <section class="card">
            <h2>Teardowns by week</h2>
            <WeekChart weeks={weeks} />
            <WeekTable weeks={weeks} />
          </section>
          <Tables report={report} />
        </>
      )}
    </>
  );
}
