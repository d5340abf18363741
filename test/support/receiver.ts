// A loopback receiver of notifications.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const KEY = Buffer.from('a signing key that only the lab uses');
export const WEBHOOK_SECRET = `whsec_${KEY.toString('base64')}`;

export async function startReceiver() {
  const received = [];
  const receiver = {
    url: '',
    received,
    /** Replace it to make a path fail. */
    answer: (_path: string): [number, object?] => [204],
    /** The bodies that a path accepted. */
    accepted: (path: string) =>
      received.filter((one) => one.path === path && one.status < 300).map(({ json }) => json),
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
  const server = createServer((request, response) => void receive(request, response));
  async function receive(request, response) {
    const { url: path, headers } = request;
    const body = await text(request);
    const signed = [headers['webhook-id'], headers['webhook-timestamp'], body].join('.');
    const signature = `v1,${createHmac('sha256', KEY).update(signed).digest('base64')}`;
    const [status, more] = receiver.answer(path);
    const genuine = headers['webhook-signature'] === signature;
    received.push({ path, status, id: headers['webhook-id'], genuine, json: JSON.parse(body) });
    response.writeHead(status, more).end(status === 204 ? undefined : `Cannot POST ${path}`);
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  receiver.url = `http://127.0.0.1:${server.address().port}`;
  return receiver;
}
