import type { Config } from '../config/config.ts';
import { hasProtection } from '../protection.ts';
import { clusterLabel } from '../spec.ts';
import { named, type Candidate, type Sighting } from './candidate.ts';
import { judge } from './evaluate.ts';
import type { Skipped } from './sweep.ts';

export interface Sorted {
  expired: Candidate[];
  skipped: Skipped[];
  /** Not expired yet, but within `warnMs` of it. */
  expiring: Candidate[];
}

export function sortOut(sightings: Sighting[], config: Config, warnMs: number): Sorted {
  const sorted: Sorted = { expired: [], skipped: [], expiring: [] };
  const toDelete = new Set<string>();
  // Their teardown will be refused, so their namespaces must go by themselves.
  const staying = new Set(
    sightings
      .filter(({ labels, annotations }) =>
        (['protect', 'retain'] as const).some((mark) => hasProtection(mark, labels, annotations)),
      )
      .map(({ cluster }) => clusterLabel(cluster)),
  );
  const clustersFirst = sightings.toSorted((a, b) => a.kind.localeCompare(b.kind));
  for (const sighting of clustersFirst) {
    const judgement = judge(sighting, config);
    const skip = (reason: string) => sorted.skipped.push({ ...named(sighting), reason });
    const cluster = clusterLabel(sighting.cluster);
    if ('reason' in judgement) {
      if (judgement.decision === 'skipped') skip(judgement.reason);
    } else if (judgement.decision === 'expires-later') {
      const soon = Date.parse(judgement.candidate.expiresAt) - sighting.now <= warnMs;
      if (soon && !sighting.deleting) sorted.expiring.push(judgement.candidate);
    } else if (toDelete.has(cluster)) {
      skip('Its cluster has expired too, and takes it along.');
    } else {
      sorted.expired.push(judgement.candidate);
      if (sighting.kind === 'cluster' && !staying.has(cluster)) toDelete.add(cluster);
    }
  }
  return sorted;
}
