import {
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  defineUpdate,
  setHandler,
} from '@temporalio/workflow';
import type { ApprovalStatus } from '../../model/approval.ts';
import type { RunRequest } from '../../model/run.ts';
import { DECIDE_UPDATE, DECISION_ERRORS, type DecideArgs } from '../contract.ts';
import { asSummary } from './ui-text.ts';
import { prompt } from './proxies.ts';
import type { RunRecord } from './status.ts';

const decide = defineUpdate<ApprovalStatus, [DecideArgs]>(DECIDE_UPDATE);
const STATES = { approve: 'approved', deny: 'denied' } as const;

/** Takes people's decisions for the run, and calls `onChange` after each that changes anything. */
export function acceptDecisions(
  request: RunRequest,
  record: RunRecord,
  onChange: () => void,
): void {
  const find = ({ runId, approvalId, decision }: DecideArgs): ApprovalStatus => {
    const approval = record.status.approvals.find(
      ({ id }) => id === approvalId && runId === request.id,
    );
    if (!approval)
      throw ApplicationFailure.nonRetryable(
        `There is no approval ${approvalId}.`,
        DECISION_ERRORS.unknown,
      );
    if (approval.state === 'pending' || approval.state === STATES[decision.decision])
      return approval;
    const why =
      approval.state === 'void'
        ? `is out of date. ${approval.voidReason}`
        : `was already ${approval.state} by ${approval.decision?.by}.`;
    throw ApplicationFailure.nonRetryable(
      `Approval ${approvalId} ${why}`,
      DECISION_ERRORS.conflict,
    );
  };

  const handle = async (args: DecideArgs) => {
    if (find(args).state !== 'pending') return find(args);
    const { decision, by, reason } = args.decision;
    const summary = asSummary(`Check the decision of ${by} to ${decision} ${find(args).summary}`);
    const { outdated } = await CancellationScope.nonCancellable(() =>
      prompt.checkDecision.executeWithOptions({ summary }, [request, args]),
    ).catch(explain);
    if (outdated) {
      record.void(args.approvalId, outdated);
      onChange();
    }
    // Another decision, or a step, may have settled it during the check.
    const approval = find(args);
    if (approval.state !== 'pending') return approval;
    Object.assign(approval, { state: STATES[decision], decision: args.decision });
    record.note({
      type: 'approval',
      message: `Approval ${approval.id} was ${approval.state} by ${by}${reason ? `: ${reason}` : ''}`,
    });
    onChange();
    return approval;
  };
  setHandler(decide, handle, { validator: (args) => void find(args) });
}

function explain(error: unknown): never {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  const forged = cause instanceof ApplicationFailure && cause.type === DECISION_ERRORS.forged;
  throw ApplicationFailure.nonRetryable(
    cause?.message ?? 'The decision could not be checked.',
    forged ? DECISION_ERRORS.forged : DECISION_ERRORS.unavailable,
  );
}
