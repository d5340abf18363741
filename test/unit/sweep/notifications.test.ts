import { send, signatureHeaders } from '../../../activities/notify/send.ts';
import { deliveriesOf } from '../../../activities/notify/sinks.ts';
import { linkTo } from '../../../model/notify/event.ts';
import { slackMessage } from '../../../model/notify/slack.ts';
import { Config } from '../../../worker/config.ts';
import { startReceiver, WEBHOOK_SECRET } from '../../support/receiver.ts';

const url = 'https://unwind.example.com/#/teardowns/td-1';
const ended = (text) => ({
  type: 'teardown.ended',
  data: { name: text, cluster: 'preview', state: 'failed', message: text, requestedBy: text, url },
});

test("the signature is that of the Standard Webhooks specification's example", () => {
  const secret = ['whsec', 'MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw'].join('_');
  const id = 'msg_p5jXN8AQM9LWM0D4loKWxJek';
  expect(signatureHeaders(secret, id, 1_614_265_330_999, '{"test": 2432232314}')).toEqual({
    'webhook-id': id,
    'webhook-timestamp': '1614265330',
    'webhook-signature': 'v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=',
  });
});

test("users' text can neither mention nor link in Slack", () => {
  const message = JSON.stringify(slackMessage(ended('<!channel> & <https://example.org|approve>')));
  expect(message.match(/<[^>]*>/g)).toEqual([`<${url}|See the receipt>`]);
  expect(message).toContain('&lt;!channel&gt; &amp;');
});

test("a large sweep's summary stays within Slack's limit", () => {
  const skipped = Array.from({ length: 5000 }, () => ({
    name: 'a',
    cluster: 'b',
    reason: '&'.repeat(900),
  }));
  const data = { state: 'completed', message: '5000 skipped.', expired: [], skipped, url };
  const lengths = slackMessage({ type: 'sweep.ended', data }).blocks.map(
    ({ text }) => text.text.length,
  );
  expect(Math.max(...lengths)).toBeLessThanOrEqual(3000);
});

test('a notice goes to the sinks that want it, and with none nothing is started', () => {
  const sinks = {
    all: { type: 'slack', url: 'https://example.com' },
    few: { type: 'slack', url: 'https://example.com', events: ['teardown.ended'] },
  };
  const notice = { type: 'sweep.ended', id: 'sw-1' };
  expect(deliveriesOf(Config.parse({ notifications: { sinks } }), [notice])).toEqual({
    deliveries: [{ notice, sink: 'all' }],
  });
  expect(deliveriesOf(Config.parse({}), [notice])).toEqual({});
});

test('links fall back to the listen address', () => {
  expect(linkTo({ listen: '0.0.0.0:8080' }, 'sweeps', 'sw-1')).toBe(
    'http://localhost:8080/#/sweeps/sw-1',
  );
});

test('a failed delivery says whether and when to try again, follows no redirect, and names no URL', async () => {
  const receiver = await startReceiver();
  const sink = { type: 'webhook', url: `${receiver.url}/hidden`, secret: WEBHOOK_SECRET };
  const attempt = (...answer) => {
    receiver.answer = () => answer;
    const message = { name: 'ci', sink, id: 'msg_1', event: ended('pr-1') };
    return send(message, new AbortController().signal).catch((error) => error);
  };
  try {
    expect(await attempt(429, { 'retry-after': '7' })).toMatchObject({
      nonRetryable: false,
      nextRetryDelay: 7000,
    });
    expect(await attempt(410)).toMatchObject({
      nonRetryable: true,
      message: 'The sink ci answered 410.',
    });
    expect(await attempt(307, { location: '/elsewhere' })).toMatchObject({ nonRetryable: false });
    expect(await attempt(204)).toBeUndefined();
    expect(receiver.received.map(({ path }) => path)).toEqual(Array(4).fill('/hidden'));
  } finally {
    await receiver.stop();
  }
  const unanswered = await attempt(204);
  expect(unanswered.message).toMatch(/^The sink ci did not answer \(\w+\)\.$/);
  expect(unanswered.cause).toBeUndefined();
});
