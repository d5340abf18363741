// Small pieces that every view uses.
import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { describe } from '../../model/describe.ts';
import { kindOfId } from '../../model/ids.ts';
import type { Resource } from '../../model/resource.ts';
import type { Live } from './live.ts';

const LABELS: Record<string, string> = { 'awaiting-approval': 'needs approval' };
export const labelOf = (state: string) => LABELS[state] ?? state;

export const number = (n: number) => n.toLocaleString('en');
export const linkTo = (id: string) => `#/${kindOfId(id) ?? 'teardown'}s/${encodeURIComponent(id)}`;

export function Badge({ state }: { state: string }) {
  return (
    <span class="badge" data-state={state}>
      {labelOf(state)}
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

export function Trouble({ live }: { live: Live<unknown> }) {
  if (!live.error) return live.data ? null : <p class="empty">Loading…</p>;
  return (
    <p class="notice" data-state="failed" role="alert">
      {live.error} {live.data !== undefined && 'What is shown may be out of date.'}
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

/** Moves through a paged list. `trail` holds the `after` of each page on the way here. */
export function Pager({
  trail,
  next,
  go,
}: {
  trail: string[];
  next?: string | null;
  go: (trail: string[]) => void;
}) {
  if (trail.length === 0 && !next) return null;
  return (
    <div class="actions">
      <button disabled={trail.length === 0} onClick={() => go(trail.slice(0, -1))}>
        Newer
      </button>
      <button disabled={!next} onClick={() => next && go([...trail, next])}>
        Older
      </button>
    </div>
  );
}
