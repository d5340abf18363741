import type { TtlRule } from '../config/janitor.ts';
import { BadInput } from '../errors.ts';
import { metadataPath, type PatchOp } from '../kubernetes/patch.ts';
import type { ExpiryCandidate } from './candidate.ts';
import { expiryAnnotations, expiryOf, type ExpiryMetadata } from './expiry.ts';
import { effectiveExpiry, EXTENDED_UNTIL } from './pull-request.ts';
import { formatTime, parseExpires } from './values.ts';

type LabelsAndAnnotations = Pick<ExpiryMetadata, 'labels' | 'annotations'>;

/** Throws unless there is an expiry to postpone: giving one to what has none would shorten its life. */
export function currentDeadline(environment: ExpiryCandidate, rules: readonly TtlRule[]): number {
  const { pullRequest } = environment;
  const known = effectiveExpiry(environment, rules);
  // It may be closed, and an outage of the code host must not keep anyone from saving it.
  const inDoubt = mayHaveClosed(environment) && known.type !== 'at';
  const expiry = inDoubt ? effectiveExpiry(asIfClosed(environment), rules) : known;
  const it = `The ${environment.kind} ${environment.name}`;
  if (environment.deleting) throw new BadInput(`${it} is already being deleted.`);
  if (expiry.type === 'unreadable') throw new BadInput(`${it} was not extended. ${expiry.reason}`);
  if (expiry.type === 'at' && expiry.at < Infinity) return expiry.at;
  if (pullRequest?.state === 'open')
    throw new BadInput(
      `${it} does not expire while its pull request is open, so there is nothing to extend.`,
    );
  throw new BadInput(`${it} never expires, so there is nothing to extend.`);
}

export function mayHaveClosed({ pullRequest }: ExpiryCandidate): boolean {
  return pullRequest?.url !== undefined && pullRequest.state !== 'open';
}

/** What an extension that must outlast the pull request is checked against. */
export function asIfClosed(environment: ExpiryCandidate): ExpiryCandidate {
  return { ...environment, pullRequest: { state: 'closed', url: '' } };
}

/** Counted from the expiry, or from now if that has passed. */
export function postponed(deadline: number, now: number, byMs: number): number {
  return Math.ceil((Math.max(deadline, now) + byMs) / 1000) * 1000;
}

/**
 * The labels and annotations with every expiry moved to `until`, so that they agree, and a
 * kube-janitor that still runs honours it too. `unwind/expires` is always set: it outlasts a
 * deployment that puts the old TTL back.
 */
export function withExpiry(metadata: ExpiryMetadata, until: number): LabelsAndAnnotations {
  const next = { labels: { ...metadata.labels }, annotations: { ...metadata.annotations } };
  const expiries = expiryAnnotations(metadata);
  // A label's value cannot hold a colon.
  const timePlace = metadata.kind === 'cluster' ? 'labels' : 'annotations';
  for (const { place, key, form } of expiries) {
    delete next[place][key];
    if (form === 'expires') next[timePlace][key] = formatTime(until);
    else next[place][key] = `${Math.ceil((until - Date.parse(metadata.createdAt ?? '')) / 1000)}s`;
  }
  if (!expiries.some(({ key }) => /^unwind.expires$/i.test(key)))
    next[timePlace]['unwind/expires'] = formatTime(until);
  return next;
}

/** For a closed pull request. It shortens no life, and gives no expiry to what has none. */
export function withPullRequestExtension(
  environment: ExpiryCandidate,
  rules: readonly TtlRule[],
  until: number,
): LabelsAndAnnotations {
  const byAge = expiryOf(environment, rules);
  const { labels, annotations } =
    byAge.type === 'at' && byAge.at < until ? withExpiry(environment, until) : environment;
  const earlier = parseExpires(annotations[EXTENDED_UNTIL] ?? '');
  const holds = earlier === 'never' || ('ms' in earlier && earlier.ms >= until);
  return {
    labels,
    annotations: holds ? annotations : { ...annotations, [EXTENDED_UNTIL]: formatTime(until) },
  };
}

/** The keys whose values differ, with no value for one that is to go. */
export function changes(
  before: LabelsAndAnnotations['labels'],
  after: LabelsAndAnnotations['labels'],
) {
  const keys = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  return keys.map((key) => [key, after[key]] as const);
}

/** Touches only the keys that differ. `raw` must be the object's own maps, absent where it has none. */
export function patchBetween(
  raw: Partial<LabelsAndAnnotations>,
  after: LabelsAndAnnotations,
): PatchOp[] {
  return (['labels', 'annotations'] as const).flatMap((place): PatchOp[] => {
    const before = raw[place];
    if (!before) return [{ op: 'add', path: `/metadata/${place}`, value: after[place] }];
    return changes(before, after[place]).map(([key, value]) => {
      const path = metadataPath(place, key);
      return value === undefined ? { op: 'remove', path } : { op: 'add', path, value };
    });
  });
}
