import { runChaos } from '../../infra/chaos/chaos.ts';

test('teardowns keep their promises while processes die and requests fail', async () => {
  const { endings, violations } = await runChaos({ seed: 'ci', runs: 5, together: 5, kills: 3 });

  expect(violations).toEqual([]);
  expect(endings.completed).toBeGreaterThan(0);
}, 480_000);
