import { configMap } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { startSlack } from '../../../infra/lab/slack.ts';
import { LAB_AUTH } from '../../../infra/lab/unwind.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const approvers = [
  { user: 'UANA', name: 'ana' },
  { user: 'UBEN', name: 'ben' },
  { user: 'USHOP', name: 'shop', namespaces: ['shop-*'] },
  { user: 'UAUTHOR', name: 'author' },
];
let slack;
const world = useWorld(async () => {
  slack = await startSlack();
  const auth = { ...LAB_AUTH, aliases: [['author', 'ci']], slack: { ...slack.app, approvers } };
  const team = { ...slack.sink, events: ['approval.needed'] };
  return { config: { auth, notifications: { sinks: { team } } } };
});
afterAll(() => slack.stop());

const textOf = (message) => message.blocks.map(({ text }) => text?.text).join('\n');
const hasButtons = (message) => message.blocks.some(({ type }) => type === 'actions');

async function announced(name: string) {
  await world.environment(name);
  const object = await world.admin.create(configMap(`${name}/stuck`, { finalizers: [DEAD] }));
  const id = await world.begin(name, { finalizerTimeout: '1s' });
  const [approval] = await world.asked(id);
  const find = () => slack.channel.find(({ text }) => text.includes(`: ${name} on`));
  const seen = await eventually('the message', find);
  const index = slack.channel.indexOf(seen);
  const send = (options) =>
    slack.click(`${world.server.url}/slack/actions`, index, {
      user: 'UANA',
      button: 'Approve',
      typed: 'It is safe',
      seen,
      ...options,
    });
  /** The texts of the first `count` replies. */
  const click = async (options, count = 1) => {
    const { status, replies } = await send(options);
    expect(status).toBe(200);
    await eventually('the reply', () => replies.length >= count);
    return replies.map(({ text }) => text);
  };
  const now = async () =>
    (await world.requester.run(id)).approvals.find((one) => one.id === approval.id);
  return { id, object, approval, send, click, now, message: () => slack.channel[index] };
}

test.concurrent('an approver approves once, and the message shows who and why', async () => {
  const { id, send, click, now, message } = await announced('pr-1');
  expect(textOf(message())).toContain('Denying: The finalizer stays');

  const typed = 'Gone for good <!channel>';
  const { replies, resend } = await send({ typed });
  await eventually('the outcome', () => replies[0]);
  expect(textOf(message())).toContain('ana approved this: Gone for good &lt;!channel&gt;');
  expect(hasButtons(message())).toBe(false);
  await world.expectGone(await world.ended(id));
  const decided = await now();
  expect(decided).toMatchObject({ state: 'approved', decidedBy: 'ana', decisionReason: typed });

  expect(await resend()).toBe(200);
  expect(await click({ user: 'UBEN' })).toEqual(['Approved: pr-1 on preview']);
  expect(await click({ user: 'UBEN', button: 'Deny' }, 2)).toEqual([
    'Your click decided nothing. ana has already approved this.',
    'Approved: pr-1 on preview',
  ]);
  expect(await now()).toEqual(decided);
  expect(textOf(message())).toContain('ana approved this');
  expect(world.server.output()).not.toMatch(/lab-webhook-secret|\/actions\/T0LAB|signing secret/);
});

test.concurrent("a click that breaks one of the API's rules decides nothing", async () => {
  const { id, object, send, click, now, message } = await announced('pr-2');
  for (const forged of [{ signingSecret: 'another' }, { ageSeconds: 400 }, { ageSeconds: -400 }])
    expect((await send(forged)).status).toBe(401);
  const otherHost = await startSlack();
  const options = { user: 'UANA', button: 'Approve', typed: 'It is safe', seen: message() };
  const stray = await otherHost.click(`${world.server.url}/slack/actions`, 0, options);
  await otherHost.stop();
  expect([stray.status, stray.replies]).toEqual([400, []]);
  for (const [change, why] of [
    [{ user: 'UNOBODY' }, 'is not an approver'],
    [{ workspace: 'TOTHER' }, 'is not an approver'],
    [{ user: 'USHOP' }, 'There is no teardown'],
    [{ user: 'USHOP', button: 'Deny' }, 'There is no teardown'],
    [{ user: 'UAUTHOR' }, 'author asked for this teardown, so cannot approve it'],
    [{ typed: undefined }, 'Type a reason first'],
    [{ typed: ' ' }, 'Type a reason first'],
  ]) {
    expect(await click(change)).toEqual([expect.stringContaining(why)]);
  }
  expect((await now()).state).toBe('pending');
  expect(hasButtons(message())).toBe(true);

  expect(await click({ user: 'UAUTHOR', button: 'Deny' })).toEqual(['Denied: pr-2 on preview']);
  expect((await world.ended(id)).state).toBe('incomplete');
  expect((await world.admin.get(object)).metadata.finalizers).toEqual([DEAD]);

  await world.begin('pr-2', { finalizerTimeout: '1s' });
  const again = await eventually('the next message', () =>
    slack.channel.find(({ text }) => text === 'Approval needed: pr-2 on preview'),
  );
  expect(textOf(again)).toMatch(/author denied this on .*: It is safe/);
});

test.concurrent(
  'a click on a withdrawn approval forces nothing, and removes the buttons',
  async () => {
    const { id, object, click, message } = await announced('shop-3');
    await world.requester.cancel(id);
    await world.ended(id);

    expect(await click({ user: 'USHOP' }, 2)).toEqual([
      expect.stringMatching(/^Your click decided nothing\. The approval is out of date/),
      'No longer waiting: shop-3 on preview',
    ]);
    expect(hasButtons(message())).toBe(false);
    expect((await world.admin.get(object)).metadata.finalizers).toEqual([DEAD]);
  },
);

test("a body that is too large is told this route's own limit", async () => {
  const body = 'x'.repeat(512 * 1024 + 1);
  const reply = await fetch(`${world.server.url}/slack/actions`, { method: 'POST', body });
  expect(await reply.json()).toMatchObject({
    status: 413,
    detail: 'body: is over the limit of 524288 bytes',
  });
});
