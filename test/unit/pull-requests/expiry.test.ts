import { drawSweep } from '../../../cli/draw/sweep.ts';
import { check } from '../../../model/input/check.ts';
import { classify } from '../../../model/sweep/classify.ts';
import { evaluateExpiry, whyNotExpired } from '../../../model/sweep/evaluate.ts';
import { currentDeadline, withPullRequestExtension } from '../../../model/sweep/extension.ts';
import { pullRequestWarnings } from '../../../model/sweep/pull-request.ts';
import { Config } from '../../../worker/config.ts';

const NOW = Date.parse('2026-02-10T00:00:00Z');
const withRules = (...rules) =>
  check(Config, {
    clusters: { preview: { inCluster: true } },
    protectedNamespaces: ['prod-*'],
    janitor: { clusters: ['preview'], rules },
  });
const config = withRules();
const url = 'https://github.com/acme/shop/pull/7';
const OPEN = { state: 'open', url };
const CLOSED = { state: 'closed', url, closedAt: '2026-02-09T00:00:00Z' };
const UNKNOWN = { state: 'unknown', url, reason: 'It answered 500.' };

/** Ten days old. */
const seen = (pullRequest?, annotations = {}, more = {}) => ({
  kind: 'namespace',
  cluster: 'preview',
  name: 'pr-7',
  identity: 'uid-1',
  createdAt: '2026-01-31T00:00:00Z',
  labels: {},
  annotations,
  deleting: false,
  now: NOW,
  pullRequest,
  ...more,
});

test.each([
  [CLOSED, {}, 'expired'],
  [{ state: 'merged', url }, {}, 'expired'],
  [{ ...CLOSED, closedAt: '2026-02-10T00:05:00Z' }, {}, 'expired'],
  [CLOSED, { 'unwind/ttl': '30d' }, 'expired'],
  [OPEN, {}, 'stays'],
  [OPEN, { 'unwind/ttl': '1d' }, 'expired'],
  [UNKNOWN, {}, 'stays'],
  [UNKNOWN, { 'unwind/ttl': '30d' }, 'expires-later'],
  [CLOSED, { 'unwind/ttl': 'forever' }, 'skipped'],
  [CLOSED, { 'unwind/ttl': 'soon' }, 'skipped'],
  [CLOSED, { 'unwind/protect': 'true' }, 'skipped'],
  [CLOSED, { 'unwind/extended-until': '2026-02-11' }, 'expires-later'],
  [CLOSED, { 'unwind/extended-until': '2026-02-01' }, 'expired'],
  [CLOSED, { 'unwind/extended-until': 'later' }, 'skipped'],
])('%j with %j: %s', (pullRequest, annotations, decision) =>
  expect(evaluateExpiry(seen(pullRequest, annotations), config).decision).toBe(decision),
);

test('a sweep says what keeps the namespace of a closed pull request', () =>
  expect(evaluateExpiry(seen(CLOSED, { 'unwind/ttl': 'forever' }), config).reason).toBe(
    `The namespace pr-7 stays despite the closed pull request ${url}, because of unwind/ttl="forever".`,
  ));

test('a restore warns that a sweep may delete the namespace again', () => {
  const pullRequests = [{ provider: 'github', url: 'https://github.com', repositories: ['*'] }];
  const restored = { type: 'Namespace', name: 'pr-7', annotations: { 'unwind/pull-request': url } };

  expect(pullRequestWarnings([restored], { ...config, pullRequests })).toEqual([
    expect.stringContaining(`follows ${url}`),
  ]);
  expect(pullRequestWarnings([restored], config)).toEqual([]);
});

test.each(['kube-system', 'prod-shop'])('a closed pull request does not expire %s', (name) =>
  expect(evaluateExpiry(seen(CLOSED, {}, { name }), config).decision).toBe('skipped'),
);

test.each([
  [OPEN, /was reopened/],
  [UNKNOWN, /stays\. It answered 500/],
  [undefined, /has no expiry/],
])('a second reading of %j spares the namespace', (pullRequest, reason) =>
  expect(whyNotExpired('uid-1', seen(pullRequest), config, url)).toMatch(reason),
);

test('an extension past the closing adds no TTL, and shortens none', () => {
  const until = Date.parse('2026-02-12');
  const extended = { 'unwind/extended-until': '2026-02-12T00:00:00Z' };
  for (const own of [{}, { 'unwind/ttl': '30d' }]) {
    expect(withPullRequestExtension(seen(CLOSED, own), [], until).annotations).toEqual({
      ...own,
      ...extended,
    });
  }
  expect(currentDeadline(seen(CLOSED, extended), [])).toBe(until);
  expect(currentDeadline(seen(UNKNOWN), [])).toBeLessThan(NOW);
  expect(() => currentDeadline(seen(OPEN), [])).toThrow('while its pull request is open');
});

describe('a rule', () => {
  const ruled = withRules(
    { match: 'pr-1', ttl: 'forever' },
    { match: 'pr-*', ttl: '3d' },
    { match: 'demo-*', selector: 'tier=preview', ttl: '3d' },
  );

  test.each([
    ['pr-12', {}, 'expired'],
    ['pr-1', {}, 'stays'],
    ['expr-12', {}, 'stays'],
    ['pr', {}, 'stays'],
    ['pr-12', { 'unwind/ttl': '30d' }, 'expires-later'],
    ['demo-1', { tier: 'preview' }, 'expired'],
    ['demo-1', {}, 'stays'],
    ['other', { tier: 'preview' }, 'stays'],
  ])('for %s with %j: %s', (name, labels, decision) =>
    expect(evaluateExpiry(seen(undefined, {}, { name, labels }), ruled).decision).toBe(decision),
  );

  test('of `forever` holds against a closed pull request, and any other does not', () => {
    const young = { createdAt: '2026-02-09T00:00:00Z' };
    const decide = (name) => evaluateExpiry(seen(CLOSED, {}, { name, ...young }), ruled).decision;
    expect(['pr-1', 'pr-12'].map(decide)).toEqual(['skipped', 'expired']);
  });

  test('gives no expiry to a cluster of a matching name', () => {
    expect(evaluateExpiry(seen(undefined, {}, { kind: 'cluster' }), ruled).decision).toBe('stays');
  });

  test.each([{}, { match: '' }, { match: '^pr-.*$' }])('with %j is refused', (rule) =>
    expect(() => withRules({ ...rule, ttl: '1d' })).toThrow('janitor.rules[0]'),
  );
});

test('what expires next is soonest first, and holds nothing that will not be deleted', () => {
  const days = Array.from({ length: 12 }, (_, index) => 40 - index);
  const { upcoming } = classify(
    [
      ...days.map((n) => seen(OPEN, { 'unwind/ttl': `${n}d` }, { name: `in-${n}` })),
      seen(CLOSED),
      seen(OPEN),
      seen(OPEN, { 'unwind/ttl': '11d', 'unwind/protect': 'true' }),
      seen(OPEN, { 'unwind/ttl': '11d' }, { deleting: true }),
    ],
    config,
    0,
  );
  const sweep = { id: 'sw-1', state: 'completed', message: '', expired: [], skipped: [], upcoming };

  expect(upcoming.map(({ name }) => name)).toEqual(days.toReversed().map((n) => `in-${n}`));
  expect(drawSweep(sweep).join('\n')).toMatch(/Expires next.*in-29.*in-38.*and 2 more/s);
});
