import type { TtlRule } from '../config/janitor.ts';
import { BadInput } from '../errors.ts';
import type { PatchOp } from '../kubernetes/patch.ts';
import type { Sighting } from './candidate.ts';
import { expiryMarks, expiryOf, type Marked } from './expiry.ts';
import { formatTime } from './values.ts';

type Marks = Pick<Marked, 'labels' | 'annotations'>;

/** Throws unless there is an expiry to postpone: giving one to what has none would shorten its life. */
export function currentDeadline(sighting: Sighting, rules: readonly TtlRule[]): number {
  const expiry = expiryOf(sighting, rules);
  const it = `The ${sighting.kind} ${sighting.name}`;
  if (sighting.deleting) throw new BadInput(`${it} is already being deleted.`);
  if (expiry.type === 'unreadable') throw new BadInput(`${it} was not extended. ${expiry.reason}`);
  if (expiry.type === 'at' && expiry.at < Infinity) return expiry.at;
  throw new BadInput(`${it} never expires, so there is nothing to extend.`);
}

/** Counted from the expiry, or from now if that has passed. */
export function postponed(deadline: number, now: number, byMs: number): number {
  return Math.ceil((Math.max(deadline, now) + byMs) / 1000) * 1000;
}

/**
 * The labels and annotations with every expiry mark moved to `until`, so that they agree, and a
 * kube-janitor that still runs honours it too. `unwind/expires` is always set: it outlasts a
 * deployment that puts the old TTL back.
 */
export function marksUntil(marked: Marked, until: number): Marks {
  const next = { labels: { ...marked.labels }, annotations: { ...marked.annotations } };
  const marks = expiryMarks(marked);
  // A label's value cannot hold a colon.
  const timePlace = marked.kind === 'cluster' ? 'labels' : 'annotations';
  for (const { place, key, form } of marks) {
    delete next[place][key];
    if (form === 'expires') next[timePlace][key] = formatTime(until);
    else next[place][key] = `${Math.ceil((until - Date.parse(marked.createdAt ?? '')) / 1000)}s`;
  }
  if (!marks.some(({ key }) => /^unwind.expires$/i.test(key)))
    next[timePlace]['unwind/expires'] = formatTime(until);
  return next;
}

/** The keys whose values differ, with no value for one that is to go. */
export function changes(before: Marks['labels'], after: Marks['labels']) {
  const keys = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  return keys.map((key) => [key, after[key]] as const);
}

/** Touches only the keys that differ. `raw` must be the object's own maps, absent where it has none. */
export function patchBetween(raw: Partial<Marks>, after: Marks): PatchOp[] {
  return (['labels', 'annotations'] as const).flatMap((place): PatchOp[] => {
    const before = raw[place];
    if (!before) return [{ op: 'add', path: `/metadata/${place}`, value: after[place] }];
    return changes(before, after[place]).map(([key, value]) => {
      const path = `/metadata/${place}/${key.replaceAll('/', '~1')}`;
      return value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
    });
  });
}
