import { CHANGED } from '../../../activities/providers/resource-type.ts';
import { failure, startCloudflare } from '../../../infra/lab/cloudflare/index.ts';
import { Refused } from '../../../model/errors.ts';
import { dnsDriver, existing, signal } from '../../support/dns-driver.ts';
import { labels } from '../../support/dns-records.ts';

let cloudflare, zone, dns;
beforeEach(async () => {
  cloudflare = await startCloudflare();
  zone = cloudflare.zone('ex.com', 'dev');
  dns = await dnsDriver(cloudflare.account, ['ex.com']);
});
afterEach(() => cloudflare.stop());

const ours = (host = 'web', more = {}) =>
  zone.publish(`${host}.ex.com`, '198.18.0.1', 'ingress/pr-1/web', more);
const neighbour = (host = 'next') =>
  zone.publish(`${host}.ex.com`, '198.18.0.2', 'ingress/pr-12/web');
const stored = (things) => things.map((it) => it.stored);

describe('deleting', () => {
  test("takes every value of the environment's sets, and nobody else's record", async () => {
    const elsewhere = cloudflare.zone('other.com', 'dev');
    const unlisted = elsewhere.publish('web.other.com', '198.18.0.1', 'ingress/pr-1/web');
    ours();
    ours('*.wild');
    zone.record('web.ex.com', 'A', '198.18.0.9');
    const bystanders = [
      ...neighbour(),
      ...ours('theirs', { ownerId: 'prod' }),
      zone.record('by-hand.ex.com', 'A', '198.18.0.1'),
      zone.record('web.ex.com', 'TXT', '"v=spf1 -all"'),
      zone.put({ name: 'web.ex.com', type: 'MX', content: 'mail.ex.com', priority: 5 }),
    ];

    await dns.tearDown();

    expect(zone.records()).toEqual(stored(bystanders));
    expect(await existing(unlisted)).toEqual([true, true]);
    expect(cloudflare.calls().filter(({ url }) => url.href.includes(elsewhere.id))).toEqual([]);
  });

  test.each([
    ['bare', labels()],
    ['split', `"${labels().slice(0, 30)}" "${labels().slice(30)}"`],
    ['quoted twice', `"\\"${labels()}\\""`],
  ])('reads an ownership value that is %s', async (_, content) => {
    const bystanders = neighbour();
    zone.record('web.ex.com', 'A', '198.18.0.1');
    zone.record('a-web.ex.com', 'TXT', content);
    await dns.tearDown();
    expect(zone.records()).toEqual(stored(bystanders));
  });

  test('finds an ownership value behind an SPF value, and leaves that set', async () => {
    const spf = zone.record('web.ex.com', 'TXT', '"v=spf1 -all"');
    spf.stored.id = '0'.repeat(32);
    const [, txt] = ours('web', { txtNames: ['web.ex.com'] });
    await dns.tearDown();
    expect(zone.records()).toEqual(stored([spf, txt]));
  });

  test.each([
    ['another owner id', labels('ingress/pr-1/web', 'prod')],
    ['another namespace', labels('ingress/pr-12/web')],
  ])('leaves a name that %s has also written to', async (_, content) => {
    ours();
    zone.record('web.ex.com', 'A', '198.18.0.7');
    zone.record('a-web.ex.com', 'TXT', content).stored.id = 'f'.repeat(32);
    await dns.tearDown();
    expect(cloudflare.writes()).toEqual([]);
  });

  test.each([
    ['is repointed', ([record]) => (record.stored.content = '198.18.0.5')],
    ['gains a value', () => zone.record('web.ex.com', 'A', '198.18.0.5')],
    ['changes owner', ([, txt]) => (txt.stored.content = labels('ingress/pr-12/web'))],
    ['loses its ownership record', ([, txt]) => txt.remove()],
    ['is made again', (old) => (old.forEach((it) => it.remove()), ours())],
  ])('leaves a record that %s after it was read', async (_, change) => {
    const [changing, other] = [ours(), ours('api')];
    const seen = await dns.observe();
    change(changing);
    const left = zone.records().filter((it) => !stored(other).includes(it));

    expect(await dns.apply(seen)).toEqual(['done', CHANGED]);
    expect(zone.records()).toEqual(left);
  });

  test('can be repeated, also when a record goes between the check and the batch', async () => {
    const [[record], bystanders] = [ours(), neighbour()];
    const seen = await dns.observe();
    cloudflare.inject({ path: /batch/, before: record.remove });
    expect([await dns.apply(seen), await dns.apply(seen)]).toEqual([['done'], ['done']]);
    expect(zone.records()).toEqual(stored(bystanders));
  });

  test('a record that Cloudflare refuses keeps its proof, and holds up no other', async () => {
    const [locked, other] = [ours('locked'), ours()];
    locked[0].stored.meta.read_only = true;
    const seen = await dns.observe();
    const ready = seen.findings.filter(({ after }) => !after[0]);

    const outcomes = await Promise.allSettled(ready.map((it) => seen.apply(it, signal)));

    expect(outcomes).toMatchObject([
      { reason: { statusCode: 400, message: expect.stringMatching(/read only.*1043/) } },
      { value: 'done' },
    ]);
    expect(await existing([...locked, ...other])).toEqual([true, true, false, false]);
  });

  test('many records take a few requests, in batches that any plan accepts', async () => {
    for (let n = 0; n < 150; n++) ours(`web-${n}`);
    const bystanders = neighbour();
    await dns.tearDown();
    expect(zone.records()).toEqual(stored(bystanders));
    expect(cloudflare.calls().length).toBeLessThan(10);
  });

  test('a 404 that is not about the record is not taken for gone', async () => {
    ours();
    const seen = await dns.observe();
    for (const method of ['POST', 'DELETE'])
      cloudflare.inject({ method, path: /dns_records/, ...failure(404, 7003, 'No route') });
    await expect(dns.apply(seen)).rejects.toThrow('No route');
  });
});

describe('listing', () => {
  const listed = async () => (await dns.service.list(signal)).map(({ name }) => name);

  test.each([
    ['a deletion', () => {}],
    ['a deletion and a creation', () => zone.record('z.ex.com', 'A', '198.18.0.1')],
  ])('misses nothing when %s shifts the pages', async (_, more) => {
    cloudflare.tuning.largestPage = 2;
    const [first] = ['a', 'b', 'c', 'd', 'e'].map((it) =>
      zone.record(`${it}.ex.com`, 'A', '198.18.0.1'),
    );
    let pages = 0;
    cloudflare.inject({
      path: /dns_records/,
      before: () => ++pages === 2 && (first.remove(), more()),
    });
    expect(await listed()).toEqual(['ex.com', ...zone.records().map(({ name }) => name)]);
  });

  test('fails if the pages never stand still', async () => {
    cloudflare.tuning.largestPage = 2;
    let n = 0;
    cloudflare.inject({ path: /dns_records/, before: () => ours(`web-${n++}`) });
    ours();
    await expect(listed()).rejects.toThrow('may be incomplete');
  });

  test('takes a zone by its id, in capitals or in Unicode', async () => {
    const books = cloudflare.zone('bücher.example', 'dev');
    books.record('Straße.bücher.example', 'A', '198.18.0.1');
    dns = await dnsDriver(cloudflare.account, [zone.id, 'EX.com.', 'Bücher.example']);
    expect(await listed()).toEqual([
      'ex.com',
      'xn--bcher-kva.example',
      'xn--strae-oqa.xn--bcher-kva.example',
    ]);
  });

  test('a zone that is not there is an error', async () => {
    dns = await dnsDriver(cloudflare.account, ['preview.ex.com']);
    await expect(listed()).rejects.toThrow('sees no Cloudflare zone preview.ex.com');
  });

  test('the last records of a zone that is named by its id are seen to be gone', async () => {
    dns = await dnsDriver(cloudflare.account, [zone.id]);
    ours();
    const seen = await dns.observe();
    await dns.apply(seen);
    expect(await dns.presenceOf(seen)).toEqual(['gone', 'gone']);
  });

  test("another account's empty zone of the same name proves nothing, and is not written to", async () => {
    ours();
    const seen = await dns.observe();
    cloudflare.removeZone(zone.id);
    cloudflare.zone('ex.com', 'dev');
    dns = await dnsDriver(cloudflare.account, ['ex.com']);

    expect(await dns.presenceOf(seen)).toEqual(['unknown', 'unknown']);
    await expect(dns.service.remove(seen.dnsRecords, signal)).rejects.toThrow(Refused);
    await expect(dns.service.create(seen.dnsRecords[0], signal)).rejects.toThrow(Refused);
    expect(cloudflare.writes()).toEqual([]);
  });
});

describe('restoring', () => {
  const restore = (records) => Promise.all(records.map((it) => dns.service.create(it, signal)));
  const contents = () =>
    new Set(zone.records().map((it) => ({ ...it, id: 0, created_on: 0, modified_on: 0 })));

  test('brings every field back', async () => {
    const looks = { comment: 'PR 1', tags: ['team:shop'], settings: { ipv4_only: true } };
    ours('web', { proxied: true, ...looks });
    zone.put({ name: 'web.ex.com', type: 'A', content: '198.18.0.3', proxied: true });
    ours('mail', {
      type: 'MX',
      content: 'mx.ex.com',
      priority: 0,
      ttl: 600,
      txtNames: ['mx-mail.ex.com'],
    });
    const data = { priority: 1, weight: 2, port: 5060, target: 'sip.ex.com' };
    ours('_sip._tcp', { type: 'SRV', data, txtNames: ['srv-_sip._tcp.ex.com'] });
    const before = contents();
    const saved = await dns.tearDown();
    expect(zone.records()).toEqual([]);

    expect(await restore(saved)).toEqual(Array(6).fill('created'));

    expect(contents()).toEqual(before);
    expect(await restore(saved)).toEqual(Array(6).fill('exists'));
  });

  test.each([
    ['A', '198.18.0.8'],
    ['CNAME', 'new.example.net'],
  ])('adds nothing to a name that now has another %s record', async (type, content) => {
    ours();
    const [record] = await dns.tearDown();
    const newer = zone.record('web.ex.com', type, content);
    expect(await restore([record])).toEqual(['exists']);
    expect(zone.records()).toEqual([newer.stored]);
  });

  test('makes no duplicate when an answer is lost', async () => {
    ours();
    const [record] = await dns.tearDown();
    cloudflare.inject({ method: 'POST', path: /dns_records/, status: 502, afterEffect: true });
    await restore([record]);
    expect(zone.records()).toMatchObject([{ type: 'A' }]);
  });
});
