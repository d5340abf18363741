import { PROVIDERS } from '../../activities/providers/index.ts';
import { runBatch } from '../../infra/chaos/chaos.ts';
import { FEATURES } from '../../infra/chaos/features.ts';
import { summarise } from '../../infra/chaos/results.ts';
import { VARIATIONS } from '../../infra/chaos/variations.ts';

test('teardowns keep their promises while processes die and requests fail', async () => {
  const batch = await runBatch({ seed: 'ci', first: 0, runs: 11, together: 11, kills: 3 });
  const { endings, providers, variations, approvals, violations } = summarise([batch]);

  expect(violations).toEqual([]);
  expect(Object.keys(providers)).toEqual(PROVIDERS.map(({ id }) => id).toSorted());
  expect(Object.keys(variations)).toEqual(
    expect.arrayContaining([
      ...Object.keys({ ...VARIATIONS, ...FEATURES }),
      expect.stringContaining('the watch'),
    ]),
  );
  expect(Object.keys(approvals)).toEqual(
    expect.arrayContaining(['force-finalizer', 'delete-shared']),
  );
  expect(endings.completed).toBeGreaterThan(0);
}, 480_000);
