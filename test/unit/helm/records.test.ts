import * as fc from 'fast-check';
import { decodeRecord } from '../../../activities/helm/decode.ts';
import { releasesNotRestored } from '../../../activities/helm/restore.ts';
import { whyNotAgain } from '../../../model/snapshot/restorable.ts';
import { encode, hook, job } from '../../support/helm.ts';

const APP = { name: 'app', namespace: 'pr-1' };
const decode = (release) => decodeRecord(encode(release), APP);
const withHook = async (manifest) =>
  (await decode({ ...APP, hooks: [hook(job(), { manifest })] })).hooks[0].manifest;

test.each([
  ['a gzip bomb', () => ' '.repeat(33 * 2 ** 20), 'more than 32 MiB'],
  ['deep nesting', () => '['.repeat(101), 'deeper than 100'],
  ['a flood of values', () => `[${'{},'.repeat(600_000)}{}]`, 'a million values'],
  ['too many hooks', () => ({ ...APP, hooks: Array(101).fill(hook(job())) }), 'more than 100'],
  ["another namespace's release", () => ({ ...APP, namespace: 'shop' }), 'a copy'],
  ['another release', () => ({ ...APP, name: 'other' }), 'a copy'],
  ['a password', () => 'sesame-open', 'it does not hold a release.'],
])('a record that holds %s is not used', async (_, release, reason) => {
  expect(await decode(release())).toEqual({ unreadable: expect.stringContaining(reason) });
});

test('brackets and quotes in a string do not count as nesting', async () => {
  expect(await decode({ ...APP, notes: '\\"['.repeat(500) })).toMatchObject({ hooks: [] });
});

test('no record makes it throw', async () => {
  const releases = fc.record(
    { hooks: fc.jsonValue(), manifest: fc.string(), info: fc.jsonValue() },
    { requiredKeys: [] },
  );
  await fc.assert(
    fc.asyncProperty(releases, async (release) => {
      (await decode({ ...release, ...APP })).objects?.();
    }),
    { seed: 12 },
  );
});

test.each([
  ['nests without end', '['.repeat(1e6)],
  ['nests deeply', `${'['.repeat(200)}${']'.repeat(200)}`],
  ['multiplies itself by aliases', `- &a ${'x'.repeat(1000)}\n${'- *a\n'.repeat(50)}`],
  [
    'has thousands of aliases',
    Array.from({ length: 3000 }, (_, n) => `- &a${n} x\n- *a${n}\n`).join(''),
  ],
  ['nests in all its tokens', `${'['.repeat(24_000)}${']'.repeat(24_000)}`],
  [
    'multiplies empty lists',
    `- &a []\n- &b [${'*a,'.repeat(30)}]\n- &c [${'*b,'.repeat(30)}]\n- [${'*c,'.repeat(30)}]`,
  ],
  ['contains itself', '&a [*a]'],
  ['is two documents', 'a: 1\n---\nb: 2'],
])('a hook that %s has no manifest', async (_, text) => {
  expect(await withHook(text)).toBeUndefined();
});

test('a hook is read as Kubernetes reads YAML', async () => {
  expect(
    await withHook('# Source: x\nmode: 0555\nprivileged: yes\nday: 2026-01-01\n<<: {a: 1}'),
  ).toEqual({
    mode: 0o555,
    privileged: true,
    day: '2026-01-01',
    a: 1,
  });
});

test("a manifest lists its objects, whatever their size, and a List's items", async () => {
  const manifest = `---
# Source: app/templates/a.yaml
kind: ConfigMap
data:
${'  a: b\n'.repeat(400_000)}apiVersion: v1
metadata:
  name: large
  namespace: shop
---
not: [yaml
---
apiVersion: v1
kind: List
items:
- { apiVersion: apps/v1, kind: Deployment, metadata: { name: web } }
`;
  expect((await decode({ ...APP, manifest })).objects()).toEqual([
    { type: 'ConfigMap', name: 'large', namespace: 'shop' },
    { type: 'Deployment.apps', name: 'web' },
  ]);
});

describe('a restore', () => {
  const revision = (n) => {
    const name = `sh.helm.release.v1.app.v${n}`;
    return { kind: 'Secret', namespace: 'pr-1', name, uid: name, reason: 'No key is set.' };
  };
  const warnings = (report) =>
    releasesNotRestored({ restored: [], skipped: [], failed: [], cannotRestore: [], ...report });

  test('says why helm list will not show a release', () => {
    expect(warnings({ cannotRestore: [revision(9), revision(10)] })).toEqual([
      expect.stringMatching(/^helm list will not show .* pr-1\/app, .*v10 .*No key is set/),
    ]);
    expect(warnings({ restored: [revision(1)], failed: [revision(2)] })).toEqual([
      expect.stringContaining('an older revision'),
    ]);
    expect(warnings({ restored: [revision(2)], failed: [revision(1)] })).toEqual([]);
  });

  test.each([
    ['Job', 'batch/v1', 'post-install,pre-delete', true],
    ['ServiceAccount', 'v1', 'pre-delete', true],
    ['ServiceAccount', 'v1', 'pre-install,pre-delete', false],
  ])('of a %s (%s) that is a %s hook is skipped: %s', (kind, apiVersion, events, skipped) => {
    const metadata = { name: 'a', annotations: { 'helm.sh/hook': events } };
    expect(!!whyNotAgain({ kind, apiVersion, name: 'a' }, { metadata })).toBe(skipped);
  });
});
