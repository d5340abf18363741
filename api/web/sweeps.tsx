import { useState } from 'preact/hooks';
import type { Expired, Skipped, Sweep } from '../../model/sweep/sweep.ts';
import type { Page } from '../schemas.ts';
import { useLive } from './live.ts';
import { Badge, linkTo, Listing, Pager, Time, Title, Trouble } from './parts.tsx';

const titleOf = ({ dryRun, trigger }: Sweep) => {
  if (dryRun) return 'Dry run';
  return trigger === 'schedule' ? 'Scheduled sweep' : 'Sweep on demand';
};

export function SweepList() {
  const [trail, setTrail] = useState<string[]>([]);
  const after = trail.length > 0 ? `&after=${trail.at(-1)}` : '';
  const page = useLive<Page<Sweep>>(`v1/sweeps?limit=20${after}`, { everyMs: 5000 });
  return (
    <>
      <Title text="Sweeps" />
      <Trouble live={page} />
      {page.data?.items.length === 0 && <p class="empty">No sweeps.</p>}
      <ul class="rows">
        {page.data?.items.map((sweep) => (
          <li key={sweep.id}>
            <a href={linkTo(sweep.id)}>
              <span>
                <strong>{titleOf(sweep)}</strong>
                <small>{sweep.id}</small>
              </span>
              <Badge state={sweep.state} />
              <span class="message">{sweep.message}</span>
              <small class="when">
                <Time at={sweep.requestedAt} />
                <br />
                {sweep.requestedBy}
              </small>
            </a>
          </li>
        ))}
      </ul>
      <Pager trail={trail} next={page.data?.next} go={setTrail} />
    </>
  );
}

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
      <p class="facts">
        <span>by {sweep.requestedBy}</span>
        <Time at={sweep.requestedAt} />
        <code>{id}</code>
        {sweep.sweepId && <a href={linkTo(sweep.sweepId)}>The list that was reviewed</a>}
      </p>
      <Trouble live={live} />
      <div class="card">
        <p role="status">{sweep.message}</p>
        <Listing title="Expired" items={sweep.expired} first={100}>
          {(one) => (
            <>
              <Environment of={one} /> {one.state && <Badge state={one.state} />}
            </>
          )}
        </Listing>
        <Listing title="Skipped" items={sweep.skipped} first={50}>
          {(one) => <Environment of={one} />}
        </Listing>
        <Listing title="Expires next" items={sweep.upcoming ?? []} first={10}>
          {(one) => (
            <>
              <Environment of={one} /> <Time at={one.expiresAt} />
            </>
          )}
        </Listing>
      </div>
    </>
  );
}

function Environment({ of: { name, cluster, reason, teardownId } }: { of: Expired | Skipped }) {
  return (
    <>
      <strong>{teardownId ? <a href={linkTo(teardownId)}>{name}</a> : name}</strong> on {cluster}{' '}
      <span class="muted">{reason}</span>
    </>
  );
}
