import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { runHttp } from '../../../activities/hooks/http.ts';
import { Config } from '../../../worker/config.ts';

const received = [];
const server = createServer((request, response) => {
  void text(request).then((body) => {
    const { method, url, headers } = request;
    received.push({ method, url, headers, body });
    if (url === '/cut')
      response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy());
    else if (url !== '/silent')
      response.writeHead(Number(url.slice(1)), { location: '/200' }).end('why');
  });
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
beforeEach(() => void (received.length = 0));
afterAll(() => server.close().closeAllConnections());

const call = (path, more = {}, signal = new AbortController().signal) =>
  runHttp(
    {
      url: `http://127.0.0.1:${server.address().port}${path}`,
      method: 'POST',
      headers: {},
      ...more,
    },
    {
      context: { config: Config.parse({}) },
      request: { id: 'td-1', spec: { name: 'pr-1', cluster: 'preview' } },
      hook: { target: { name: 'tell' }, when: 'after' },
      signal,
    },
  );

test('it names the teardown, and has the same idempotency key each time', async () => {
  await call('/202', { headers: { Authorization: 'Bearer abc' } });
  await call('/404', { method: 'DELETE', expectStatus: [204, 404] });
  expect(JSON.parse(received[0].body)).toMatchObject({ environment: 'pr-1', teardownId: 'td-1' });
  expect(received).toMatchObject([
    { method: 'POST', headers: { authorization: 'Bearer abc', 'idempotency-key': 'td-1/tell' } },
    { method: 'DELETE', body: '', headers: { 'idempotency-key': 'td-1/tell' } },
  ]);
});

test.each([
  ['/404', 'answered 404 Not Found', 'why'],
  ['/307', 'follows no redirect', 'why'],
  ['/cut', 'cut short', 'a'],
])('%s fails after one request', async (path, message, output) => {
  await expect(call(path)).rejects.toMatchObject({
    message: expect.stringContaining(message),
    output,
  });
  expect(received).toHaveLength(1);
});

test('a stop ends the wait for an answer', async () => {
  await expect(call('/silent', {}, AbortSignal.timeout(100))).rejects.toThrow('did not answer');
});
