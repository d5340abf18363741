import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { Problem } from '../problem.ts';

/** Slack's own advice, against a recorded request being sent again. */
const MOST_AGE_S = 5 * 60;

/** Throws a 401 unless Slack signed exactly these bytes, and did so just now. */
export function requireSlackSignature(
  secret: string,
  headers: IncomingHttpHeaders,
  body: Uint8Array,
  nowMs = Date.now(),
): void {
  const timestamp = String(headers['x-slack-request-timestamp']);
  if (!/^\d+$/.test(timestamp) || Math.abs(nowMs / 1000 - Number(timestamp)) > MOST_AGE_S) {
    throw new Problem(401, 'X-Slack-Request-Timestamp: must be within five minutes of now');
  }
  const digest = createHmac('sha256', secret).update(`v0:${timestamp}:`).update(body).digest('hex');
  const expected = Buffer.from(`v0=${digest}`);
  const given = Buffer.from(String(headers['x-slack-signature']));
  if (given.length !== expected.length || !timingSafeEqual(given, expected)) {
    throw new Problem(401, 'X-Slack-Signature: does not match auth.slack.signingSecret');
  }
}
