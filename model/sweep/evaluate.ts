import type { JanitorSettings, TtlRule } from '../config/janitor.ts';
import type { Config } from '../config/config.ts';
import { hasProtection } from '../protection.ts';
import { immediateRefusals } from '../policy.ts';
import type { Spec } from '../spec.ts';
import type { Candidate, Sighting, Target } from './candidate.ts';
import { expiryOf } from './expiry.ts';
import { formatTime } from './values.ts';

export type Judgement =
  | { decision: 'expired' | 'expires-later'; candidate: Candidate }
  /** `skipped` is worth a person's attention; `stays` is not. */
  | { decision: 'skipped' | 'stays'; reason: string };

/** The one test of expiry: a sweep applies it, and its teardowns apply it again. */
export function judge(sighting: Sighting, config: Config): Judgement {
  const { kind, cluster, name, identity, now } = sighting;
  const expiry = expiryOf(sighting, rulesFor(sighting, config));
  if (expiry.type === 'none') return { decision: 'stays', reason: 'It has no expiry.' };
  if (expiry.type === 'never') return { decision: 'stays', reason: 'It never expires.' };
  if (expiry.type === 'unreadable') return { decision: 'skipped', reason: expiry.reason };

  const { from, at, reason } = expiry;
  const protection = protectionOf(sighting, config);
  if (protection) return { decision: now > from ? 'skipped' : 'stays', reason: protection };
  if (now > from && now <= at)
    return {
      decision: 'skipped',
      reason: `Its expiry is ambiguous: of ${reason}, one has not run out.`,
    };
  if (at === Infinity) return { decision: 'stays', reason: 'It never expires.' };
  const candidate = { kind, cluster, name, identity, expiresAt: formatTime(at), reason };
  return { decision: now > at ? 'expired' : 'expires-later', candidate };
}

/** Why the environment that a sweep saw as `identity` must not be torn down after all, if so. */
export function whySpared(
  identity: string,
  sighting: Sighting,
  config: Config,
): string | undefined {
  if (sighting.identity !== identity) return 'It was replaced by another of the same name.';
  const judgement = judge(sighting, config);
  if ('reason' in judgement) return judgement.reason;
  if (judgement.decision === 'expired') return undefined;
  return `It was extended, and now expires at ${judgement.candidate.expiresAt}.`;
}

export function rulesFor({ cluster }: Target, { janitor }: Config): TtlRule[] {
  return typeof cluster === 'string' && janitor?.clusters.includes(cluster) ? janitor.rules : [];
}

export function specFor(
  { kind, cluster, name }: Target,
  janitor?: Pick<JanitorSettings, 'finalizerTimeout'>,
): Spec {
  const whole = kind === 'cluster';
  return {
    name,
    cluster,
    finalizerTimeout: janitor?.finalizerTimeout ?? '5m',
    mode: 'delete',
    deleteCluster: whole,
    confirm: whole ? name : undefined,
    orphans: false,
  };
}

function protectionOf(sighting: Sighting, config: Config): string | undefined {
  const { labels, annotations } = sighting;
  const mark = (['protect', 'retain'] as const).find((one) =>
    hasProtection(one, labels, annotations),
  );
  return mark ? `It is marked unwind/${mark}.` : immediateRefusals(config, specFor(sighting))[0];
}
