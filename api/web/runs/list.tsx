import { useState } from 'preact/hooks';
import { END_STATES, hasEnded } from '../../../model/run-state.ts';
import type { Teardown } from '../../../model/run.ts';
import type { Page } from '../../schemas.ts';
import { useLive } from '../live.ts';
import { Badge, labelOf, linkTo, Pager, Time, Title, Trouble } from '../parts.tsx';

export function RunList() {
  const [filter, setFilter] = useState({ name: '', state: '' });
  const [trail, setTrail] = useState<string[]>([]);
  const given = Object.entries({ ...filter, after: trail.at(-1) ?? '' }).filter(
    ([, value]) => value,
  );
  const page = useLive<Page<Teardown>>(`v1/teardowns?${new URLSearchParams(given).toString()}`);
  const narrow = (change: Partial<typeof filter>) => {
    setFilter({ ...filter, ...change });
    setTrail([]);
  };

  return (
    <>
      <div class="heading">
        <Title text="Teardowns" />
        <div class="actions" role="search">
          <input
            type="search"
            aria-label="Exact name"
            placeholder="Exact name"
            onChange={({ currentTarget }) => narrow({ name: currentTarget.value.trim() })}
          />
          <select
            aria-label="State"
            onChange={({ currentTarget }) => narrow({ state: currentTarget.value })}
          >
            <option value="">Any state</option>
            {['running', 'awaiting-approval', ...END_STATES].map((state) => (
              <option key={state} value={state}>
                {labelOf(state)}
              </option>
            ))}
          </select>
        </div>
      </div>
      <Trouble live={page} />
      {page.data?.items.length === 0 && (
        <p class="empty">No teardowns{page.data.next && ' among the recent ones'}.</p>
      )}
      <ul class="rows">
        {page.data?.items.map((run) => (
          <Row key={run.id} run={run} />
        ))}
      </ul>
      <Pager trail={trail} next={page.data?.next} go={setTrail} />
    </>
  );
}

function Row({ run }: { run: Teardown }) {
  const sum = (field: 'done' | 'total') => run.progress.reduce((n, phase) => n + phase[field], 0);
  return (
    <li>
      <a href={linkTo(run.id)}>
        <span>
          <strong>{run.name}</strong>
          <small>{run.cluster}</small>
        </span>
        <Badge state={run.state} />
        <span>
          <span class="message">{run.message}</span>
          {run.damaged && <small>Some of its documents in the archive are damaged.</small>}
          {!hasEnded(run.state) && sum('total') > 0 && (
            <progress aria-label="Steps done" value={sum('done')} max={sum('total')} />
          )}
        </span>
        <small class="when">
          <Time at={run.requestedAt} />
          <br />
          {run.requestedBy}
        </small>
      </a>
    </li>
  );
}
