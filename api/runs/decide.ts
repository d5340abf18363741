import { ApplicationFailure, WorkflowUpdateFailedError } from '@temporalio/client';
import { questionDoc } from '../../activities/archive/documents.ts';
import { toApproval, type Approval, type ApprovalStatus } from '../../model/approval.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { RunRequest } from '../../model/run.ts';
import { shorten } from '../../model/text.ts';
import { DECIDE_UPDATE, DECISION_ERRORS, type DecideArgs } from '../../workflows/contract.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import type { Principal } from '../principal.ts';
import { outcomeUnknown, Problem } from '../problem.ts';
import type { DecisionBody } from '../schemas.ts';
import { objection, ownRequest } from './access.ts';
import { within, type ApiContext } from './context.ts';
import { readCached } from './cache.ts';
import { rememberDecided } from './approval-index.ts';
import { NO_WORKER, statusOf } from './status.ts';
import { approvalOf } from './view.ts';

const UPDATE_TIMEOUT_MS = 60_000;

const STATUS_OF_ERROR: Record<string, number> = {
  [DECISION_ERRORS.unknown]: 404,
  [DECISION_ERRORS.conflict]: 409,
  [DECISION_ERRORS.unavailable]: 503,
};

export async function decide(
  context: ApiContext,
  principal: Principal,
  request: RunRequest,
  approvalId: string,
  answer: DecisionBody,
): Promise<Approval> {
  const { config, signer, temporal } = context;
  const own = answer.decision === 'approve' && ownRequest(config, principal, request);
  if (own) throw own;
  const settled = () => alreadySettled(context, request, approvalId, answer);
  // This finds that the id is one of the run's, before it becomes part of an archive key.
  const before = await settled();
  const question = await readCached(context, questionDoc(request.id, approvalId));
  const refusal = objection(config, principal, request, question, answer.decision);
  if (refusal) throw refusal;
  if (before) return before;

  const at = new Date().toISOString();
  const decision = await signer.sign(request.id, question, { ...answer, by: principal.name, at });
  const args: [DecideArgs] = [{ runId: request.id, approvalId, decision }];
  const handle = temporal.workflow.getHandle(workflowIdOf(request));
  try {
    const update = () => handle.executeUpdate<ApprovalStatus, typeof args>(DECIDE_UPDATE, { args });
    const decided = await within(context, UPDATE_TIMEOUT_MS, update);
    await rememberDecided(context, request.id, approvalId);
    return toApproval(question, decided);
  } catch (error) {
    // The workflow may have taken the decision and ended before it could reply.
    const after = await settled().catch((problem: unknown) => {
      if (problem instanceof Problem && problem.status < 500) throw problem;
    });
    if (after) return after;
    throw problemOf(error, request.id, approvalId);
  }
}

/** The approval if it stands as the answer asks, undefined if it is pending, or else a Problem. */
async function alreadySettled(
  context: ApiContext,
  request: RunRequest,
  approvalId: string,
  { decision }: DecisionBody,
): Promise<Approval | undefined> {
  const status = await statusOf(context, request);
  if (status.unanswered) throw new Problem(503, NO_WORKER);
  const approval = status.approvals.find(({ id }) => id === approvalId);
  if (approval?.state === (decision === 'approve' ? 'approved' : 'denied')) {
    return approvalOf(context, request.id, approval);
  }
  if (approval?.state === 'void') {
    throw new Problem(409, `The approval is out of date. ${approval.voidReason ?? ''}`.trim());
  }
  if (approval?.decision) {
    throw new Problem(409, `${approval.decision.by} has already ${approval.state} this.`);
  }
  if (!approval && (status.state !== 'failed' || status.approvals.length > 0)) {
    throw new Problem(404, `${request.id} has no approval ${shorten(approvalId, 60)}.`);
  }
  if (hasEnded(status.state)) {
    throw new Problem(409, `The ${request.kind} has already ended as ${status.state}.`);
  }
  return undefined;
}

function problemOf(error: unknown, runId: string, approvalId: string): unknown {
  if (!(error instanceof WorkflowUpdateFailedError)) {
    const detail = `The decision on ${approvalId} was sent and not confirmed, so it may have been recorded. Check ${runId}, or send the same decision again.`;
    return outcomeUnknown(detail, runId);
  }
  const failure = error.cause;
  if (!(failure instanceof ApplicationFailure)) return error;
  if (failure.type === DECISION_ERRORS.forged) {
    const detail = 'The worker rejected the signature. Give it the same signingKey and archive.';
    return new Problem(500, detail);
  }
  const status = STATUS_OF_ERROR[failure.type ?? ''];
  return status ? new Problem(status, failure.message) : error;
}
