import type { Config } from '../config/config.ts';
import { protectionOn } from '../protection.ts';
import { clusterLabel } from '../spec.ts';
import { named, type EnvironmentExpiry, type ExpiryCandidate } from './candidate.ts';
import { evaluateExpiry } from './evaluate.ts';
import type { Skipped } from './sweep.ts';

export interface Classified {
  expired: EnvironmentExpiry[];
  skipped: Skipped[];
  /** Not expired yet, but within `warnMs` of it. */
  expiring: EnvironmentExpiry[];
  /** Everything that has an expiry still to come, soonest first. */
  upcoming?: EnvironmentExpiry[];
}

export function classify(
  environments: ExpiryCandidate[],
  config: Config,
  warnMs: number,
): Classified {
  const classified: Classified = { expired: [], skipped: [], expiring: [] };
  const upcoming: EnvironmentExpiry[] = [];
  const toDelete = new Set<string>();
  // Their teardown will be refused, so their namespaces must go by themselves.
  const staying = new Set(
    environments.filter(protectionOn).map(({ cluster }) => clusterLabel(cluster)),
  );
  const clustersFirst = environments.toSorted((a, b) => a.kind.localeCompare(b.kind));
  for (const environment of clustersFirst) {
    const evaluated = evaluateExpiry(environment, config);
    const skip = (reason: string) => classified.skipped.push({ ...named(environment), reason });
    const cluster = clusterLabel(environment.cluster);
    const { pullRequest } = environment;
    if (pullRequest?.state === 'unknown' && evaluated.decision !== 'skipped') {
      const { reason, url } = pullRequest;
      classified.skipped.push({ ...named(environment), reason, unreadPullRequest: url });
    }
    if ('reason' in evaluated) {
      if (evaluated.decision === 'skipped') skip(evaluated.reason);
    } else if (evaluated.decision === 'expires-later') {
      const soon = Date.parse(evaluated.candidate.expiresAt) - environment.now <= warnMs;
      if (environment.deleting) continue;
      upcoming.push(evaluated.candidate);
      if (soon) classified.expiring.push(evaluated.candidate);
    } else if (toDelete.has(cluster)) {
      skip(`The cluster ${cluster} has expired too, and ${environment.name} is deleted with it.`);
    } else {
      classified.expired.push(evaluated.candidate);
      if (environment.kind === 'cluster' && !staying.has(cluster)) toDelete.add(cluster);
    }
  }
  upcoming.sort((a, b) => a.expiresAt.localeCompare(b.expiresAt));
  return { ...classified, upcoming };
}
