// A stand-in for a Slack app's incoming webhook and its interactions, from Slack's documentation.
// It refuses the messages that Slack would refuse, and signs clicks as Slack does.
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { z } from 'zod';

const SIGNING_SECRET = 'a signing secret that only the lab uses';
const WORKSPACE = 'T0LAB';
const WEBHOOK = '/services/T0LAB/B0LAB/lab-webhook-secret';
const MOST_RESPONSES = 5;

const plain = (most: number) =>
  z.strictObject({
    type: z.literal('plain_text'),
    text: z.string().min(1).max(most),
    emoji: z.boolean().optional(),
  });
const Markdown = plain(3000)
  .omit({ emoji: true })
  .extend({ type: z.literal('mrkdwn'), verbatim: z.boolean().optional() });
const Id = z.string().max(255);
const Button = z.strictObject({
  type: z.literal('button'),
  action_id: Id,
  text: plain(75),
  value: z.string().max(2000),
  style: z.enum(['primary', 'danger']).optional(),
  confirm: z
    .strictObject({ title: plain(100), text: plain(300), confirm: plain(30), deny: plain(30) })
    .optional(),
});
const Block = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('section'), text: z.union([plain(3000), Markdown]) }),
  z.strictObject({ type: z.literal('actions'), elements: z.array(Button).min(1).max(25) }),
  z.strictObject({
    type: z.literal('input'),
    block_id: Id,
    label: plain(2000),
    element: z.strictObject({
      type: z.literal('plain_text_input'),
      action_id: Id,
      max_length: z.number().max(3000).optional(),
      placeholder: plain(150).optional(),
    }),
  }),
]);
export const SlackMessage = z.object({
  text: z.string(),
  blocks: z.array(Block).max(50).default([]),
  response_type: z.enum(['ephemeral', 'in_channel']).optional(),
  replace_original: z.boolean().optional(),
});
type Message = z.infer<typeof SlackMessage>;

interface ClickOptions {
  user: string;
  /** The button's text. */
  button: string;
  /** What is in the message's text field. */
  typed?: string;
  /** The message as this person's screen still shows it. */
  seen?: Message;
  workspace?: string;
  signingSecret?: string;
  ageSeconds?: number;
}

/** Resolves with the app's config, the channel's messages, and a way to press their buttons. */
export async function startSlack() {
  const channel: Message[] = [];
  const responses = new Map<string, { index: number; replies: Message[] }>();

  const receive = (path: string, body: unknown): [number, string] => {
    const response = responses.get(path);
    if (path !== WEBHOOK && !response) return [404, 'no_service'];
    const message = SlackMessage.safeParse(body).data;
    if (!message) return [400, 'invalid_blocks'];
    if (response && response.replies.length >= MOST_RESPONSES) return [404, 'used_url'];
    response?.replies.push(message);
    if (!response) channel.push(message);
    // A reply to a button replaces the message unless it says otherwise.
    else if (message.replace_original !== false) channel[response.index] = message;
    else if (message.response_type === 'in_channel') channel.push(message);
    return [200, 'ok'];
  };
  const server = createServer((request, reply) => {
    void json(request)
      .catch(() => undefined)
      .then((body) => receive(request.url ?? '', body))
      .then(([status, text]) => reply.writeHead(status).end(text));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  /** `replies` fills as the app answers, and `resend` sends the very same request again. */
  async function click(requestUrl: string, index: number, options: ClickOptions) {
    const { user, button, typed, seen = channel[index], workspace = WORKSPACE } = options;
    const blocks = seen?.blocks ?? [];
    const pressed = blocks
      .flatMap((block) => (block.type === 'actions' ? block.elements : []))
      .find(({ text }) => text.text === button);
    if (!pressed) throw new Error(`The message has no button ${button}`);
    const fields = blocks
      .filter((block) => block.type === 'input')
      .map(({ block_id, element: { action_id, type } }) => [
        block_id,
        { [action_id]: { type, value: typed ?? null } },
      ]);
    const path = `/actions/${WORKSPACE}/${randomUUID()}`;
    const replies: Message[] = [];
    responses.set(path, { index, replies });
    const timestamp = String(Math.floor(Date.now() / 1000) - (options.ageSeconds ?? 0));
    const payload = {
      type: 'block_actions',
      team: { id: workspace, domain: 'lab' },
      user: { id: user, username: user.toLowerCase(), team_id: workspace },
      channel: { id: 'C0LAB', name: 'previews' },
      message: { type: 'message', ...seen },
      state: { values: Object.fromEntries(fields) as object },
      response_url: url + path,
      actions: [{ ...pressed, block_id: 'generated', action_ts: `${timestamp}.000001` }],
    };
    const body = new URLSearchParams({ payload: JSON.stringify(payload) }).toString();
    const signature = createHmac('sha256', options.signingSecret ?? SIGNING_SECRET)
      .update(`v0:${timestamp}:${body}`)
      .digest('hex');
    const headers = {
      'content-type': 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${signature}`,
    };
    const resend = async () => {
      const signal = AbortSignal.timeout(3000);
      return (await fetch(requestUrl, { method: 'POST', headers, body, signal })).status;
    };
    return { status: await resend(), replies, resend };
  }

  return {
    sink: { type: 'slack', url: url + WEBHOOK, buttons: true },
    app: { signingSecret: SIGNING_SECRET, workspace: WORKSPACE },
    channel,
    click,
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}
