// One contract for every store.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import pLimit from 'p-limit';
import { openArchive } from '../../../activities/archive/open.ts';
import { LAB_AWS_ENV } from '../../../infra/lab/moto.ts';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { startAzurite, startS3 } from '../../support/buckets.ts';

const folder = scratchFolder('archive');
const bytes = (text) => Buffer.from(text);
const open = (archive, archiveOptions?) =>
  openArchive({ archive, archiveOptions, dataDir: folder }).store;
let s3, azurite;

beforeAll(async () => {
  Object.assign(process.env, LAB_AWS_ENV);
  [s3, azurite] = await Promise.all([startS3(), startAzurite()]);
});
afterAll(async () => {
  await Promise.all([s3?.stop(), azurite?.stop()]);
  removeFolder(folder);
});

const STORES = {
  folder: (path) => open(`${folder}/${path}`),
  s3: (path, via = (url) => url) => open(`s3://${path}`, { endpoint: via(s3.endpoint) }),
  azblob: (path, via = (url) => url) =>
    open(`azblob://${path}`, { connectionString: via(azurite.connectionString) }),
};

describe.each(Object.entries(STORES))('%s', (_, at) => {
  test('reads what was last written, and nothing once it is deleted', async () => {
    const [store, neighbour] = [at('archive/one'), at('archive/one2/')];
    const key = 'runs/dev:pr-1 é+%.json';
    await neighbour.put(key, bytes('theirs'));
    expect(await store.get(key)).toBeUndefined();
    await store.put(key, bytes('first'));
    await store.put(key, bytes('é'.repeat(1_000_000)));
    expect((await store.get(key))?.length).toBe(2_000_000);
    expect(await store.list('runs/')).toEqual([key]);
    await store.delete(key);
    await store.delete(key);
    expect(await store.get(key)).toBeUndefined();
    expect(String(await neighbour.get(key))).toBe('theirs');
    await expect(async () => store.get(`../one2/${key}`)).rejects.toThrow('not an archive key');
  });

  test('creates a key once, even for the same bytes, and again after its deletion', async () => {
    const store = at('archive/create');
    expect(await store.create('key', bytes('a'))).toBe(true);
    const late = await Promise.all(['a', 'b', 'c'].map((text) => store.create('key', bytes(text))));
    expect(late).toEqual([false, false, false]);
    expect(String(await store.get('key'))).toBe('a');
    await store.delete('key');
    expect(await store.create('key', bytes('d'))).toBe(true);
  });

  test('deletes a folder at every depth, and nothing whose name only starts like it', async () => {
    const [store, neighbour] = [at('archive/prune'), at('archive/prune2')];
    const inside = ['runs/a/result.json', 'runs/a/journal/1.json', 'runs/a/journal/deep/2.json'];
    const beside = ['runs/a.json', 'runs/ab/result.json'];
    await Promise.all([...inside, ...beside].map((key) => store.put(key, bytes('x'))));
    await neighbour.put(inside[0], bytes('x'));
    await Promise.all([store.deleteFolder('runs/a'), store.deleteFolder('runs/a')]);
    await store.deleteFolder('runs/none');
    for (const wide of ['', 'runs', 'runs/', 'runs/.', 'runs/..'])
      await expect(store.deleteFolder(wide)).rejects.toThrow('not an archive folder');

    for (const key of inside) expect(await store.get(key)).toBeUndefined();
    for (const key of beside) expect(await store.get(key)).toBeDefined();
    expect(await neighbour.get(inside[0])).toBeDefined();
  });

  test('lists one level, in order, across pages', async () => {
    const store = at('archive/list');
    const keys = ['f/a-1', 'f/a-2', 'f/a-3', 'f/b-1'];
    // More folders than a page holds, before the first key.
    const deeper = Array.from({ length: 105 }, (_unused, n) => `f/0${n}/deep`);
    await pLimit(8).map([...keys, ...deeper, 'f2/a'], (key) => store.put(key, bytes('x')));
    expect(await store.list('f/')).toEqual(keys);
    expect(await store.list('f/', { limit: 2 })).toEqual(['f/a-1', 'f/a-2']);
    expect(await store.list('f/a-', { after: 'f/a-1' })).toEqual(['f/a-2', 'f/a-3']);
    expect(await store.list('none/')).toEqual([]);
  });
});

// The emulators do not promise to be atomic, so only the folder can be raced.
test('of racing writers, exactly one creates the key', async () => {
  const store = STORES.folder('race');
  const texts = ['a', 'b', 'c', 'd', 'e', 'f'];
  const won = await Promise.all(texts.map((text) => store.create('key', bytes(text))));
  expect(texts.filter((_, index) => won[index])).toEqual([String(await store.get('key'))]);
});

describe.each(['s3', 'azblob'])('%s', (scheme) => {
  test('a missing bucket is an error, and never an absent key', async () => {
    const store = STORES[scheme]('absent/x');
    await expect(store.get('key')).rejects.toThrow(`${scheme}://absent/x cannot be read`);
    await expect(store.list('f/')).rejects.toThrow('cannot be listed');
  });

  test('a create whose reply is lost still knows that it won', async () => {
    const target = new URL((scheme === 's3' ? s3 : azurite).endpoint);
    let puts = 0;
    const proxy = createServer((incoming, outgoing) => {
      const { method, headers, url: path } = incoming;
      const lose = method === 'PUT' && ++puts === 1;
      const sent = request(target, { method, headers, path }, (reply) => {
        if (lose) outgoing.destroy();
        else reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
      });
      incoming.pipe(sent);
    }).listen(0, '127.0.0.1');
    await once(proxy, 'listening');
    try {
      const via = (text) => text.replace(target.host, `127.0.0.1:${proxy.address().port}`);
      expect(await STORES[scheme]('archive/lost', via).create('key', bytes('a'))).toBe(true);
      expect(puts).toBe(2);
    } finally {
      proxy.close().closeAllConnections();
    }
  });
});

test.each([
  ['s3://key:secret@bucket/x', {}, 'with no credentials or query'],
  ['s3://bucket/../x', {}, 'must be s3://name/prefix'],
  ['s3://bucket', { storageAccount: 'abc' }, 'archiveOptions.storageAccount: does not apply'],
  ['azblob://archive', {}, 'needs exactly one of'],
  ['/a/folder', { region: 'eu-west-1' }, 'does not apply to a folder'],
])('%s with %j is refused', (archive, options, message) => {
  expect(() => open(archive, options)).toThrow(message);
});
