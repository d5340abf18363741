import { setTimeout as sleep } from 'node:timers/promises';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import pLimit from 'p-limit';
import { milliseconds } from '../../model/duration.ts';
import type { RunState } from '../../model/run-state.ts';
import type { TeardownRequest } from '../../model/run.ts';
import { named } from '../../model/sweep/candidate.ts';
import { specFor } from '../../model/sweep/evaluate.ts';
import { janitorOf, summarise } from '../../model/sweep/report.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { startOptions } from '../../workflows/start.ts';
import { requestDoc, resultDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { openRun } from '../runs/open.ts';
import { findingsDoc, sweepDoc, type Findings } from './documents.ts';

interface Outcome {
  teardownId: string;
  state: RunState;
  /** Why it was refused. */
  refusal?: string;
}

const POLL_MS = 1000;

/** Starts the teardowns, a few at a time. Their ids are fixed beforehand, so a repeat resumes. */
export async function tearDownExpired(
  context: ActivityContext,
  sweepId: string,
  taskQueue: string,
): Promise<void> {
  const { archive, config } = context;
  const [sweep, findings] = await Promise.all([
    archive.read(sweepDoc(sweepId)),
    archive.read(findingsDoc(sweepId)),
  ]);
  if (sweep.dryRun || findings.excess) return;

  const janitor = janitorOf(config);
  const outcomes = new Map<object, Outcome>();
  const failed = new AbortController();
  const signal = AbortSignal.any([context.signal, failed.signal]);
  const saving = pLimit(1);
  const save = async () => {
    const now = { ...sweep, ...lists(findings, outcomes) };
    // A later save is waiting, and will write this one's news too.
    if (saving.pendingCount > 0) return;
    await archive.write(sweepDoc(sweepId), { ...now, message: summarise(now) });
  };

  const handle = async (candidate: Findings['expired'][number]) => {
    signal.throwIfAborted();
    const report = (outcome: Outcome) => (outcomes.set(candidate, outcome), saving(save));
    const { teardownId, running, identity } = candidate;
    if (running) return report({ teardownId, state: running });
    const request = await start({ ...context, signal }, taskQueue, {
      kind: 'teardown',
      id: teardownId,
      requestedBy: 'janitor',
      requestedAt: new Date().toISOString(),
      spec: specFor(candidate, janitor),
      expired: { sweepId, identity },
    });
    if ('state' in request) return report({ teardownId: request.id, state: request.state });
    await report({ teardownId, state: 'running' });
    return report(await follow({ ...context, signal }, request));
  };
  const limit = pLimit(janitor.concurrency);
  // After one fails, the rest are stopped and waited for, so that none runs beside the next attempt.
  await limit.map(findings.expired, (one) => handle(one).catch((error) => failed.abort(error)));
  failed.signal.throwIfAborted();
}

/** Returns the request as it was started, or the other teardown that has the environment by now. */
async function start(context: ActivityContext, taskQueue: string, request: TeardownRequest) {
  const { archive, temporal, signal } = context;
  for (;;) {
    signal.throwIfAborted();
    const earlier = await archive.find(requestDoc(request.id));
    if (earlier) return earlier as TeardownRequest;
    try {
      await temporal.workflow.start(WORKFLOW_TYPES.teardown, startOptions(request, taskQueue));
      break;
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    }
    const other = await openRun(temporal, request);
    if (other?.id === request.id) break;
    if (other) return other;
    await sleep(POLL_MS, undefined, { signal });
  }
  await archive.writeOnce(requestDoc(request.id), request);
  return request;
}

/** A teardown keeps its place until it ends, waits for a person, or has taken unreasonably long. */
async function follow(context: ActivityContext, request: TeardownRequest): Promise<Outcome> {
  const { archive, config, temporal, signal } = context;
  const { id: teardownId, requestedAt, spec } = request;
  const timeoutMs = milliseconds(config.giveUpAfter) + milliseconds(spec.finalizerTimeout);
  for (;;) {
    const open = await openRun(temporal, request);
    const status = (await archive.find(resultDoc(teardownId)))?.status;
    if (status?.state === 'refused')
      return { teardownId, state: 'refused', refusal: status.message };
    if (status || open?.id !== teardownId) return { teardownId, state: status?.state ?? 'failed' };
    const overdue = Date.now() > Date.parse(requestedAt) + timeoutMs;
    if (open.state !== 'running' || overdue) return { teardownId, state: open.state };
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** A refused teardown touched nothing, so its environment counts as skipped. */
function lists(findings: Findings, outcomes: Map<object, Outcome>) {
  const expired = [];
  const skipped = [...findings.skipped];
  for (const candidate of findings.expired) {
    const { expiresAt, reason } = candidate;
    const { teardownId, state, refusal } = outcomes.get(candidate) ?? {};
    if (refusal === undefined)
      expired.push({ ...named(candidate), expiresAt, reason, teardownId, state });
    else skipped.push({ ...named(candidate), reason: refusal, teardownId });
  }
  return { expired, skipped };
}
