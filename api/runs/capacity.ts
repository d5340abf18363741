import { resultDoc } from '../../activities/archive/documents.ts';
import { kindOfId } from '../../model/ids.ts';
import type { Teardown, TeardownRequest } from '../../model/run.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from './context.ts';
import { perServer } from './cache.ts';
import { openRuns } from './open.ts';
import { startRun } from './start.ts';

const INDEX_LAG_MS = 10_000;

/** What this server has started and the index may not show yet: run ids by workflow id. */
const justStarted = perServer(() => new Map<string, string>());

/** Starts the teardown, or throws a 429 if too many are open. Asking for an open one is free. */
export async function startWithinLimit(
  context: ApiContext,
  request: TeardownRequest,
): Promise<Teardown> {
  const most = context.config.limits.runningTeardowns;
  const workflowId = workflowIdOf(request);
  const started = justStarted(context);
  const indexed = [...(await openRuns(context))].filter(([id]) => kindOfId(id) === 'teardown');
  if (indexed.length + started.size >= most) await forgetEnded(context, started);

  // Nothing is awaited between the count and the claim, so a burst cannot slip through.
  const open = new Set([...indexed.map(([, run]) => run.workflowId), ...started.keys()]);
  if (open.has(workflowId)) return startRun(context, request);
  if (open.size >= most) {
    const detail = `The limit of ${most} running teardowns is reached (limits.runningTeardowns). Try again when one has ended.`;
    throw new Problem(429, detail, { retryAfter: 30 });
  }
  started.set(workflowId, request.id);
  const release = () => started.get(workflowId) === request.id && started.delete(workflowId);
  try {
    return await startRun(context, request);
  } finally {
    setTimeout(release, INDEX_LAG_MS).unref();
  }
}

async function forgetEnded({ archive }: ApiContext, started: Map<string, string>): Promise<void> {
  const forget = async ([workflowId, id]: [string, string]) => {
    if (await archive.skippingDamaged().find(resultDoc(id))) started.delete(workflowId);
  };
  await Promise.all([...started].map(forget));
}
