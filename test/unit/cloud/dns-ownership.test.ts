import { createCipheriv } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { joinCloud } from '../../../activities/providers/cloud.ts';
import type { DnsService } from '../../../activities/providers/provider.ts';
import type { DnsRecord } from '../../../model/cloud/findings.ts';
import { DnsSettings } from '../../../model/config/dns.ts';
import { decisions } from '../../support/aws-inventory.ts';
import { decideRecords, labels, published, record } from '../../support/dns-records.ts';
import { exposure, scopeOf } from '../../support/exposures.ts';

const pr1 = scopeOf(['pr-1']);
const decisionsOf = (...args: Parameters<typeof decideRecords>) =>
  decisions(decideRecords(...args).findings);
const pair = (decision: string) => ({ 'app.ex.com A': decision, 'a-app.ex.com TXT': decision });
const asking = (decision: 'goes' | 'stays', path: string, ...hostnames: string[]) =>
  exposure(decision, `Ingress ${path}`, { hostnames });

test.each([
  ['app.ex.com', 'A', {}, 'app.ex.com'],
  ['app.ex.com', 'A', {}, 'a-app.ex.com'],
  ['app.ex.com', 'alias', {}, 'cname-app.ex.com'],
  ['app.ex.com', 'AAAA', {}, 'aaaa-app.ex.com'],
  ['app.ex.com', 'CNAME', {}, 'cname-app.ex.com'],
  ['app.ex.com', 'CNAME', { txtPrefix: 'txt.' }, 'txt.app.ex.com'],
  ['app.ex.com', 'A', { txtPrefix: 'TXT.' }, 'txt.a-app.ex.com'],
  ['app.ex.com', 'A', { txtSuffix: '-txt' }, 'a-app-txt.ex.com'],
  ['app.ex.com', 'A', { txtPrefix: '%{record_type}-o.' }, 'a-o.app.ex.com'],
  ['app.ex.com', 'A', { txtSuffix: '-%{record_type}' }, 'app-a.ex.com'],
  ['ex.com', 'A', { txtPrefix: '%{record_type}.' }, 'a.ex.com'],
  ['*.ex.com', 'A', {}, 'a-*.ex.com'],
  ['*.ex.com', 'A', { txtWildcardReplacement: 'any' }, 'a-any.ex.com'],
])('%s %s with %j goes in one batch with %s', (name, type, settings, txtName) => {
  const alias = type === 'alias';
  const records = [
    record(name, alias ? 'A' : type, 'x', { alias }),
    record(txtName, 'TXT', labels()),
  ];
  const bystanders = [record('other.ex.com', 'A'), record('ex.com', 'NS'), record('ex.com', 'SOA')];
  const { findings, batches } = decideRecords([...records, ...bystanders], pr1, settings);
  expect(findings.map((it) => [it.resource.kind, it.decision, it.needs])).toEqual([
    ['DnsRecord', 'delete', undefined],
    ['DnsOwnershipRecord', 'delete', undefined],
  ]);
  expect(batches.get(findings[0]?.resource.uid ?? '')).toEqual(records);
});

test('an untyped ownership record says nothing of an AAAA or MX record beside it', () => {
  const records = [
    record('app.ex.com', 'AAAA'),
    record('app.ex.com', 'MX'),
    record('app.ex.com', 'TXT', labels()),
  ];
  expect(decisionsOf(records, pr1)).toEqual({ 'app.ex.com TXT': 'delete' });
});

test('set identifiers and zones of one name are kept apart', () => {
  const weighted = (setIdentifier: string, resource: string) => [
    record('app.ex.com', 'A', 'x', { setIdentifier }),
    record('a-app.ex.com', 'TXT', labels(resource), { setIdentifier }),
  ];
  const twin = record('app.ex.com', 'A', 'x', { setIdentifier: 'blue', zoneId: 'private' });
  twin.resource.uid = 'twin';
  const records = [
    ...weighted('blue', 'ingress/pr-1/web'),
    ...weighted('green', 'ingress/pr-12/web'),
    twin,
  ];
  const exposures = [exposure('stays', 'Service nginx/controller', { addresses: ['x'] })];
  expect(decisionsOf(records, { ...pr1, exposures })).toEqual({
    'app.ex.com A blue': 'delete',
    'a-app.ex.com TXT blue': 'delete',
  });
});

test('the newest spelling decides, and only our own spellings go', () => {
  const stale = record('app.ex.com', 'TXT', labels());
  expect(decisionsOf([...published('app.ex.com', 'ingress/pr-12/web'), stale], pr1)).toEqual({
    'app.ex.com TXT': 'keep',
  });
  const foreign = record('app.ex.com', 'TXT', labels(undefined, 'blue'));
  expect(decisionsOf([...published('app.ex.com'), foreign], pr1)).toEqual(pair('delete'));
});

test('a TXT set that also holds other values stays', () => {
  const txt = record('app.ex.com', 'TXT', '', { values: [labels(), 'v=spf1 -all'] });
  const { findings, batches } = decideRecords([record('app.ex.com', 'A'), txt], pr1);
  expect(decisions(findings)).toEqual({ 'app.ex.com A': 'delete', 'app.ex.com TXT': 'keep' });
  expect([...batches.values()].flat()).not.toContain(txt);
});

describe('an ownership name that fits two records', () => {
  const records = [
    record('team.ex.com', 'A'),
    record('a-team.ex.com', 'A'),
    record('a-team.ex.com', 'TXT', labels()),
  ];
  const txt = { 'a-team.ex.com TXT': 'delete' };

  test.each(['team.ex.com', 'a-team.ex.com'])(
    'belongs to %s when its object asks for that',
    (host) => {
      const scope = { ...pr1, exposures: [asking('goes', 'pr-1/web', host)] };
      const remembered = decideRecords(records, scope).findings;
      expect(decisions(remembered)).toEqual({ [`${host} A`]: 'delete', ...txt });
      expect(decisionsOf(records, { ...pr1, remembered })).toEqual(decisions(remembered));
    },
  );

  test('belongs to the record whose typed one agrees with it', () => {
    const typed = record('a-a-team.ex.com', 'TXT', labels());
    expect(decisionsOf([...records, typed], pr1)).toEqual({
      'a-team.ex.com A': 'delete',
      'a-a-team.ex.com TXT': 'delete',
      ...txt,
    });
  });

  test('otherwise proves nothing', () => {
    expect(decisionsOf(records, pr1)).toEqual({
      'team.ex.com A': 'delete?',
      'a-team.ex.com A': 'delete?',
      ...txt,
    });
    expect(decisionsOf(records.slice(1), pr1)).toEqual({ 'a-team.ex.com A': 'delete?', ...txt });
  });
});

test('a name that a neighbour also asks for stays, with its ownership record', () => {
  const exposures = [
    asking('goes', 'pr-1/web', 'app.ex.com'),
    asking('stays', 'pr-12/web', 'app.ex.com'),
  ];
  expect(decisionsOf(published('app.ex.com'), { ...pr1, exposures })).toEqual(pair('keep'));
});

test('with no resource label, a record is ours only if something else ties it to us', () => {
  const records = published('app.ex.com', '');
  expect(decisionsOf(records, pr1)).toEqual({});
  expect(decisionsOf(records, scopeOf('all'))).toEqual({});
  expect(
    decisionsOf(records, { ...pr1, exposures: [asking('goes', 'pr-1/web', 'app.ex.com')] }),
  ).toEqual(pair('delete'));
  expect(decisionsOf(records, scopeOf('all', { wholeCluster: true }))).toEqual(pair('delete'));
});

test('the owner id "default" is no proof on its own', () => {
  const records = published('app.ex.com', undefined, undefined, 'default');
  const settings = { ownerId: 'default' };
  expect(decisionsOf(records, pr1, settings)['app.ex.com A']).toBe('delete?');
  expect(decisionsOf(records.slice(1), pr1, settings)).toEqual({ 'a-app.ex.com TXT': 'delete?' });
  const exposures = [asking('goes', 'pr-1/web', 'app.ex.com')];
  expect(decisionsOf(records, { ...pr1, exposures }, settings)).toEqual(pair('delete'));
});

test.each(['virtualservice', 'gateway', 'HTTPProxy', 'route'])(
  'a record for a %s goes with its namespace, but is never an orphan',
  (kind) => {
    const records = published('app.ex.com', `${kind}/pr-1/web`);
    expect(decisionsOf(records, pr1)).toEqual(pair('delete'));
    expect(decisionsOf(records, scopeOf('all'))).toEqual({});
  },
);

test.each([
  ['crd', 'DNSEndpoint'],
  ['httproute', 'HTTPRoute'],
  ['service', 'Service'],
])('a record for a %s is an orphan once that is gone', (source, kind) => {
  const records = published('app.ex.com', `${source}/pr-1/web`);
  expect(decisionsOf(records, scopeOf('all'))).toEqual(pair('delete'));
  const exposures = [exposure('stays', `${kind} pr-1/web`)];
  expect(decisionsOf(records, scopeOf('all', { exposures }))).toEqual({ 'app.ex.com A': 'keep' });
});

test('in any zone, no record goes unasked unless this owner published it for this namespace', async () => {
  const entry = fc.record({
    label: fc.constantFrom('team', 'a-team', 'cname-team', 'a-a-team', 'pr-1', 'pr-12', '*', 'any'),
    namespace: fc.constantFrom('pr-1', 'pr-12'),
    ownerId: fc.constantFrom('dev', 'dev-2', 'de'),
    spellings: fc.subarray(['', 'a-', 'cname-']),
  });
  const zone = fc.uniqueArray(entry, { selector: ({ label }) => label });
  const property = fc.property(zone, (entries) => {
    const records = new Map<string, DnsRecord>();
    const ours = new Set<string>();
    for (const { label, namespace, ownerId, spellings } of entries) {
      const value = labels(`ingress/${namespace}/${label}`, ownerId);
      const txts = spellings.map((type) =>
        record(`${type}${label.replace('*', 'any')}.ex.com`, 'TXT', value),
      );
      for (const made of [record(`${label}.ex.com`, 'A', 'x', { alias: true }), ...txts]) {
        if (records.has(made.resource.uid)) continue;
        records.set(made.resource.uid, made);
        if (namespace === 'pr-1' && ownerId === 'dev' && txts.length > 0)
          ours.add(made.resource.uid);
      }
    }
    const found = decisionsOf([...records.values()], pr1, { txtWildcardReplacement: 'any' });
    expect(Object.keys(found).filter((uid) => found[uid] === 'delete' && !ours.has(uid))).toEqual(
      [],
    );
  });
  await fc.assert(property, { seed: 2, numRuns: 2000 });
});

describe('encrypted ownership records', () => {
  const key = Buffer.from('0123456789abcdef0123456789abcdef');
  const nonce = Buffer.alloc(12, 7);
  const cipher = createCipheriv('aes-256-gcm', key, nonce);
  const sealed = [nonce, cipher.update(gzipSync(labels())), cipher.final(), cipher.getAuthTag()];
  const records = [
    record('app.ex.com', 'A'),
    record('a-app.ex.com', 'TXT', Buffer.concat(sealed).toString('base64')),
  ];
  const base = { account: 'dev', ownerId: 'dev', zones: ['ex.com'] };

  test.each([
    [key.toString(), pair('delete')],
    [key.toString('base64'), pair('delete')],
    ['x'.repeat(32), {}],
    [undefined, {}],
  ])('with the key %s', async (txtEncryptionKey, expected) => {
    const provider = { list: async () => records } as unknown as DnsService;
    const cloud = joinCloud({
      dns: { service: provider, settings: DnsSettings.parse({ ...base, txtEncryptionKey }) },
    });
    const { findings, notChecked } = await cloud.observe(pr1, new AbortController().signal);
    expect(decisions(findings)).toEqual(expected);
    expect(notChecked).toEqual([expect.stringContaining('no cloud settings')]);
  });

  test('settings that external-dns would refuse name their field', () => {
    const paths = (more: object) =>
      DnsSettings.safeParse({ ...base, ...more }).error?.issues.map(({ path }) => path);
    expect(paths({ txtEncryptionKey: 'short' })).toEqual([['txtEncryptionKey']]);
    expect(paths({ txtPrefix: 'a', txtSuffix: 'b' })).toEqual([['txtSuffix']]);
  });
});
