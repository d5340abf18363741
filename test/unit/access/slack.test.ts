import { readClick } from '../../../api/slack/click.ts';
import { requireSlackSignature } from '../../../api/slack/signature.ts';
import { SlackMessage } from '../../../infra/lab/slack.ts';
import { APPROVAL_KINDS } from '../../../model/approval-kinds.ts';
import { check } from '../../../model/input/check.ts';
import { slackMessage } from '../../../model/notify/slack.ts';
import { Config } from '../../../worker/config.ts';

// The worked example of Slack's "Verifying requests from Slack".
const SECRET = '8f742231b10e8888abcd99yyyzzz85a5';
const AT = 1_531_420_618;
const BODY =
  'token=xyzz0WbapA4vBCDEFasx0q6G&team_id=T1DC2JH3J&team_domain=testteamnow&channel_id=G8PSS9T3V&channel_name=foobar&user_id=U2CERLKJA&user_name=roadrunner&command=%2Fwebhook-collect&text=&response_url=https%3A%2F%2Fhooks.slack.com%2Fcommands%2FT1DC2JH3J%2F397700885554%2F96rGlfmibIGlgcZRskXaIFfN&trigger_id=398738663015.47445629121.803a0bc887a14d10d2c447fce8b6703c';
const HEADERS = {
  'x-slack-request-timestamp': String(AT),
  'x-slack-signature': 'v0=a2114d57b48eac39b9ad189dd8316235a7b4a8d21a10bd27519666489c69b503',
};
const verify =
  ({ body = BODY, now = AT, ...headers }) =>
  () =>
    requireSlackSignature(SECRET, { ...HEADERS, ...headers }, Buffer.from(body), now * 1000);

test("Slack's own example is accepted for five minutes", () => {
  expect(verify({ now: AT + 300 })).not.toThrow();
});

test.each([
  [{ now: AT + 301 }, 'Timestamp'],
  [{ now: AT - 301 }, 'Timestamp'],
  [{ 'x-slack-request-timestamp': undefined }, 'Timestamp'],
  [{ 'x-slack-request-timestamp': 'soon' }, 'Timestamp'],
  [{ 'x-slack-request-timestamp': String(AT + 1) }, 'Signature'],
  [{ 'x-slack-signature': undefined }, 'Signature'],
  [{ 'x-slack-signature': 'v0=' }, 'Signature'],
  [{ body: 'token=other' }, 'Signature'],
])('the example with %j is refused', (change, header) => expect(verify(change)).toThrow(header));

test.each([
  ['', 'payload'],
  ['payload=%7B', 'not valid JSON'],
  [`payload=${JSON.stringify({ type: 'view_submission' })}`, 'payload.type'],
])('the body %j is no click', (body, fault) => {
  expect(() => readClick(Buffer.from(body))).toThrow(fault);
});

test.each(Object.keys(APPROVAL_KINDS))("%s fits Slack's limits, and shows a leak", (kind) => {
  const long = '<!here>&'.repeat(900);
  const words = { name: 'pr-1', cluster: 'preview', requestedBy: long, summary: long };
  const data = {
    ...words,
    teardownId: 'td-1',
    approvalId: 'ap-1',
    kind,
    reason: Array(9).fill(long).join('\n'),
    leaks: ['a database', ...Array(99).fill(long)],
    url: 'https://unwind.example.com',
  };
  const event = { type: 'approval.needed', data };
  const message = JSON.stringify(SlackMessage.parse(slackMessage(event, { buttons: true })));
  expect(message).toContain('Would be left behind: a database');
  expect(message).toContain('"value":"td-1/ap-1"');
  expect(message).not.toContain('<!');
  expect(JSON.stringify(slackMessage(event))).not.toContain('button');
});

describe('the config', () => {
  const ana = { user: 'U1', name: 'ana' };
  const slack = { signingSecret: SECRET, workspace: 'T1', approvers: [ana] };
  const tokens = [{ name: 'ci', roles: ['requester'], token: 'token' }];
  const sinks = { team: { type: 'slack', url: 'https://example.com', buttons: true } };
  const notifications = { sinks };
  const withSlack = (change) => ({
    notifications,
    auth: { tokens, slack: { ...slack, ...change } },
  });

  test("a worker's has buttons without the secret", () => {
    expect(check(Config, { notifications }).notifications.sinks.team.buttons).toBe(true);
  });

  test.each([
    [{ notifications, auth: { tokens } }, 'auth.slack: is required'],
    [{ auth: { tokens, slack } }, 'auth.slack: needs a Slack sink'],
    [withSlack({ signingSecret: '' }), 'auth.slack.signingSecret'],
    [withSlack({ approvers: [{ ...ana, user: '@ana' }] }), 'must be a Slack member ID'],
    [withSlack({ approvers: [ana, { ...ana, name: 'ben' }] }), 'approvers[1].user: is the same'],
  ])('%#: %j is refused', (config, fault) => expect(() => check(Config, config)).toThrow(fault));
});
