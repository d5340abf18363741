// A teardown only stores its status and signals the comment's workflow. It never waits for a code host.
import { Context as Activity } from '@temporalio/activity';
import type { KubeObject } from '../../model/kubernetes/object.ts';
import type { TeardownStatus } from '../../model/pull-requests/comment.ts';
import { pullRequestOf } from '../../model/pull-requests/link.ts';
import { hasEnded } from '../../model/run-state.ts';
import { subjectOf } from '../../model/run-subject.ts';
import type { RunRequest, RunStatus } from '../../model/run.ts';
import type { ReconcileInput, ReconcileResult } from '../../workflows/activities.ts';
import { COMMENT_SIGNAL, WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { receiptDoc } from '../archive/documents.ts';
import type { ActivityContext } from '../dependencies.ts';
import { digestOf, statusDoc, teardownPullRequestsDoc } from './documents.ts';

/** Called while planning, since the annotations go with the namespaces. */
export async function recordPullRequests(
  { archive, config }: ActivityContext,
  teardownId: string,
  namespaces: Pick<KubeObject, 'annotations'>[],
): Promise<void> {
  const urls = namespaces
    .flatMap(({ annotations }) => pullRequestOf(annotations, config.pullRequests) ?? [])
    .filter(({ host }) => host.comment)
    .map(({ url }) => url);
  if (urls.length > 0)
    await archive.create(teardownPullRequestsDoc(teardownId), { urls: [...new Set(urls)] });
}

/** After each step: says when an approval starts to wait, and when none waits any more. */
export function reportApprovals(
  context: ActivityContext,
  { request, approvals }: ReconcileInput,
  { asked = [], voided = [], ending }: ReconcileResult,
): Promise<void> | undefined {
  if (ending || approvals.length + asked.length === 0) return undefined;
  const kinds = [...approvals, ...asked]
    .filter(({ id, state }) => state === 'pending' && !voided.some((one) => one.id === id))
    .map(({ kind }) => kind);
  const pending = [...new Set(kinds)];
  return report(context, request, async () =>
    pending.length > 0 ? { state: 'awaiting-approval', pending } : { state: 'running' },
  );
}

export function reportEnd(context: ActivityContext, request: RunRequest, { state }: RunStatus) {
  return report(context, request, async () => {
    const receipt = await context.archive.skippingDamaged().find(receiptDoc(request.id));
    return {
      state: hasEnded(state) ? state : 'running',
      removed: receipt?.deleted.length,
      left: receipt && receipt.leftBehind.length + receipt.leaks.length,
    };
  });
}

async function report(
  context: ActivityContext,
  request: RunRequest,
  progress: () => Promise<Omit<TeardownStatus, 'teardownId' | 'name' | 'cluster'>>,
): Promise<void> {
  if (!context.config.pullRequests || request.kind !== 'teardown') return;
  const archive = context.archive.skippingDamaged();
  const recorded = await archive.find(teardownPullRequestsDoc(request.id));
  if (!recorded) return;
  const drain = request.spec.mode === 'drain' || undefined;
  const status = { teardownId: request.id, ...subjectOf(request), drain, ...(await progress()) };
  if (JSON.stringify(status) === JSON.stringify(recorded.reported)) return;
  for (const url of recorded.urls) {
    await archive.write(statusDoc(url, digestOf(`${status.cluster}/${status.name}`)), status);
    await context.temporal.workflow.signalWithStart(WORKFLOW_TYPES.pullRequestComment, {
      workflowId: `pull-request-comment/${digestOf(url.toLowerCase())}`,
      taskQueue: Activity.current().info.taskQueue,
      args: [url],
      signal: COMMENT_SIGNAL,
    });
  }
  await archive.write(teardownPullRequestsDoc(request.id), { ...recorded, reported: status });
}
