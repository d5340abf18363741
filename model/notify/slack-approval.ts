// An approval in Slack: the controls that decide it, and the message that replaces them.
import { CHOICE_LABELS, choicesOf } from '../approval-choices.ts';
import { APPROVAL_KINDS, type ApprovalKind } from '../approval-kinds.ts';
import type { ApprovalStatus } from '../approval.ts';
import type { RunState } from '../run-state.ts';
import { composeMessage, plainText, section } from './slack-blocks.ts';

/** The id of the reason's block, and of its field. */
export const REASON = 'reason';

export function decisionBlocks(approval: {
  teardownId: string;
  approvalId: string;
  kind: ApprovalKind;
  cause: string;
}) {
  const choices = choicesOf(approval);
  const button = (decision: 'approve' | 'deny', text: string, style: string) => ({
    type: 'button',
    action_id: decision,
    text: plainText(text),
    style,
    value: `${approval.teardownId}/${approval.approvalId}`,
    // Neither answer can be taken back, and a thumb slips easily.
    confirm: {
      title: plainText(`${text} this?`),
      text: plainText(`${APPROVAL_KINDS[approval.kind].title}. A decision cannot be taken back.`),
      confirm: plainText(text),
      deny: plainText('Go back'),
    },
  });
  return [
    section(
      (['approve', 'deny', 'byHand'] as const).map(
        (one) => `${CHOICE_LABELS[one]}: ${choices[one]}`,
      ),
    ),
    {
      type: 'input',
      block_id: REASON,
      label: plainText('Reason'),
      element: {
        type: 'plain_text_input',
        action_id: REASON,
        max_length: 2000,
        placeholder: plainText('Goes on the receipt'),
      },
    },
    {
      type: 'actions',
      elements: [button('approve', 'Approve', 'primary'), button('deny', 'Deny', 'danger')],
    },
  ];
}

/** For an approval that no longer waits. A run that ends can leave one pending. */
export function outcomeMessage(
  run: { name: string; cluster: string; requestedBy: string; state: RunState; url: string },
  { kind, summary, state, decision, voidReason }: ApprovalStatus,
) {
  const [opening, outcome] =
    decision && state !== 'void'
      ? [
          state === 'approved' ? 'Approved' : 'Denied',
          `${decision.by} ${state} this: ${decision.reason}`,
        ]
      : ['No longer waiting', voidReason ?? `The run has ended as ${run.state}.`];
  return composeMessage({
    title: `${opening}: ${run.name} on ${run.cluster}`,
    lines: [`${kind}: ${summary}`, outcome, `Requested by ${run.requestedBy}.`],
    url: run.url,
    action: 'See the run',
  });
}
