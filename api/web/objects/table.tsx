import { Fragment } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { number } from '../parts.tsx';
import { countOutcomes, filterGroups, groupRows, OUTCOMES } from './rows.ts';
import type { Outcome, Row, RowGroup } from './rows.ts';

/** A group with more rows than this gets a row of its own, which opens it. */
const FEW = 3;
const FIRST_GROUPS = 40;
const FIRST_ROWS = 10;
const MORE = 100;

/** Objects by release and kind. Its size on the page does not depend on how many there are. */
export function ObjectTable({
  label,
  rows,
  always,
}: {
  label: string;
  rows: Row[];
  /** The outcomes whose count is worth showing even when it is zero. */
  always: Outcome[];
}) {
  const [search, setSearch] = useState('');
  const [only, setOnly] = useState<Outcome>();
  const [shown, setShown] = useState(FIRST_GROUPS);
  const all = useMemo(() => groupRows(rows), [rows]);
  const counts = useMemo(() => [...countOutcomes(rows, always)], [rows]);
  const groups = useMemo(() => filterGroups(all, search, only), [all, search, only]);
  if (rows.length === 0) return null;

  const found = groups.reduce((n, group) => n + group.rows.length, 0);
  const hasReleases = rows.some(({ release }) => release);
  const byRelease = Map.groupBy(groups.slice(0, shown), ({ rows: [first] }) => first.release);
  const narrowed = search.trim() !== '' || only !== undefined;
  return (
    <div class="objects">
      <div class="outcomes" role="group" aria-label="Show only">
        {counts.map(([outcome, n]) => (
          <button
            key={outcome}
            type="button"
            data-state={n > 0 ? OUTCOMES[outcome].tone : 'pending'}
            aria-pressed={only === outcome}
            disabled={n === 0}
            onClick={() => setOnly(only === outcome ? undefined : outcome)}
          >
            <b>{number(n)}</b> <span>{OUTCOMES[outcome].label}</span>
          </button>
        ))}
      </div>
      <div class="find">
        <input
          type="search"
          aria-label={`Filter the ${label.toLowerCase()}`}
          placeholder="Filter by name, kind or reason"
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
        <small role="status">
          {narrowed && `${number(found)} of `}
          {number(rows.length)} listed
        </small>
      </div>
      {found === 0 && <p class="muted">Nothing matches.</p>}
      <table aria-label={label} hidden={found === 0}>
        <thead>
          <tr>
            <th scope="col">Kind</th>
            <th scope="col">Name</th>
            <th scope="col">Outcome</th>
            <th scope="col">Reason</th>
          </tr>
        </thead>
        {[...byRelease].map(([release, ofRelease]) => (
          <tbody key={release ?? ''}>
            {hasReleases && (
              <tr class="release">
                <th scope="rowgroup" colSpan={4}>
                  {release ?? 'Not in a Helm release'}
                </th>
              </tr>
            )}
            {ofRelease.map((group) => (
              <Group key={group.key} group={group} alone={narrowed && groups.length <= FEW} />
            ))}
          </tbody>
        ))}
      </table>
      {groups.length > shown && (
        <button type="button" class="quiet" onClick={() => setShown(shown + MORE)}>
          Show more kinds ({number(groups.length - shown)} left)
        </button>
      )}
    </div>
  );
}

function Group({ group: { rows, routine }, alone }: { group: RowGroup; alone: boolean }) {
  const [toggled, setToggled] = useState<boolean>();
  const [shown, setShown] = useState(FIRST_ROWS);
  if (rows.length <= FEW) return <>{rows.map((row, index) => line(row, index))}</>;

  const open = toggled ?? (alone || !routine);
  const [first] = rows;
  const reasons = new Set(rows.map(({ reason }) => reason)).size;
  return (
    <>
      <tr class="several">
        <td class="kind">{first.resource.kind}</td>
        <td class="name">
          <button
            type="button"
            class="quiet"
            aria-expanded={open}
            aria-label={`${first.resource.kind}: ${number(rows.length)} objects`}
            onClick={() => setToggled(!open)}
          >
            {number(rows.length)} objects
          </button>
        </td>
        {badges(first)}
        <td class="reason">
          {reasons === 1 ? first.reason : <span class="muted">Their reasons differ.</span>}
        </td>
      </tr>
      {open &&
        rows.slice(0, shown).map((row, index) => line(row, index, { saysReason: reasons > 1 }))}
      {open && rows.length > shown && (
        <tr class="member">
          <td class="kind" />
          <td class="name" colSpan={3}>
            <button type="button" class="quiet" onClick={() => setShown(shown + MORE)}>
              Show more ({number(rows.length - shown)} left)
            </button>
          </td>
        </tr>
      )}
    </>
  );
}

/** A `member` is under its group's row, which has said what they share. */
function line(row: Row, key: number, member?: { saysReason: boolean }) {
  const { kind, namespace, name, uid, cloudId = name } = row.resource;
  return (
    <tr key={key} class={member && 'member'}>
      <td class="kind">{!member && kind}</td>
      <td class="name" title={uid}>
        {namespace && <span class="muted">{namespace}/</span>}
        {name}
        {cloudId !== name && <code>{cloudId}</code>}
      </td>
      {member ? <td class="outcome" /> : badges(row)}
      <td class="reason">
        {member?.saysReason !== false && row.reason}
        {row.details.length > 0 && <code>{row.details.join(', ')}</code>}
      </td>
    </tr>
  );
}

function badges({ outcomes }: Row) {
  return (
    <td class="outcome">
      {outcomes.map((outcome) => (
        <Fragment key={outcome}>
          <span class="badge" data-state={OUTCOMES[outcome].tone}>
            {OUTCOMES[outcome].label}
          </span>{' '}
        </Fragment>
      ))}
    </td>
  );
}
