import { setTimeout as sleep } from 'node:timers/promises';
import { requestDoc, resultDoc } from '../../activities/archive/documents.ts';
import { milliseconds } from '../../model/duration.ts';
import type { RunRequest } from '../../model/run.ts';
import { joins } from '../../model/spec.ts';
import { subjectOf } from '../../model/run-subject.ts';
import { RECONCILE_UPDATE, WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { startOptions } from '../../workflows/start.ts';
import { Problem } from '../problem.ts';
import { within, type ApiContext } from './context.ts';
import { requireWritable, startWorkflow } from './start-workflow.ts';
import { viewOf, type ViewOf } from './view.ts';
import { isOpen, latestExecution, requestOf, runIdOf } from './workflow.ts';

const CLOSE_TIMEOUT_MS = 30_000;
const RECONCILE_TIMEOUT_MS = 10_000;

/** Starts the run, or returns the one that is already doing the same. Throws 409 for another. */
export async function startRun<R extends RunRequest>(
  context: ApiContext,
  request: R,
): Promise<ViewOf<R>> {
  const { archive } = context;
  await requireWritable(context, requestDoc(request.id));
  const deadline = Date.now() + CLOSE_TIMEOUT_MS;
  const options = startOptions(request, context.settings.taskQueue);
  while (!(await startWorkflow(context, WORKFLOW_TYPES[request.kind], request.id, options))) {
    const execution = await latestExecution(context, workflowIdOf(request));
    const other = execution && isOpen(execution) && (await requestOf(context, execution));
    // The client sends a start again when its reply is lost.
    if (execution && runIdOf(execution) === request.id) break;
    // One that has written its result is about to close, and this request is for a new run.
    if (other && !(await archive.skippingDamaged().find(resultDoc(other.id)))) {
      if (asksTheSame(request, other)) return joinRun(context, other as R);
      const { name, cluster } = subjectOf(other);
      const detail = `The ${other.kind} ${other.id} of ${name} on ${cluster} is running with a different spec. Wait for it to end, or cancel it.`;
      throw new Problem(409, detail, { runningId: other.id });
    }
    if (Date.now() > deadline) {
      throw new Problem(503, `The workflow ${workflowIdOf(request)} has not closed yet.`);
    }
    await sleep(100);
  }
  // It has started, so no error may be the answer. The worker stores the request too.
  await archive.create(requestDoc(request.id), request).catch(() => {});
  const started = { state: 'running', message: 'Starting.' } as const;
  const { id } = request;
  return viewOf(context, request, { id, ...started, progress: [], approvals: [], refusals: [] });
}

/** Whoever asks again may have fixed what it waits for, so it reconciles now and not hours later. */
async function joinRun<R extends RunRequest>(context: ApiContext, request: R): Promise<ViewOf<R>> {
  const view = await viewOf(context, request);
  if (view.state !== 'awaiting-approval') return view;
  const handle = context.temporal.workflow.getHandle(workflowIdOf(request));
  return within(context, RECONCILE_TIMEOUT_MS, () => handle.executeUpdate(RECONCILE_UPDATE)).then(
    () => viewOf(context, request),
    () => view,
  );
}

function asksTheSame(a: RunRequest, b: RunRequest): boolean {
  if (a.kind === 'teardown') return b.kind === a.kind && joins(a.spec, b.spec);
  if (a.kind === 'restore') return b.kind === a.kind && a.teardownId === b.teardownId;
  return b.kind === a.kind && milliseconds(a.spec.duration) === milliseconds(b.spec.duration);
}
