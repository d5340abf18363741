// Small pieces that every view uses.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { describe } from '../../model/describe.ts';
import { kindOfId } from '../../model/ids.ts';
import { formatCount } from '../../model/report/figures.ts';
import type { Resource } from '../../model/resource.ts';
import type { Live } from './live.ts';
import { stateLabel } from './state-label.ts';

export const number = formatCount;
export const linkTo = (id: string) => `#/${kindOfId(id) ?? 'teardown'}s/${encodeURIComponent(id)}`;

export function Badge({ state }: { state: string }) {
  return (
    <span class="badge" data-state={state}>
      {stateLabel(state)}
    </span>
  );
}

export function Time({ at }: { at: string }) {
  const text = new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  return (
    <time dateTime={at} title={at}>
      {text}
    </time>
  );
}

export function Title({ text }: { text: string }) {
  useEffect(() => void (document.title = `${text} · Unwind`), [text]);
  return <h1>{text}</h1>;
}

/** `heartbeat` is data that is polled often, and so shows sooner that the server has gone quiet. */
export function Trouble({ live, heartbeat }: { live: Live<unknown>; heartbeat?: Live<unknown> }) {
  const hasData = live.data !== undefined;
  const error = live.error ?? (hasData ? heartbeat?.error : undefined);
  if (!error) return hasData ? null : <p class="empty">Loading…</p>;
  return (
    <p class="notice" data-state="failed" role="alert">
      {error} {hasData && 'What is shown may be out of date.'}
    </p>
  );
}

interface SomeProps<T> {
  items: readonly T[];
  first?: number;
  children: (item: T) => ComponentChildren;
}

/** A list that draws its first few items, and more on request. */
export function Some<T>({ items, first = 10, children: draw }: SomeProps<T>) {
  const [shown, setShown] = useState(first);
  const left = items.length - shown;
  return (
    <>
      <ul class="items">
        {items.slice(0, shown).map((item, index) => (
          <li key={index}>{draw(item)}</li>
        ))}
      </ul>
      {left > 0 && (
        <button type="button" class="quiet" onClick={() => setShown(shown * 2 + 100)}>
          Show more ({number(left)} left)
        </button>
      )}
    </>
  );
}

/** A titled list, or nothing when it is empty. */
export function Listing<T>({
  title,
  tone,
  ...list
}: SomeProps<T> & { title: string; tone?: string }) {
  if (list.items.length === 0) return null;
  return (
    <section class={tone ? 'listing notice' : 'listing'} data-state={tone}>
      <h3>
        {title} <span class="count">{number(list.items.length)}</span>
      </h3>
      <Some {...list} />
    </section>
  );
}

export function Thing({ of, note }: { of: Resource; note?: string }) {
  return (
    <>
      <code>{describe(of)}</code> {note && <span class="muted">{note}</span>}
    </>
  );
}

/** A name, which is a link if there is a run to open. */
export function Name({ text, id }: { text: string; id?: string }) {
  return id ? (
    <a class="name" href={linkTo(id)}>
      {text}
    </a>
  ) : (
    <span class="name">{text}</span>
  );
}

/** The facts under a page's title. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }) {
  return (
    <dl class="run-facts">
      {Object.entries(of).map(
        ([term, value]) =>
          value && (
            <div key={term}>
              <dt>{term}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
