// Finds the summaries of a period's teardowns: stored ones, and ones made now for the rest.
import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import { StoredSummaries } from '../../activities/report/stored.ts';
import { hasResult, summarise, teardownIds } from '../../activities/report/summarise.ts';
import { idTimesOf, isWithin, mayBeWithin, periodOf } from '../../model/period.ts';
import type { ReportQuery } from '../../model/report/report.ts';
import { NO_WORK, summaryOf, type TeardownSummary } from '../../model/report/summary.ts';
import type { Selection } from '../../model/report/totals.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunEvent } from '../../model/run.ts';
import { clusterLabel } from '../../model/spec.ts';
import { count } from '../../model/text.ts';
import { EVENTS_QUERY } from '../../workflows/contract.ts';
import type { Principal } from '../principal.ts';
import { canonicalCluster } from '../runs/access.ts';
import { listedRequest, perServer } from '../runs/cache.ts';
import { CachedStatuses } from '../runs/cached-statuses.ts';
import type { ApiContext } from '../runs/context.ts';
import { readableApprovals } from '../runs/view.ts';
import { query } from '../runs/workflow.ts';
import { hasScope } from '../scope.ts';

const storedSummaries = perServer(({ archive }) => new StoredSummaries(archive));

/** Of teardowns that have ended since a worker last stored summaries. */
const recent = perServer(() => new LRUCache<string, TeardownSummary>({ max: 50_000 }));

const dayAt = (ms: number) => new Date(ms).toISOString().slice(0, 10);

export async function selectTeardowns(
  context: ApiContext,
  principal: Principal,
  { cluster, ...bounds }: ReportQuery,
): Promise<Selection> {
  const period = periodOf(bounds, Date.now());
  const { since, until } = idTimesOf(period);
  const readStored = () => storedSummaries(context).read(dayAt(since), dayAt(until));

  // Retention stores a summary before it removes any record, so the stored ones are read last.
  const kept = await teardownIds(context.archive);
  const { summaries: known } = await readStored();
  const others = [...kept].filter((id) => !known.has(id) && mayBeWithin(period, id));
  const made = await summariseNow(context, others);
  const stored = await readStored();

  const all = [...made.filter(({ id }) => !stored.summaries.has(id)), ...stored.summaries.values()];
  const inPeriod = all.filter(({ requestedAt }) => isWithin(period, requestedAt));
  const scoped = !hasScope(principal, 'viewer', {});
  const isWanted = ({ subject }: TeardownSummary) => {
    // Without its request, a teardown could be of any cluster.
    if (!subject) return !scoped && cluster === undefined;
    const where = canonicalCluster(context.config, subject.cluster);
    const namespaces = typeof subject.cluster === 'string' ? subject.namespaces : undefined;
    return (
      (cluster === undefined || [where, subject.cluster].map(clusterLabel).includes(cluster)) &&
      hasScope(principal, 'viewer', { cluster: where, namespaces })
    );
  };
  const unplaced = inPeriod.filter((summary) => !summary.subject && !isWanted(summary)).length;
  const warnings = stored.damaged.map(
    (damage) => `${damage} Any teardown of that day that retention has removed is not counted.`,
  );
  if (unplaced > 0) {
    warnings.push(
      `${count(unplaced, 'teardown')} of this period could be of any cluster, because of damage in the archive, and ${unplaced === 1 ? 'is' : 'are'} not counted.`,
    );
  }
  const summaries = inPeriod
    .filter(isWanted)
    .sort(
      (a, b) => Date.parse(b.requestedAt) - Date.parse(a.requestedAt) || (a.id < b.id ? -1 : 1),
    );
  return { period, cluster, scoped, summaries, kept, warnings };
}

async function summariseNow(context: ApiContext, ids: string[]): Promise<TeardownSummary[]> {
  const statuses = new CachedStatuses(context);
  const fromArchive = async (id: string) => {
    const made = await summarise(context.archive, id);
    if (made.isFinal) recent(context).set(id, made.summary);
    return made;
  };
  const found = await pLimit(32).map(ids, async (id) => {
    const known = recent(context).get(id);
    if (known) return known;
    return (await hasResult(context.archive, id)) ? (await fromArchive(id)).summary : undefined;
  });
  // All at once, since each may wait seconds for a worker that is not there.
  return pLimit(256).map(
    ids,
    async (id, index) =>
      found[index] ??
      (await summariseOpen(context, statuses, id)) ??
      (await fromArchive(id)).summary,
  );
}

/** Undefined if it has ended. What it removes counts only then, as its receipt proves that. */
async function summariseOpen(context: ApiContext, statuses: CachedStatuses, id: string) {
  const request = await listedRequest(context, id);
  if (request?.kind !== 'teardown') return undefined;
  const status = await statuses.statusOf(request);
  if (hasEnded(status.state)) return undefined;
  const gaps: string[] = [];
  const approvals = await readableApprovals(context, id, status.approvals, gaps);
  const events = approvals.some(({ state }) => state === 'void')
    ? await query<RunEvent[] | null>(context, request, EVENTS_QUERY, 0, id).catch(() => null)
    : [];
  if (status.unanswered || !events)
    gaps.push(`No worker answered for the teardown ${id}, so its waits may not be counted.`);
  return summaryOf({
    id,
    request,
    requestedAt: request.requestedAt,
    state: status.state,
    work: NO_WORK,
    approvals: approvals.filter(({ state }) => events ?? state !== 'void'),
    events: events ?? [],
    waitedUntil: Date.now(),
    gaps,
  });
}
