import { useMemo } from 'preact/hooks';
import type { RestoreReport } from '../../../model/receipt.ts';
import type { Teardown } from '../../../model/run.ts';
import type { Page, RestoreWithReport } from '../../schemas.ts';
import { useLive } from '../live.ts';
import { restoreRows } from '../objects/rows.ts';
import { ObjectTable } from '../objects/table.tsx';
import { linkTo, Listing } from '../parts.tsx';
import { withQuery } from '../router.ts';
import { Ago } from '../time.tsx';
import { RunBadge } from './outcome.tsx';

const POLL_MS = 15_000;

export function ReportCard({ report }: { report: RestoreReport }) {
  const rows = useMemo(() => restoreRows(report), [report]);
  return (
    <section class="card">
      <h2>Report</h2>
      <Listing title="Warnings" tone="warning" items={report.warnings ?? []}>
        {(text) => text}
      </Listing>
      <ObjectTable label="Report" rows={rows} always={['restored', 'skipped', 'lost', 'failed']} />
    </section>
  );
}

/** Links to the restores of a teardown. */
export function Restores({ of: { id, name, cluster } }: { of: Teardown }) {
  const path = withQuery('v1/restores', { name, cluster });
  const { data } = useLive<Page<RestoreWithReport>>(path, { everyMs: POLL_MS });
  const restores = data?.items.filter(({ teardownId }) => teardownId === id) ?? [];
  return (
    <Listing title="Restores" tone="running" items={restores} first={3}>
      {(restore) => (
        <>
          <a href={linkTo(restore.id)}>
            Restore by {restore.requestedBy}, <Ago at={restore.requestedAt} />
          </a>{' '}
          <RunBadge run={restore} />
        </>
      )}
    </Listing>
  );
}
