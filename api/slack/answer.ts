// Decides as the API does, in the name of whoever clicked, and says what to tell Slack.
import type { SlackSettings } from '../../model/config/auth.ts';
import { check } from '../../model/input/check.ts';
import { linkTo } from '../../model/notify/event.ts';
import { outcomeMessage } from '../../model/notify/slack-approval.ts';
import { textMessage } from '../../model/notify/slack-blocks.ts';
import { hasEnded } from '../../model/run-state.ts';
import { subjectOf } from '../../model/run-subject.ts';
import type { RunRequest } from '../../model/run.ts';
import { toProblem } from '../errors.ts';
import { principalOf, type Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { findVisible } from '../runs/access.ts';
import type { ApiContext } from '../runs/context.ts';
import { decide } from '../runs/decide.ts';
import { statusOf } from '../runs/status.ts';
import { DecisionBody } from '../schemas.ts';
import type { Click } from './click.ts';

/** The messages for the click's `response_url`, in order. */
export async function answerClick(
  context: ApiContext,
  settings: SlackSettings,
  click: Click,
  onFault: (error: unknown) => void,
): Promise<object[]> {
  const { runId, approvalId, decision, reason } = click;
  let request: RunRequest | undefined;
  let refusal: string | undefined;
  try {
    const principal = approverOf(settings, click);
    request = await findVisible(context, principal, runId, 'teardown', 'hold');
    if (!reason.trim()) throw new Problem(400, 'Type a reason first. It goes on the receipt.');
    await decide(
      context,
      principal,
      request,
      approvalId,
      check(DecisionBody, { decision, reason }),
    );
  } catch (error) {
    const { status, message, extensions } = toProblem(error);
    if (status >= 500) onFault(error);
    refusal = extensions.outcome ? message : `Your click decided nothing. ${message}`;
  }
  // A stale message is put right too, so that nobody else is offered its buttons.
  const outcome = request && (await outcomeOf(context, request, approvalId).catch(onFault));
  const note = refusal ?? (outcome ? undefined : 'Your decision has been recorded.');
  return [
    ...(note
      ? [{ ...textMessage(note), response_type: 'ephemeral', replace_original: false }]
      : []),
    ...(outcome ? [{ ...outcome, replace_original: true }] : []),
  ];
}

function approverOf({ workspace, approvers }: SlackSettings, click: Click): Principal {
  const found = click.workspace === workspace && approvers.find(({ user }) => user === click.user);
  if (!found) {
    const who = `The Slack user ${click.user} of the workspace ${click.workspace ?? 'unknown'}`;
    throw new Problem(403, `${who} is not an approver in Unwind's auth.slack.`);
  }
  const { name, clusters, namespaces } = found;
  return principalOf(name, [{ roles: ['approver'], clusters, namespaces }]);
}

/** Undefined while the approval waits. */
async function outcomeOf(context: ApiContext, request: RunRequest, approvalId: string) {
  const { state, approvals } = await statusOf(context, request);
  const approval = approvals.find(({ id }) => id === approvalId);
  if (!approval || (approval.state === 'pending' && !hasEnded(state))) return undefined;
  const url = linkTo(context.config, 'teardowns', request.id);
  return outcomeMessage(
    { ...subjectOf(request), requestedBy: request.requestedBy, state, url },
    approval,
  );
}
