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
  /** A `data-state` that colours the row's edge. */
  toneOf?: (item: T) => string | undefined;
  /** How many rows are drawn before "Show more". */
  first?: number;
}

/** On a phone each row becomes a card, headed by its first cell. Nothing is drawn for no rows. */
export function Table<T>({ label, columns, items, keyOf, toneOf, first = 50 }: Props<T>) {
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
            <tr key={keyOf?.(item) ?? index} data-state={toneOf?.(item)}>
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
