import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { number } from './parts.tsx';

export interface Column<T> {
  title: string;
  cell: (item: T) => ComponentChildren;
  /** `wide` takes the spare room, `number` aligns right, and `actions` has no visible heading. */
  look?: 'wide' | 'number' | 'actions';
}

interface Props<T> {
  /** Read out by screen readers, and not shown. */
  label: string;
  columns: Column<T>[];
  items: readonly T[];
  keyOf?: (item: T) => string;
  /** How many rows are drawn before "Show more". */
  first?: number;
}

/** On a phone each row becomes a card, headed by its first cell. Nothing is drawn for no rows. */
export function Table<T>({ label, columns, items, keyOf, first = 50 }: Props<T>) {
  const [shown, setShown] = useState(first);
  if (items.length === 0) return null;
  const left = items.length - shown;
  return (
    <div class="table">
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} scope="col" class={look}>
                <span>{title}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.slice(0, shown).map((item, index) => (
            <tr key={keyOf?.(item) ?? index}>
              {columns.map(({ title, look, cell }) => (
                <td key={title} class={look} data-title={title}>
                  {cell(item)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {left > 0 && (
        <button type="button" class="quiet more" onClick={() => setShown(shown * 2 + 100)}>
          Show more ({number(left)} left)
        </button>
      )}
    </div>
  );
}

/** A table under its label and its number of rows, which is `total` if only some are given. */
export function TableCard<T>({ total, ...table }: Props<T> & { total?: number }) {
  const { label, items } = table;
  if (items.length === 0) return null;
  return (
    <section class="card">
      <h2>
        {label} <span class="count">{number(total ?? items.length)}</span>
      </h2>
      <Table {...table} />
      {total !== undefined && total > items.length && (
        <p class="muted">Only the newest {number(items.length)} are listed.</p>
      )}
    </section>
  );
}
