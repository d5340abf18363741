// What Slack sends when someone presses Approve or Deny.
import { z } from 'zod';
import { check } from '../../model/input/check.ts';
import { REASON } from '../../model/notify/slack-approval.ts';
import { parseBody } from '../body.ts';
import { DecisionBody } from '../schemas.ts';

const Field = z.object({ value: z.string().nullish() });

const BlockActions = z.object({
  type: z.literal('block_actions'),
  team: z.object({ id: z.string() }).nullish(),
  user: z.object({ id: z.string() }),
  response_url: z.url(),
  actions: z.tuple([z.object({ action_id: DecisionBody.shape.decision, value: z.string() })]),
  state: z.object({ values: z.record(z.string(), z.record(z.string(), Field)) }).optional(),
});

export interface Click {
  workspace?: string;
  user: string;
  runId: string;
  approvalId: string;
  decision: DecisionBody['decision'];
  reason: string;
  /** A secret: whoever has it can post in the channel. */
  responseUrl: string;
}

/** The body is a form, whose one field holds JSON. */
export function readClick(body: Buffer): Click {
  const json = new URLSearchParams(body.toString()).get('payload') ?? '';
  const { payload } = check(z.object({ payload: BlockActions }), {
    payload: parseBody(Buffer.from(json), 'application/json'),
  });
  const [{ action_id: decision, value }] = payload.actions;
  const [runId = '', approvalId = ''] = value.split('/');
  return {
    workspace: payload.team?.id,
    user: payload.user.id,
    runId,
    approvalId,
    decision,
    reason: payload.state?.values[REASON]?.[REASON]?.value ?? '',
    responseUrl: payload.response_url,
  };
}
