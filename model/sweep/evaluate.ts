import type { JanitorSettings, TtlRule } from '../config/janitor.ts';
import type { Config } from '../config/config.ts';
import { protectionOn } from '../protection.ts';
import { immediateRefusals } from '../policy.ts';
import type { Spec } from '../spec.ts';
import type { EnvironmentExpiry, ExpiryCandidate, SweepTarget } from './candidate.ts';
import { effectiveExpiry } from './pull-request.ts';
import { formatTime } from './values.ts';

export type ExpiryDecision =
  | { decision: 'expired' | 'expires-later'; candidate: EnvironmentExpiry }
  /** `skipped` is worth a person's attention; `stays` is not. */
  | { decision: 'skipped' | 'stays'; reason: string };

/** The one test of expiry: a sweep applies it, and its teardowns apply it again. */
export function evaluateExpiry(environment: ExpiryCandidate, config: Config): ExpiryDecision {
  const { kind, cluster, name, identity, now } = environment;
  const subject = describeTarget(environment);
  const expiry = effectiveExpiry(environment, rulesFor(environment, config));
  if (expiry.type === 'none') return { decision: 'stays', reason: `${subject} has no expiry.` };
  if (expiry.type === 'never' && expiry.despite) {
    const reason = `${subject} stays despite ${expiry.despite}, because of ${expiry.reason}.`;
    return { decision: 'skipped', reason };
  }
  if (expiry.type === 'never') return { decision: 'stays', reason: `${subject} never expires.` };
  if (expiry.type === 'unreadable') return { decision: 'skipped', reason: expiry.reason };

  const { from, at, reason, explanation, pullRequest } = expiry;
  const protection = protectionOf(environment, config);
  if (protection) return { decision: now > from ? 'skipped' : 'stays', reason: protection };
  if (now > from && now <= at)
    return {
      decision: 'skipped',
      reason: `The expiry of the ${kind} ${name} is ambiguous: of ${reason}, one has not run out.`,
    };
  if (at === Infinity) return { decision: 'stays', reason: `${subject} never expires.` };
  const candidate = {
    kind,
    cluster,
    name,
    identity,
    expiresAt: formatTime(at),
    reason,
    explanation,
    ...(pullRequest && { pullRequest }),
  };
  return { decision: now > at ? 'expired' : 'expires-later', candidate };
}

/** Why the environment that a sweep saw as `identity` must not be torn down after all, if so. */
export function whyNotExpired(
  identity: string,
  environment: ExpiryCandidate,
  config: Config,
  closedPullRequest?: string,
): string | undefined {
  if (environment.identity !== identity)
    return `${describeTarget(environment)} was replaced by another of the same name.`;
  const evaluated = evaluateExpiry(environment, config);
  if (evaluated.decision === 'expired') return undefined;
  const { pullRequest } = environment;
  if (closedPullRequest && pullRequest?.state === 'open')
    return `${describeTarget(environment)} stays, because its pull request ${pullRequest.url} ${pullRequest.url === closedPullRequest ? 'was reopened' : 'is open'}.`;
  if (closedPullRequest && pullRequest?.state === 'unknown')
    return `${describeTarget(environment)} stays. ${pullRequest.reason}`;
  if ('reason' in evaluated) return evaluated.reason;
  return `${describeTarget(environment)} was extended, and now expires at ${evaluated.candidate.expiresAt}.`;
}

export function describeTarget({ kind, name }: SweepTarget): string {
  return `The ${kind} ${name}`;
}

export function rulesFor({ cluster }: SweepTarget, { janitor }: Config): TtlRule[] {
  return typeof cluster === 'string' && janitor?.clusters.includes(cluster) ? janitor.rules : [];
}

export function specFor(
  { kind, cluster, name }: SweepTarget,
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

export function protectionOf(environment: ExpiryCandidate, config: Config): string | undefined {
  const protection = protectionOn(environment);
  return protection
    ? `${describeTarget(environment)} is protected by unwind/${protection}.`
    : immediateRefusals(config, specFor(environment))[0];
}
