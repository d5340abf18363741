import * as fc from 'fast-check';
import { toEnvironment } from '../../../model/environments.ts';
import { relativeTime } from '../../../model/relative-time.ts';
import { classify } from '../../../model/sweep/classify.ts';
import { evaluateExpiry, whyNotExpired } from '../../../model/sweep/evaluate.ts';
import { expiryOf } from '../../../model/sweep/expiry.ts';
import { currentDeadline, postponed, withExpiry } from '../../../model/sweep/extension.ts';
import { parseExpires, parseTtl } from '../../../model/sweep/values.ts';
import { Config } from '../../../worker/config.ts';

const DAY = 86_400_000;
const NOW = Date.parse('2026-02-10T00:00:00Z');
const cloud = { account: 'dev', clusterName: 'preview', managed: 'eks', allowDelete: true };
const config = Config.parse({
  accounts: { dev: { provider: 'aws', accountId: '123456789012', region: 'us-east-1' } },
  clusters: { preview: { cloud }, other: { inCluster: true } },
  ownNamespace: 'unwind',
  protectedNamespaces: ['prod-*'],
  janitor: {
    clusters: ['preview'],
    rules: [
      { selector: 'tier=demo', ttl: 'forever' },
      { selector: 'tier', ttl: '3d' },
    ],
  },
});

/** Ten days old. */
const seen = (annotations = {}, more = {}) => ({
  kind: 'namespace',
  cluster: 'preview',
  name: 'pr-1',
  identity: 'uid-1',
  createdAt: '2026-01-31T00:00:00Z',
  labels: {},
  annotations,
  deleting: false,
  now: NOW,
  ...more,
});
const decision = (annotations, more?) => evaluateExpiry(seen(annotations, more), config).decision;
const OVER = { 'unwind/ttl': '1d' };

test.each([
  ['30m', 1_800_000],
  ['08s', 8000],
  ['7d', 7 * DAY],
  ['2w', 14 * DAY],
])('the TTL %s is %d ms', (text, ms) => expect(parseTtl(text, true)).toEqual({ ms }));

test.each([
  ['2026-01-31', '2026-01-31T00:00:00Z'],
  ['2026-01-31T18:00', '2026-01-31T18:00:00Z'],
  ['2026-01-31T18:00:00Z', '2026-01-31T18:00:00Z'],
  ['2026-01-31T18:00:00.250Z', '2026-01-31T18:00:00.250Z'],
  ['2026-01-31T18:00-08:00', '2026-02-01T02:00:00Z'],
  ['2026-01-31T18:00:00+0530', '2026-01-31T12:30:00Z'],
])('%s is %s', (text, utc) => expect(parseExpires(text)).toEqual({ ms: Date.parse(utc) }));

test.each(['', ' ', '0', '0s', '-1', '-1d', '7', '1y', '1M', '7 d', 'null', '1e3s'])(
  'the TTL %j is skipped',
  (text) => {
    expect([decision({ 'unwind/ttl': text }), decision({ 'janitor/ttl': text })]).toEqual([
      'skipped',
      'skipped',
    ]);
  },
);

test.each([
  '',
  '0',
  '1700000000',
  '01/02/2020',
  '2020-02-30',
  '2020-13-01',
  '2020-01-31T24:00',
  '2020-01-31T18:00:00',
  '2020-01-31 18:00',
  '2020-01-31T18:00+25:00',
  '0001-01-01T00:00:00Z',
  '1970-01-01T00:00:00Z',
])('the time %j is skipped', (text) =>
  expect(decision({ 'unwind/expires': text })).toBe('skipped'),
);

test.each([
  ['no annotation', 'stays', {}, {}],
  ['a TTL that has run out', 'expired', OVER, {}],
  ['the same as a label', 'expired', {}, { labels: OVER }],
  ['a TTL that runs out at this instant', 'expires-later', { 'janitor/ttl': '10d' }, {}],
  ['forever, in any case', 'stays', { 'janitor/ttl': 'Forever' }, {}],
  ['a TTL beyond the calendar', 'stays', { 'janitor/ttl': '99999999999999999999w' }, {}],
  ['two units', 'expired', { 'unwind/ttl': '1h30m' }, {}],
  ['two units, which kube-janitor ignores', 'skipped', { 'janitor/ttl': '1h30m' }, {}],
  ['annotations that agree', 'expired', { ...OVER, 'janitor/ttl': '24h' }, {}],
  ['TTLs that differ', 'skipped', OVER, { labels: { 'unwind/ttl': '30d' } }],
  ['a TTL and a time, both past', 'expired', { ...OVER, 'janitor/expires': '2026-02-05' }, {}],
  ['a past TTL and a future time', 'skipped', { ...OVER, 'janitor/expires': '2027-01-01' }, {}],
  [
    'forever and a past time',
    'skipped',
    { 'unwind/ttl': 'forever', 'unwind/expires': '2020-01-01' },
    {},
  ],
  ['a good annotation and a bad one', 'skipped', { ...OVER, 'unwind/expires': 'soon' }, {}],
  ['a TTL with no creation time', 'skipped', OVER, { createdAt: undefined }],
  ["Azure's spelling on a namespace", 'stays', { 'unwind-ttl': '1d' }, {}],
  ['a rule', 'expired', {}, { labels: { tier: 'test' } }],
  ['the first rule that matches', 'stays', {}, { labels: { tier: 'demo' } }],
  [
    'a rule and an annotation',
    'expires-later',
    { 'unwind/expires': '2027-01-01' },
    { labels: { tier: 'test' } },
  ],
  ['a rule and a bad annotation', 'skipped', { 'unwind/ttl': '' }, { labels: { tier: 'test' } }],
  [
    'a rule on a cluster that is not swept',
    'stays',
    {},
    { labels: { tier: 'test' }, cluster: 'other' },
  ],
  ["a rule and a cluster's tags", 'stays', {}, { labels: { tier: 'test' }, kind: 'cluster' }],
  ['protect', 'skipped', { ...OVER, 'unwind/protect': 'true' }, {}],
  ['retain', 'skipped', OVER, { labels: { 'unwind/retain': 'true' } }],
  ['a system namespace', 'skipped', OVER, { name: 'kube-system' }],
  ["Unwind's own", 'skipped', OVER, { name: 'unwind' }],
  ['a protected pattern', 'skipped', OVER, { name: 'prod-eu' }],
])('%s: %s', (_, wanted, annotations, more) => expect(decision(annotations, more)).toBe(wanted));

test('only the very environment that is still expired is torn down', () => {
  expect(whyNotExpired('uid-1', seen(OVER), config)).toBeUndefined();
  expect(whyNotExpired('uid-0', seen(OVER), config)).toContain('replaced');
  expect(whyNotExpired('uid-1', seen({ 'unwind/ttl': '30d' }), config)).toContain('extended');
  expect(whyNotExpired('uid-1', seen(), config)).toContain('no expiry');
});

test('an expired cluster stands for its namespaces, and only near expiries are warned of', () => {
  const { expired, skipped, expiring } = classify(
    [
      seen(OVER),
      seen(OVER, { name: 'elsewhere', cluster: 'other' }),
      seen({}, { kind: 'cluster', name: 'preview', labels: OVER }),
      seen({ 'unwind/ttl': '11d' }, { name: 'near', cluster: 'other' }),
      seen({ 'unwind/ttl': '12d' }, { name: 'far', cluster: 'other' }),
    ],
    config,
    DAY,
  );
  const names = [expired, skipped, expiring].map((list) => list.map(({ name }) => name));
  expect(names).toEqual([['preview', 'elsewhere'], ['pr-1'], ['near']]);
});

const KEYS = ['unwind/ttl', 'janitor/ttl', 'unwind/expires', 'janitor/expires'];
const expiries = (ttl, time) =>
  fc.record(Object.fromEntries(KEYS.map((key) => [key, key.endsWith('ttl') ? ttl : time])), {
    requiredKeys: [],
  });
const good = expiries(
  fc.constantFrom('1d', '24h', '30d'),
  fc.constantFrom('2026-02-01', '2027-01-01'),
);

test('one annotation that is not over keeps an environment, whatever the others say', async () => {
  const keeper = fc.constantFrom(
    { 'unwind/ttl': '30d' },
    { 'janitor/ttl': 'forever' },
    { 'janitor/expires': '2027-01-01' },
    { 'unwind/expires': '-1' },
  );
  const any = fc.oneof(good, expiries(fc.string(), fc.string()));
  await fc.assert(
    fc.property(
      any,
      keeper,
      (annotations, labels) => decision(annotations, { labels }) !== 'expired',
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test('an extension never shortens, and leaves annotations that agree on the new time', async () => {
  const by = fc.integer({ min: 1, max: 400 * DAY });
  await fc.assert(
    fc.property(good, good, by, (annotations, labels, byMs) => {
      const before = seen(annotations, { labels });
      fc.pre(expiryOf(before, []).type === 'at');
      const deadline = currentDeadline(before, []);
      const until = postponed(deadline, NOW, byMs);
      const after = { ...before, ...withExpiry(before, until) };

      expect(until).toBeGreaterThanOrEqual(Math.max(deadline, NOW) + byMs);
      expect(expiryOf(after, [])).toMatchObject({ from: until, at: until });
      expect(Object.values(after.labels).join()).not.toContain(':');
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a cluster that a protected namespace holds back does not stand for the others', () => {
  const environments = [
    seen(OVER),
    seen({ 'unwind/protect': 'true' }, { name: 'precious' }),
    seen({}, { kind: 'cluster', name: 'preview', labels: OVER }),
  ];
  const { expired } = classify(environments, config, DAY);
  expect(expired.map(({ kind }) => kind)).toEqual(['cluster', 'namespace']);
});

describe('an environment in a list', () => {
  const listed = (annotations, more?) => toEnvironment(seen(annotations, more), config, true);
  const url = 'https://github.com/acme/shop/pull/7';
  const merged = { pullRequest: { state: 'merged', url, closedAt: '2026-02-09T00:00:00Z' } };

  test.each([
    [
      { 'unwind/ttl': '36h' },
      {},
      '02-01T12',
      /live for 1 day and 12 hours, by its annotation unwind/,
    ],
    [{}, { labels: { 'janitor/ttl': '2w' } }, '02-14T00', /14 days, by its label janitor\/ttl/],
    [
      { 'unwind/expires': '2026-03-01', ...OVER },
      { now: NOW + 99 * DAY },
      '03-01T00',
      /set by its annotation/,
    ],
    [{}, { labels: { tier: 'web' } }, '02-03T00', /3 days, by the config's rule for tier\./],
    [{}, { kind: 'cluster', name: 'preview', labels: OVER }, '02-01T00', /by its tag unwind/],
    [{ 'unwind/ttl': '30d' }, merged, '02-09T00', /^Its pull request was merged\.$/],
    [{ 'unwind/extended-until': '2026-02-12' }, merged, '02-12T00', /merged, and someone has ext/],
  ])('with %j and %j says when it expires, and why', (annotations, more, when, why) =>
    expect(listed(annotations, more)).toMatchObject({
      expiresAt: `2026-${when}:00:00Z`,
      explanation: expect.stringMatching(why),
    }),
  );

  test.each([
    [{ ...OVER, 'unwind/protect': 'true' }, {}, 'protection', /unwind\/protect/],
    [OVER, { name: 'prod-shop' }, 'protection', /protectedNamespaces/],
    [{ 'unwind/ttl': 'soon' }, {}, 'problem', /cannot be read/],
    [{ 'unwind/ttl': 'forever' }, merged, 'problem', /stays despite/],
    [{}, { pullRequest: { state: 'open', url } }, 'explanation', /when its pull request closes/],
  ])('with %j and %j has no expiry time', (annotations, more, field, why) => {
    expect(listed(annotations, more)[field]).toMatch(why);
    expect(listed(annotations, more).expiresAt).toBeUndefined();
  });

  test.each([
    [-5000, 'just now'],
    [40_000, 'in under a minute'],
    [-60_000, '1 minute ago'],
    [2 * DAY - 1, 'in 47 hours'],
    [2.9 * DAY, 'in 2 days'],
  ])('%d ms from now is %s', (ms, words) => expect(relativeTime(ms)).toBe(words));
});
