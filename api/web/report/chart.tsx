import { STATES, totalOf } from '../../../model/report/figures.ts';
import type { Week } from '../../../model/report/report.ts';
import { number } from '../parts.tsx';
import { stateLabel } from '../state-label.ts';

/** With more weeks than this, only every few have room for their date. */
const MOST_DATES = 7;
const DAY = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

/** Teardowns in each week, stacked by outcome. */
export function WeekChart({ weeks }: { weeks: Week[] }) {
  const top = roundUp(Math.max(...weeks.map(({ teardowns }) => totalOf(teardowns))));
  const states = STATES.filter((state) => weeks.some(({ teardowns }) => teardowns[state]));
  const every = Math.ceil(weeks.length / MOST_DATES);
  return (
    <figure class="chart">
      <div class="scale" aria-hidden="true">
        {[top, top / 2, 0].map((n) => (
          <span key={n}>{number(n)}</span>
        ))}
      </div>
      <div class="weeks">
        {weeks.map(({ start, partial, teardowns }, index) => {
          const total = totalOf(teardowns);
          const present = states
            .map((state) => [state, teardowns[state] ?? 0] as const)
            .filter(([, n]) => n > 0);
          const said = present.map(([state, n]) => `${number(n)} ${stateLabel(state)}`).join(', ');
          const label = `${partial ? 'Part of the week' : 'Week'} of ${start}: ${said || 'none'}`;
          return (
            <div key={start} class="week" role="img" aria-label={label} title={label}>
              <div class="stack" style={{ height: `${(100 * total) / top}%` }}>
                {total > 0 && <b>{number(total)}</b>}
                {present.map(([state, n]) => (
                  <i key={state} data-outcome={state} style={{ flexGrow: n }} />
                ))}
              </div>
              {index % every === 0 && (
                <small class={index % (2 * every) ? 'minor' : undefined}>
                  {DAY.format(new Date(start))}
                </small>
              )}
            </div>
          );
        })}
      </div>
      <figcaption>
        {states.map((state) => (
          <span key={state}>
            <i data-outcome={state} /> {stateLabel(state)}
          </span>
        ))}
      </figcaption>
    </figure>
  );
}

/** The top of the scale: a round number whose half is whole too. */
function roundUp(n: number): number {
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(n / 2)));
  return Math.max(step, Math.ceil(n / step) * step);
}
