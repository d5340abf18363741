import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { KubeApi } from '../../../activities/kubernetes/api.ts';
import { Informer } from '../../../activities/kubernetes/informer.ts';
import { NAMESPACES } from '../../../activities/kubernetes/paths.ts';

const item = (name, resourceVersion, labels = {}) => ({
  metadata: { name, uid: name, resourceVersion, labels },
});
const page = (resourceVersion, items, next?) =>
  JSON.stringify({ metadata: { resourceVersion, continue: next }, items });
const event = (type, object) => `${JSON.stringify({ type, object })}\n`;

const cleanUps = [];
afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));

/** An informer whose every request is answered by the test, in turn. */
async function informed(options = {}) {
  const waiting = [];
  const server = createServer((request, response) => {
    const { searchParams } = new URL(request.url, 'http://localhost');
    waiting.push({ query: Object.fromEntries(searchParams), response });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const api = new KubeApi({
    server: `http://127.0.0.1:${server.address().port}`,
    options: async () => ({}),
  });
  const stop = new AbortController();
  cleanUps.push(() => {
    stop.abort();
    server.close().closeAllConnections();
  });
  const changes = [];
  const informer = new Informer({
    connect: async () => api,
    kind: NAMESPACES,
    keep: ({ name, labels }) => (labels.ignored ? undefined : `${name}${labels.v ?? ''}`),
    onChange: (before, after) => changes.push([before, after]),
    signal: stop.signal,
    ...options,
  });
  const next = async () => {
    while (waiting.length === 0) await sleep(5);
    return waiting.shift();
  };
  return { informer, changes, next, stop };
}

test('lists in pages, and watches on from the listing, then from the last bookmark', async () => {
  const { informer, changes, next } = await informed({ labelSelector: 'tier=preview' });
  (await next()).response.end(page('5', [item('a', '1')], 'more'));
  const second = await next();
  expect(second.query).toMatchObject({ continue: 'more', labelSelector: 'tier=preview' });
  second.response.end(page('5', [item('b', '2'), item('x', '3', { ignored: 'yes' })]));

  const watch = await next();
  expect(watch.query).toMatchObject({ resourceVersion: '5', labelSelector: 'tier=preview' });
  expect(informer.synced).toBe(false);
  watch.response.write(event('MODIFIED', item('a', '6', { v: '2' })));
  watch.response.write(event('MODIFIED', item('a', '7', { v: '2', noise: 'yes' })));
  watch.response.write(event('DELETED', item('b', '8')));
  watch.response.write(event('BOOKMARK', { metadata: { resourceVersion: '20' } }));
  watch.response.end('{"type":"ADD');

  expect((await next()).query).toMatchObject({ watch: 'true', resourceVersion: '20' });
  expect(informer.synced).toBe(true);
  expect(changes).toEqual([
    [undefined, 'a'],
    [undefined, 'b'],
    ['a', 'a2'],
    ['b', undefined],
  ]);
});

test('after 410 Gone it reports what it missed, and a failed listing deletes nothing', async () => {
  const { informer, changes, next } = await informed();
  (await next()).response.end(page('5', [item('a', '1'), item('b', '2'), item('c', '3')]));
  (await next()).response.write(event('ERROR', { code: 410, message: 'too old' }));

  (await next()).response.end(page('9', [item('a', '1')], 'more'));
  (await next()).response.writeHead(403).end('{"message":"forbidden"}');
  const relist = await next();
  expect(informer).toMatchObject({ synced: false, error: { message: 'forbidden' } });
  expect([...informer.objects.keys()]).toEqual(['a', 'b', 'c']);

  changes.length = 0;
  relist.response.end(page('9', [item('a', '1'), item('c', '7', { v: '2' }), item('d', '8')]));
  expect((await next()).query.resourceVersion).toBe('9');
  expect(changes).toEqual([
    ['b', undefined],
    ['c', 'c2'],
    [undefined, 'd'],
  ]);
});

test('what it reports as removed is the very value that it reported as added', async () => {
  const { changes, next } = await informed({ keep: ({ name }) => ({ name }) });
  (await next()).response.end(page('5', [item('a', '1')]));
  const watch = await next();
  watch.response.write(event('MODIFIED', item('a', '6', { noise: 'yes' })));
  watch.response.write(event('ERROR', { code: 410, message: 'too old' }));
  (await next()).response.end(page('9', [item('a', '6')]));
  (await next()).response.end(event('DELETED', item('a', '10')));
  await next();

  expect(changes).toHaveLength(2);
  expect(changes[1][0]).toBe(changes[0][1]);
});

test('hangs up on a silent watch, and counts as failing when the next gets no answer', async () => {
  const { informer, next } = await informed({ silenceMs: 300 });
  (await next()).response.end(page('5', []));
  (await next()).response.flushHeaders();
  await informer.started;
  expect((await next()).query).toMatchObject({ watch: 'true', resourceVersion: '5' });
  expect((await next()).query.watch).toBeUndefined();
  expect(informer.synced).toBe(false);
  expect(informer.error.message).toMatch(/does not answer/);
});

test('closes its watch when it is stopped', async () => {
  const { informer, next, stop } = await informed();
  (await next()).response.end(page('5', []));
  const { response } = await next();
  response.flushHeaders();
  await informer.started;
  stop.abort();
  await once(response, 'close');
  await sleep(20);
  expect(informer).toMatchObject({ synced: false, error: undefined });
});
