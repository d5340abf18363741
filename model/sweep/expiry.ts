import type { TtlRule } from '../config/janitor.ts';
import { durationInWords } from '../relative-time.ts';
import { matchesSelector, parseSelector } from '../selector.ts';
import { matchesPattern, shorten } from '../text.ts';
import type { ExpiryCandidate } from './candidate.ts';
import { LAST_TIME, parseExpires, parseTtl } from './values.ts';

export type ExpiryMetadata = Pick<
  ExpiryCandidate,
  'kind' | 'name' | 'labels' | 'annotations' | 'createdAt'
>;

/** A TTL or an expiry time. A label or a cluster's tag serves as well as an annotation. */
export interface ExpiryAnnotation {
  place: 'labels' | 'annotations';
  key: string;
  form: 'ttl' | 'expires';
  text: string;
}

/** `from` is when the first annotation runs out, and `at` the last. They differ only with both forms. */
export type Expiry =
  | { type: 'none' }
  | { type: 'never'; reason: string; despite?: string }
  | { type: 'unreadable'; reason: string }
  | {
      type: 'at';
      from: number;
      at: number;
      reason: string;
      /** The reason, as a sentence for someone who does not know the annotations. */
      explanation: string;
      pullRequest?: string;
    };

export function expiryAnnotations(metadata: Omit<ExpiryMetadata, 'name'>): ExpiryAnnotation[] {
  // Azure forbids `/` in a tag's name, and ignores its case.
  const pattern =
    metadata.kind === 'cluster'
      ? /^(unwind|janitor)[/-](ttl|expires)$/i
      : /^(unwind|janitor)\/(ttl|expires)$/;
  return (['labels', 'annotations'] as const).flatMap((place) =>
    Object.entries(metadata[place])
      .filter(([key]) => pattern.test(key))
      .map(([key, text]) => ({ place, key, text, form: /ttl$/i.test(key) ? 'ttl' : 'expires' })),
  );
}

/** When it expires: by its own annotations, or with none of them by the first rule that matches. */
export function expiryOf(metadata: ExpiryMetadata, rules: readonly TtlRule[]): Expiry {
  const own = expiryAnnotations(metadata).map(({ place, key, text, form }) => ({
    form,
    origin: `its ${metadata.kind === 'cluster' ? 'tag' : place.slice(0, -1)} ${key}`,
    source: `${key}=${JSON.stringify(shorten(text, 60))}`,
    value: form === 'ttl' ? parseTtl(text, /^janitor/i.test(key)) : parseExpires(text),
  }));
  const readings = own.length > 0 ? own : byRule(metadata, rules);
  if (readings.length === 0) return { type: 'none' };

  const deadlines = new Map<string, number>();
  const explanations = new Map<number, string>();
  const reason = [...new Set(readings.map(({ source }) => source))].join(' and ');
  for (const { form, source, origin, value } of readings) {
    if (value !== 'never' && 'problem' in value) return unreadable(`${source} ${value.problem}`);
    const start = form === 'ttl' ? Date.parse(metadata.createdAt ?? '') : 0;
    if (value !== 'never' && form === 'ttl' && !(start > 0))
      return unreadable(`${source} needs a creation time, and there is none`);
    const deadline =
      value === 'never' || start + value.ms > LAST_TIME ? Infinity : start + value.ms;
    if ((deadlines.get(form) ?? deadline) !== deadline) return unreadable(`${reason} disagree`);
    deadlines.set(form, deadline);
    // An extension writes both forms, and the time is the one that a person chose.
    if (form === 'expires') explanations.set(deadline, `The time is set by ${origin}.`);
    else if (value !== 'never' && !explanations.has(deadline))
      explanations.set(deadline, `It may live for ${durationInWords(value.ms)}, by ${origin}.`);
  }
  const from = Math.min(...deadlines.values());
  if (from === Infinity) return { type: 'never', reason };
  const at = Math.max(...deadlines.values());
  return { type: 'at', from, at, reason, explanation: explanations.get(at) ?? '' };
}

/** Whether a namespace that was created now, with these annotations, would have expired already. */
export function hasExpiredByAnnotation(
  { labels, annotations }: Pick<ExpiryMetadata, 'labels' | 'annotations'>,
  now: number,
): boolean {
  const createdAt = new Date(now).toISOString();
  const expiry = expiryOf({ kind: 'namespace', name: '', labels, annotations, createdAt }, []);
  return expiry.type === 'at' && expiry.at < now;
}

export function unreadable(why: string): Expiry {
  return { type: 'unreadable', reason: `Its expiry cannot be read: ${why}.` };
}

function byRule({ kind, name, labels }: ExpiryMetadata, rules: readonly TtlRule[]) {
  const rule = rules.find(
    ({ match = '*', selector }) =>
      matchesPattern(name, match) &&
      (selector === undefined ||
        matchesSelector(labels, { matchExpressions: parseSelector(selector) })),
  );
  if (!rule || kind !== 'namespace') return [];
  const terms = [rule.match, rule.selector].filter(Boolean).join(' with ');
  const source = `the rule for ${terms} (${rule.ttl})`;
  const origin = `the config's rule for ${terms || 'every namespace'}`;
  return [{ form: 'ttl', source, origin, value: parseTtl(rule.ttl) }];
}
