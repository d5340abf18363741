import { questionDoc, restoreReportDoc } from '../../activities/archive/documents.ts';
import { toApproval, type Approval, type ApprovalStatus } from '../../model/approval.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { Hold, RunRequest, RunStatus, Teardown } from '../../model/run.ts';
import { subjectOf } from '../../model/run-subject.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import type { RestoreWithReport } from '../schemas.ts';
import type { ApiContext } from './context.ts';
import { readCached, readCachedOrNote } from './cache.ts';
import { statusOf, type Status } from './status.ts';
import { totalsOf } from './totals.ts';

interface Views {
  teardown: Teardown;
  hold: Hold;
  restore: RestoreWithReport;
}
export type ViewOf<R extends RunRequest> = Views[R['kind']];

export async function approvalOf(
  context: ApiContext,
  runId: string,
  status: ApprovalStatus,
): Promise<Approval> {
  return toApproval(await readCached(context, questionDoc(runId, status.id)), status);
}

/** An approval whose question is damaged is left out, and added to `damaged`. */
export async function readableApprovals(
  context: ApiContext,
  runId: string,
  statuses: ApprovalStatus[],
  damaged: string[] = [],
): Promise<Approval[]> {
  const approvals = await Promise.all(
    statuses.map(async (status) => {
      const question = await readCachedOrNote(context, questionDoc(runId, status.id), damaged);
      return question ? [toApproval(question, status)] : [];
    }),
  );
  return approvals.flat();
}

/** A run as the API shows it. */
export async function viewOf<R extends RunRequest>(
  context: ApiContext,
  request: R,
  known?: Status,
): Promise<ViewOf<R>> {
  const { id, requestedBy, requestedAt } = request;
  const status = known ?? (await statusOf(context, request));
  const { state, message, endedAt, progress, refusals } = status;
  const damaged = [...(status.damaged ?? [])];
  const approvals = await readableApprovals(context, id, status.approvals, damaged);
  const more = await particulars(context, request, status, damaged);
  return {
    id,
    ...subjectOf(request),
    state,
    message,
    requestedBy,
    requestedAt,
    endedAt,
    progress,
    approvals,
    refusals,
    temporalUrl: temporalUrl(context, request, status),
    damaged: damaged.length > 0 ? damaged : undefined,
    ...more,
  } as ViewOf<R>;
}

async function particulars(
  context: ApiContext,
  request: RunRequest,
  { state }: RunStatus,
  damaged: string[],
) {
  if (request.kind === 'hold') return { spec: request.spec };
  if (request.kind === 'teardown') {
    const totals = hasEnded(state) ? await totalsOf(context, request.id, damaged) : undefined;
    return { spec: request.spec, totals };
  }
  const archive = context.archive.skippingDamaged();
  const report = hasEnded(state) ? await archive.find(restoreReportDoc(request.id)) : undefined;
  damaged.push(...archive.damaged);
  return { teardownId: request.teardownId, report };
}

/** A later run may have an ended one's workflow id, so that needs its execution, or else a search. */
function temporalUrl({ settings }: ApiContext, request: RunRequest, status: RunStatus) {
  if (!settings.uiUrl) return undefined;
  const namespace = encodeURIComponent(settings.namespace);
  const workflows = `${settings.uiUrl.replace(/\/$/, '')}/namespaces/${namespace}/workflows`;
  const workflow = `${workflows}/${encodeURIComponent(workflowIdOf(request))}`;
  if (!hasEnded(status.state)) return workflow;
  return status.temporalRunId
    ? `${workflow}/${encodeURIComponent(status.temporalRunId)}/history`
    : `${workflows}?query=${encodeURIComponent(`UnwindId="${request.id}"`)}`;
}
