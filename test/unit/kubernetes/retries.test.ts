import { once } from 'node:events';
import { createServer } from 'node:http';
import { KubeApi } from '../../../activities/kubernetes/api.ts';

const DRY_RUN = { method: 'DELETE', query: { dryRun: 'All' } };
const failing = (message) => (reply) => reply.writeHead(500).end(JSON.stringify({ message }));
const dropping = (reply) => reply.destroy();

test.each([
  ['a dry run that meets a server error is sent again', DRY_RUN, failing('etcd is busy'), 2],
  ['a dry run whose answer is lost is sent again', DRY_RUN, dropping, 2],
  ["a webhook's failure is a dry run's answer", DRY_RUN, failing('failed calling webhook'), 1],
  [
    'a real delete that meets a server error is not sent again',
    { method: 'DELETE' },
    failing('busy'),
    1,
  ],
  ['a real delete whose answer is lost is not sent again', { method: 'DELETE' }, dropping, 1],
])('%s', async (_, call, fault, expected) => {
  let requests = 0;
  await using server = createServer((_request, reply) =>
    requests++ ? reply.end('{}') : fault(reply),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const api = new KubeApi({ server: url, options: async () => ({}) });

  const [{ status }] = await Promise.allSettled([api.call('/api/v1/namespaces/pr-1', call)]);

  expect([requests, status]).toEqual([expected, expected === 2 ? 'fulfilled' : 'rejected']);
});
