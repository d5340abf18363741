import { formatDuration, parseDuration } from '../../../model/duration.ts';
import { hasProtection } from '../../../model/protection.ts';
import { matchesSelector, parseSelector } from '../../../model/selector.ts';
import { sameSpec, Spec } from '../../../model/spec.ts';

const spec = (more) => Spec.safeParse({ name: 'pr-1', cluster: 'preview', ...more });

test.each([
  [{ selector: '' }, 'selector'],
  [{ selector: 'env' }, 'selector'],
  [{ selector: 'env=' }, 'selector'],
  [{ selector: 'env!=prod' }, 'selector'],
  [{ selector: 'env in (a,b)' }, 'selector'],
  [{ selector: 'env=a,' }, 'selector'],
  [{ namespaces: [] }, 'namespaces'],
  [{ namespaces: ['../default'] }, 'namespaces.0'],
  [{ name: 'PR_1' }, 'name'],
  [{ finalizerTimeout: '0s' }, 'finalizerTimeout'],
  [{ finalizerTimeout: 300 }, 'finalizerTimeout'],
  [{ deleteCluster: true, confirm: 'production' }, 'confirm'],
])('%j is rejected, naming %s', (more, field) => {
  expect(spec(more).error.issues.map(({ path }) => path.join('.'))).toEqual([field]);
});

test('specs are the same however their defaults are spelled', () => {
  expect(
    sameSpec(spec({}).data, spec({ namespaces: ['pr-1'], finalizerTimeout: '300s' }).data),
  ).toBe(true);
  expect(sameSpec(spec({}).data, spec({ mode: 'drain' }).data)).toBe(false);
});

test.each([
  ['env=pr-1', true],
  ['env==pr-12', false],
  ['env=pr-1, tier in (web, db), !keep', true],
  ['env=pr-1,tier notin (web)', false],
  ['env=pr-1,constructor', false],
])('the selector %s matches: %s', (text, matches) => {
  expect(
    matchesSelector({ env: 'pr-1', tier: 'web' }, { matchExpressions: parseSelector(text) }),
  ).toBe(matches);
});

test('durations need a unit, and read back in their two largest', () => {
  expect(['1h30m', '250ms', '5', '-5m', '5 m', ''].map(parseDuration)).toEqual([
    5_400_000,
    250,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
  expect([0, 45_000, 3_605_000, 183_600_000].map(formatDuration)).toEqual([
    '0s',
    '45s',
    '1h',
    '2d3h',
  ]);
});

test('only a clear no switches a protection label off', () => {
  expect(
    ['true', 'True ', '', 'yes', 'false', 'No'].map((value) =>
      hasProtection('protect', { 'unwind/protect': value }),
    ),
  ).toEqual([true, true, true, true, false, false]);
});
