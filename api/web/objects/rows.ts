// Plans, receipts and restore reports as rows of one table, and how those rows are grouped.
import { describe, describeRelease } from '../../../model/describe.ts';
import type { Plan } from '../../../model/plan.ts';
import type { Receipt, RestoreReport } from '../../../model/receipt.ts';
import type { Resource } from '../../../model/resource.ts';
import { matchesSearch } from '../../../model/search.ts';

/** What most needs a reader's eye comes first. `tone` is the state whose colour it takes. */
export const OUTCOMES = {
  left: { label: 'left behind', tone: 'failed' },
  notKept: { label: 'not kept', tone: 'failed' },
  failed: { label: 'failed', tone: 'failed' },
  forced: { label: 'forced', tone: 'warning' },
  approval: { label: 'needs approval', tone: 'warning' },
  lost: { label: 'cannot be restored', tone: 'warning' },
  kept: { label: 'kept', tone: 'held' },
  keep: { label: 'to keep', tone: 'held' },
  changed: { label: 'changed', tone: 'pending' },
  change: { label: 'to change', tone: 'pending' },
  run: { label: 'to run', tone: 'pending' },
  skipped: { label: 'skipped', tone: 'pending' },
  remove: { label: 'to remove', tone: 'pending' },
  removed: { label: 'removed', tone: 'done' },
  restored: { label: 'restored', tone: 'done' },
} as const;
export type Outcome = keyof typeof OUTCOMES;
const ORDER = Object.keys(OUTCOMES);
const ROUTINE: Outcome[] = ['remove', 'removed', 'restored', 'skipped'];

export interface Row {
  resource: Resource;
  /** The heading of its Helm release. */
  release?: string;
  /** One object can have several, such as forced and removed. */
  outcomes: Outcome[];
  reason: string;
  /** Raw names, which come second to the reason. */
  details: string[];
}

type Entry = [resource: Resource, outcome: Outcome, reason: string, detail?: string];

const rank = (outcome?: Outcome) => ORDER.indexOf(outcome ?? '');

/** One row for each object, with all that is said of it. */
function toRows(entries: Entry[], plan?: Plan): Row[] {
  const releases = new Map<string, string>();
  const headings = new Map<string, string>();
  for (const release of plan?.releases ?? []) {
    const heading = describeRelease(release);
    headings.set(`${release.namespace}/${release.name}`, heading);
    for (const { uid } of [...release.objects, ...release.kept]) releases.set(uid, heading);
  }
  for (const { target, release } of plan?.steps ?? []) {
    if (release) releases.set(target.uid, headings.get(release) ?? `Helm release ${release}`);
  }
  const rows = new Map<string, Row>();
  for (const [resource, outcome, reason, detail] of entries.toSorted(
    (a, b) => rank(a[1]) - rank(b[1]),
  )) {
    // What a restore could not make has no UID.
    const key = `${resource.uid} ${describe(resource)}`;
    const release = releases.get(resource.uid);
    const row = rows.get(key) ?? { resource, release, outcomes: [], reason: '', details: [] };
    rows.set(key, row);
    if (!row.outcomes.includes(outcome)) row.outcomes.push(outcome);
    if (!row.reason.includes(reason)) row.reason = `${row.reason} ${reason}`.trim();
    if (detail && !row.details.includes(detail)) row.details.push(detail);
  }
  return [...rows.values()];
}

const explained = (list: (Resource & { reason: string })[] | undefined, outcome: Outcome) =>
  (list ?? []).map((one): Entry => [one, outcome, one.reason]);

export function planRows(plan: Plan): Row[] {
  const byAction = { delete: 'remove', stop: 'change', edit: 'change', run: 'run' } as const;
  const steps = plan.steps.flatMap(
    ({ target, action, reason, approval, approvalReason = '', alsoDeletes }): Entry[] => [
      [target, byAction[action], reason],
      ...(approval ? [[target, 'approval', approvalReason, approval] satisfies Entry] : []),
      ...explained(alsoDeletes, 'remove'),
    ],
  );
  const deleted = new Set(
    steps.filter(([, outcome]) => outcome === 'remove').map(([{ uid }]) => uid),
  );
  const installed = (plan.releases ?? [])
    .flatMap(({ objects }) => objects)
    .filter(({ uid }) => !deleted.has(uid))
    .map((one): Entry => [one, 'remove', 'It goes with its namespace or its owner.']);
  const rest = [...explained(plan.tagged, 'remove'), ...explained(plan.kept, 'keep')];
  return toRows([...steps, ...installed, ...rest], plan);
}

/** The plan, where there is one, gives each object's release and why it was to go. */
export function receiptRows(receipt: Receipt, plan?: Plan): Row[] {
  const planned = new Map<string, string>();
  for (const { action, target, reason, alsoDeletes = [] } of plan?.steps ?? []) {
    if (action === 'delete') planned.set(target.uid, reason);
    for (const other of alsoDeletes) planned.set(other.uid, other.reason);
  }
  const namespaces = new Set(
    receipt.deleted.filter(({ kind }) => kind === 'Namespace').map(({ name }) => name),
  );
  const forced = new Set(receipt.forced.map(({ uid }) => uid));
  const whyRemoved = ({ uid, namespace = '', system, by }: Receipt['deleted'][number]) => {
    // The plan's reason would tell of a controller that never finalized it.
    if (forced.has(uid)) return '';
    const reason = planned.get(uid);
    if (by === 'unwind') return reason ?? 'Unwind deleted it, as part of the environment.';
    if (!reason && system === 'kubernetes' && namespaces.has(namespace))
      return 'It went with its namespace or its owner.';
    return `Its controller removed it. ${reason ?? ''}`;
  };
  return toRows(
    [
      ...explained(receipt.leftBehind, 'left'),
      ...explained(receipt.notKept, 'notKept'),
      ...receipt.forced.map((one): Entry => [
        one,
        'forced',
        one.finalizer
          ? `${one.approvedBy} approved removing its finalizer, so its controller did not clean up after it.`
          : `${one.approvedBy} approved deleting it by force.`,
        one.finalizer,
      ]),
      ...explained(receipt.kept, 'kept'),
      ...receipt.changed.map((one): Entry => [one, 'changed', one.change]),
      ...receipt.deleted.map((one): Entry => [one, 'removed', whyRemoved(one)]),
      ...explained(receipt.taggedGone, 'removed'),
    ],
    plan,
  );
}

export function restoreRows(report: RestoreReport): Row[] {
  return toRows([
    ...explained(report.failed, 'failed'),
    ...explained(report.cannotRestore, 'lost'),
    ...explained(report.skipped, 'skipped'),
    ...report.restored.map((one): Entry => [one, 'restored', 'Created from the snapshot.']),
  ]);
}

/** The objects of one release and kind that met the same end. */
export interface RowGroup {
  key: string;
  rows: [Row, ...Row[]];
  /** Nothing in it needs a look, so it can start collapsed. */
  routine: boolean;
}

/** By release and then by kind, with whatever needs a look at the top. */
export function groupRows(rows: Row[]): RowGroup[] {
  const text = new Intl.Collator('en', { numeric: true }).compare;
  const worst = new Map<string | undefined, number>();
  for (const { release, outcomes } of rows)
    worst.set(release, Math.min(worst.get(release) ?? Infinity, rank(outcomes[0])));
  const sorted = rows.toSorted(
    (a, b) =>
      (worst.get(a.release) ?? 0) - (worst.get(b.release) ?? 0) ||
      Number(!a.release) - Number(!b.release) ||
      text(a.release ?? '', b.release ?? '') ||
      rank(a.outcomes[0]) - rank(b.outcomes[0]) ||
      text(a.resource.kind, b.resource.kind) ||
      text(describe(a.resource), describe(b.resource)),
  );
  const keyOf = (row: Row) => JSON.stringify([row.release, row.resource.kind, row.outcomes]);
  return [...Map.groupBy(sorted, keyOf)].map(([key, members]) => ({
    key,
    rows: members as RowGroup['rows'],
    routine: members.every(({ outcomes }) => outcomes.every((one) => ROUTINE.includes(one))),
  }));
}

/** Keeps the groups' order, so that typing never sorts again. Every word must be found. */
export function filterGroups(groups: RowGroup[], search: string, outcome?: Outcome): RowGroup[] {
  const matches = ({ resource, release, reason, details }: Row) =>
    matchesSearch(
      search,
      [describe(resource), release, reason, ...details],
      [resource.uid, resource.cloudId],
    );
  return groups.flatMap((group) => {
    if (outcome && !group.rows[0].outcomes.includes(outcome)) return [];
    const [first, ...rest] = group.rows.filter(matches);
    return first ? [{ ...group, rows: [first, ...rest] }] : [];
  });
}

/** How many rows have each outcome. Those in `always` are there even at zero, and come first. */
export function countOutcomes(rows: Row[], always: Outcome[]): Map<Outcome, number> {
  const counts = new Map(always.map((outcome) => [outcome, 0]));
  for (const { outcomes } of rows)
    for (const outcome of outcomes) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return counts;
}
