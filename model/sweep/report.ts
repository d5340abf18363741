import type { Config } from '../config/config.ts';
import type { JanitorSettings } from '../config/janitor.ts';
import { BadInput } from '../errors.ts';
import type { RunState } from '../run-state.ts';
import { clusterLabel, type Spec } from '../spec.ts';
import { count } from '../text.ts';
import type { Sweep, SweepRequest } from './sweep.ts';

export function janitorOf({ janitor }: Config): JanitorSettings {
  if (janitor) return janitor;
  throw new BadInput('janitor: is not in the config, so there is nothing to sweep');
}

export function newSweep(request: SweepRequest): Sweep {
  const message = 'Searching for expired environments.';
  return { ...request, state: 'running', message, expired: [], skipped: [] };
}

/** It gives counts and no names, as a viewer may see only some of the environments. */
export function summarise({ expired, skipped, dryRun }: Sweep): string {
  const states = Map.groupBy(expired, ({ state }) => state ?? 'not started');
  const outcomes = [...states].map(([state, { length }]) => `${length} ${state}`).join(', ');
  const unlisted = skipped.filter(({ kind }) => kind === 'listing').length;
  const unread = new Set(skipped.flatMap(({ unreadPullRequest }) => unreadPullRequest ?? [])).size;
  return [
    `${expired.length} expired${outcomes && !dryRun ? ` (${outcomes})` : ''}, ${skipped.length - unlisted} skipped.`,
    unlisted > 0 &&
      `${count(unlisted, 'cluster or account', 'clusters or accounts')} could not be listed, and nothing was deleted there.`,
    unread > 0 &&
      `${count(unread, 'pull request')} could not be read, and did not count as closed.`,
    dryRun && 'This was a dry run: nothing was changed.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** What a sweep has learnt of the teardown of one environment. */
export interface TeardownReport {
  spec: Spec;
  teardownId: string;
  state: RunState;
  /** Why it was refused. */
  refusal?: string;
}

/** A refused teardown touched nothing, so its environment counts as skipped. A repeat changes nothing. */
export function withReports<Stored extends Sweep>(
  sweep: Stored,
  reports: TeardownReport[],
): Stored {
  const expired = [];
  const skipped = [...sweep.skipped];
  for (const entry of sweep.expired) {
    const { name, cluster, kind } = entry;
    const report = reports.find(
      ({ spec }) =>
        spec.name === name &&
        clusterLabel(spec.cluster) === cluster &&
        spec.deleteCluster === (kind === 'cluster'),
    );
    if (!report) expired.push(entry);
    else if (report.refusal === undefined)
      expired.push({ ...entry, teardownId: report.teardownId, state: report.state });
    else
      skipped.push({ name, cluster, kind, reason: report.refusal, teardownId: report.teardownId });
  }
  const updated = { ...sweep, expired, skipped };
  return { ...updated, message: summarise(updated) };
}
