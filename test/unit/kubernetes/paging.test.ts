import { once } from 'node:events';
import { createServer } from 'node:http';
import { KubeApi, KubeError } from '../../../activities/kubernetes/api.ts';
import { pages } from '../../../activities/kubernetes/pages.ts';
import { NAMESPACES } from '../../../activities/kubernetes/paths.ts';
import { list } from '../../../activities/kubernetes/read.ts';

const page = (name, next?) => ({
  metadata: { continue: next },
  items: [{ metadata: { name, uid: name } }],
});
const EXPIRED = new KubeError(410, 'The provided continue parameter is too old');
function listed(...answers) {
  const call = async () =>
    answers[0] === EXPIRED ? Promise.reject(answers.shift()) : answers.shift();
  return list({ call }, NAMESPACES).then((objects) => objects.map(({ name }) => name));
}

test('a listing whose token expires starts again, and keeps nothing of its first try', async () => {
  expect(await listed(page('old', '1'), EXPIRED, page('a', '2'), page('b'))).toEqual(['a', 'b']);
});

test('if it expires again it fails, and is never taken to be complete', async () => {
  await expect(listed(page('a', '1'), EXPIRED, page('a', '2'), EXPIRED)).rejects.toBe(EXPIRED);
});

describe('pages of large objects', () => {
  const MIB = 2 ** 20;

  async function pageSizes(sizes, { ignoresLimit = false } = {}) {
    const server = createServer(({ url }, response) => {
      const query = new URL(url, 'http://localhost').searchParams;
      const from = Number(query.get('continue'));
      const to = ignoresLimit ? sizes.length : from + Number(query.get('limit'));
      const items = sizes
        .slice(from, to)
        .map((size, n) => ({ n: from + n, data: 'x'.repeat(size) }));
      response.end(
        JSON.stringify({ metadata: to < sizes.length ? { continue: `${to}` } : {}, items }),
      );
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const api = new KubeApi({
      server: `http://127.0.0.1:${server.address().port}`,
      options: async () => ({ agent: false }),
    });
    const all = await Array.fromAsync(pages(api, NAMESPACES)).finally(() => server.close());
    expect(all.flatMap(({ items }) => items.map(({ n }) => n))).toEqual([...sizes.keys()]);
    return all.map(({ items }) => items.length);
  }

  test('small objects come 500 at a time', async () => {
    expect(await pageSizes(Array(1100).fill(10))).toEqual([500, 500, 100]);
  });

  test('pages shrink where the objects are large, and grow again after them', async () => {
    const sizes = [...Array(500).fill(10), ...Array(22).fill(MIB), ...Array(1000).fill(10)];
    expect(await pageSizes(sizes)).toEqual([500, 8, 7, 7, 7, 56, 448, 489]);
  });

  test('a server that ignores the limit is still read', async () => {
    expect(await pageSizes(Array(17).fill(MIB), { ignoresLimit: true })).toEqual([17]);
  });
});
