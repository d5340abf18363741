// Controls whose values are kept in the address.
import type { ComponentChildren } from 'preact';
import type { Clusters } from '../schemas.ts';
import { useLive } from './live.ts';
import { number } from './parts.tsx';
import { useQuery, withQuery } from './router.ts';

/** Any other filter starts again from the first page. */
const FIRST_PAGE = { after: undefined };

export function Filters({ children }: { children: ComponentChildren }) {
  return (
    <div class="filters" role="search">
      {children}
    </div>
  );
}

export function Search({ label }: { label: string }) {
  const [{ search = '' }, change] = useQuery();
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      maxLength={200}
      value={search}
      onInput={({ currentTarget }) =>
        change({ ...FIRST_PAGE, search: currentTarget.value }, { replace: true })
      }
    />
  );
}

/** Values and their texts. The first is the default. */
type Options = [value: string, text: string][];

export function Choice({
  name,
  label,
  options,
}: {
  name: string;
  label: string;
  options: Options;
}) {
  const [query, change] = useQuery();
  const value = query[name] ?? options[0]?.[0] ?? '';
  // A link can hold a value that is not on offer, and that filter must not be hidden.
  const all = options.some(([one]) => one === value) ? options : [...options, [value, value]];
  return (
    <select
      aria-label={label}
      value={value}
      onChange={({ currentTarget }) => change({ ...FIRST_PAGE, [name]: currentTarget.value })}
    >
      {all.map(([one, text]) => (
        <option key={one} value={one}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** The configured clusters that the caller may view. */
export function useClusters(): string[] | undefined {
  const { data } = useLive<Clusters>('v1/clusters', { isFinal: () => true });
  return data?.items.map(({ name }) => name);
}

export function ClusterChoice() {
  const named: Options = (useClusters() ?? []).map((name) => [name, name]);
  return <Choice name="cluster" label="Cluster" options={[['', 'All clusters'], ...named]} />;
}

/** One choice among a few, each with its count. The empty value stands for all. */
export function Tabs({
  name,
  tabs,
}: {
  name: string;
  tabs: { value: string; label: string; count?: number }[];
}) {
  const [query, change] = useQuery();
  return (
    <div class="tabs" role="group" aria-label="Show only">
      {tabs.map(({ value, label, count }) => (
        <button
          key={value}
          aria-pressed={value === (query[name] ?? '')}
          onClick={() => change({ ...FIRST_PAGE, [name]: value })}
        >
          {label} {count !== undefined && <span class="count">{number(count)}</span>}
        </button>
      ))}
    </div>
  );
}

/** Moves through a paged list. Back leads to the page before. */
export function Pager({ path, next }: { path: string; next?: string | null }) {
  const [query] = useQuery();
  if (!query.after && !next) return null;
  const link = (text: string, after?: string) => (
    <a class="button" href={withQuery(path, { ...query, after })} onClick={() => scrollTo(0, 0)}>
      {text}
    </a>
  );
  return (
    <div class="actions">
      {query.after && link('Newest')}
      {next && link('Older', next)}
    </div>
  );
}
