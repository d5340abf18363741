import { Failure, useAction } from '../action.tsx';
import { send } from '../http.ts';
import { withQuery, type Query } from '../router.ts';

const FILES: [label: string, name: string, query: Query][] = [
  ['JSON', 'unwind-report.json', {}],
  ['CSV of totals', 'unwind-totals.csv', { format: 'csv' }],
  ['CSV of teardowns', 'unwind-teardowns.csv', { format: 'csv', table: 'teardowns' }],
];

/** Buttons and not links, since a link cannot send the token. */
export function Downloads({ period }: { period: Query }) {
  const { start, busy, error } = useAction();
  const download = async (name: string, query: Query) => {
    const file = await (await send(withQuery('v1/report', { ...period, ...query }))).blob();
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement('a'), { href, download: name }).click();
    URL.revokeObjectURL(href);
  };
  return (
    <div class="actions" role="group" aria-label="Download">
      {FILES.map(([label, name, query]) => (
        <button key={name} aria-disabled={busy} onClick={() => start(() => download(name, query))}>
          <span aria-hidden="true">↓</span> {label}
        </button>
      ))}
      <Failure error={error} />
    </div>
  );
}
