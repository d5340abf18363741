// How a pull request's state changes a namespace's expiry.
import type { Config } from '../config/config.ts';
import type { TtlRule } from '../config/janitor.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { pullRequestOf } from '../pull-requests/link.ts';
import { shorten } from '../text.ts';
import type { ExpiryCandidate } from './candidate.ts';
import { expiryOf, unreadable, type Expiry } from './expiry.ts';
import { parseExpires } from './values.ts';

/** Written by `unwind extend`. Until this time, a closed pull request does not count as an expiry. */
export const EXTENDED_UNTIL = 'unwind/extended-until';

/** The earlier of its expiry by age and the closing of its pull request. */
export function effectiveExpiry(environment: ExpiryCandidate, rules: readonly TtlRule[]): Expiry {
  const { pullRequest, annotations, createdAt, now } = environment;
  const byAge = expiryOf(environment, rules);
  if (pullRequest?.state !== 'closed' && pullRequest?.state !== 'merged') return byAge;
  if (byAge.type === 'unreadable') return byAge;

  const { url, state } = pullRequest;
  // The code host's clock may be ahead of the cluster's, and closed is closed.
  const closedAt = Math.min(Date.parse(pullRequest.closedAt ?? createdAt ?? '') || now, now - 1);
  const closed = `the ${state} pull request ${url}`;
  // Someone has said that it must stay, so a sweep reports the conflict and deletes nothing.
  if (byAge.type === 'never' || (byAge.type === 'at' && byAge.at === Infinity))
    return { type: 'never', reason: byAge.reason, despite: closed };

  const text = annotations[EXTENDED_UNTIL];
  const extension = text === undefined ? { ms: 0 } : parseExpires(text);
  const source = `${EXTENDED_UNTIL}=${JSON.stringify(shorten(text ?? '', 60))}`;
  if (extension === 'never') return byAge;
  if ('problem' in extension) return unreadable(`${source} ${extension.problem}`);
  const at = Math.max(closedAt, extension.ms);
  if (byAge.type === 'at' && byAge.at <= at) return byAge;
  const reason = at > closedAt ? `${closed} and ${source}` : closed;
  const explanation = `Its pull request was ${state}${at > closedAt ? ', and someone has extended it since' : ''}.`;
  return { type: 'at', from: at, at, reason, explanation, pullRequest: url };
}

/** For a restore, which brings the annotation back with the namespace. */
export function pullRequestWarnings(
  objects: Pick<KubeObject, 'type' | 'name' | 'annotations'>[],
  { janitor, pullRequests }: Config,
): string[] {
  return objects.flatMap(({ type, name, annotations }) => {
    const pull = janitor && type === 'Namespace' && pullRequestOf(annotations, pullRequests);
    if (!pull) return [];
    return `The namespace ${name} follows ${pull.url}. If that is closed, a sweep would delete it again: reopen it, or run unwind extend.`;
  });
}
