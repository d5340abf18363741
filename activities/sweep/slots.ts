// A sweep runs `janitor.concurrency` teardowns at a time. This says when the next may start.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { milliseconds } from '../../model/duration.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { specFor } from '../../model/sweep/evaluate.ts';
import { janitorOf, type TeardownReport } from '../../model/sweep/report.ts';
import type { SweepProgress, SweptTeardown } from '../../workflows/activities.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { openRun } from '../runs/open.ts';
import { sweepListDoc, sweepDoc, type SweepList } from './documents.ts';
import { recordStarts, saveReports } from './progress.ts';

const POLL_MS = 1000;

/**
 * Follows the teardowns that hold a slot, and keeps the sweep's report up to date. Returns once there
 * is one to start, or with no teardowns when the sweep is over.
 */
export async function waitForFreeSlots(
  context: ActivityContext,
  sweepId: string,
  progress: SweepProgress,
): Promise<SweepProgress> {
  const { archive, config, signal } = context;
  const [sweep, list] = await Promise.all([
    archive.read(sweepDoc(sweepId)),
    archive.read(sweepListDoc(sweepId)),
  ]);
  if (sweep.dryRun || list.excess) return progress;

  await recordStarts(context, sweepId, progress.teardowns);
  let { position, teardowns } = progress;
  // A run that has the workflow id, and is about to close, gets a moment to do so.
  if (teardowns.some(({ state }) => state === 'id-taken'))
    await sleep(POLL_MS, undefined, { signal });
  for (;;) {
    const checked = await pLimit(16).map(teardowns, (teardown) => checkOn(context, teardown));
    await saveReports(
      context,
      sweepId,
      checked.flatMap(({ report }) => report ?? []),
    );
    teardowns = checked.flatMap(({ holder }) => holder ?? []);
    while (teardowns.length < janitorOf(config).concurrency) {
      const candidate = list.expired[position];
      if (!candidate) break;
      position++;
      // One that was already running is in the report as the sweep found it.
      if (!candidate.running) teardowns.push(await teardownOf(context, sweepId, candidate));
    }
    if (teardowns.length === 0 || teardowns.some(({ state }) => state === 'to-start'))
      return { position, teardowns };
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Its id is fixed beforehand, so a sweep that repeats itself does not start it twice. */
async function teardownOf(
  { archive, config }: ActivityContext,
  sweepId: string,
  candidate: SweepList['expired'][number],
): Promise<SweptTeardown> {
  const earlier = await archive.skippingDamaged().find(requestDoc(candidate.teardownId));
  if (earlier) return { request: earlier as TeardownRequest, state: 'running' };
  const request: TeardownRequest = {
    kind: 'teardown',
    id: candidate.teardownId,
    requestedBy: 'janitor',
    requestedAt: new Date().toISOString(),
    spec: specFor(candidate, janitorOf(config)),
    expired: { sweepId, identity: candidate.identity, pullRequest: candidate.pullRequest },
  };
  return { request, state: 'to-start' };
}

/** A teardown holds its slot until it ends, waits for approval, or has taken unreasonably long. */
async function checkOn(
  { archive, config, temporal }: ActivityContext,
  { request, state: lastKnown }: SweptTeardown,
): Promise<{ report?: TeardownReport; holder?: SweptTeardown }> {
  const { id, requestedAt, spec } = request;
  const timeoutMs = milliseconds(config.giveUpAfter) + milliseconds(spec.finalizerTimeout);
  const overdue = Date.now() > Date.parse(requestedAt) + timeoutMs;
  const open = await openRun(temporal, request);
  // Read second: a run stores its result before it closes.
  const result = (await archive.skippingDamaged().find(resultDoc(id)))?.status;
  if (result) {
    const refusal = result.state === 'refused' ? result.message : undefined;
    return { report: { spec, teardownId: id, state: result.state, refusal } };
  }
  if (open?.id === id) {
    const report = { spec, teardownId: id, state: open.state };
    if (open.state !== 'running' || overdue) return { report };
    return { report, holder: { request, state: 'running' } };
  }
  // It failed or was terminated in Temporal, and so stored no result.
  if (lastKnown !== 'id-taken') return { report: { spec, teardownId: id, state: 'failed' } };
  if (open) return { report: { spec, teardownId: open.id, state: open.state } };
  return overdue ? {} : { holder: { request, state: 'to-start' } };
}
