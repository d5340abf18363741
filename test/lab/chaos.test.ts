import { runChaos } from '../../infra/chaos/chaos.ts';
import { VARIATIONS } from '../../infra/chaos/variations.ts';

test('teardowns keep their promises while processes die and requests fail', async () => {
  const { endings, variations, approvals, violations } = await runChaos({
    seed: 'ci',
    runs: 5,
    together: 5,
    kills: 3,
  });

  expect(violations).toEqual([]);
  expect(Object.keys(variations).sort()).toEqual(Object.keys(VARIATIONS).sort());
  expect(Object.keys(approvals)).toEqual(
    expect.arrayContaining(['force-finalizer', 'delete-shared', 'delete-new']),
  );
  expect(endings.completed).toBeGreaterThan(0);
}, 480_000);
