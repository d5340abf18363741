import { observeOrPoll } from '../../../activities/teardown/polled-zones.ts';

/** Runs steps that only wait, or not. Gives the listing that each rested on. */
async function listingsUsed(id, size, steps) {
  let listings = 0;
  const observe = async (earlier) => ({
    cloud: { zoneRecords: earlier ?? Array(size).fill(++listings) },
  });
  const used = [];
  for (const step of steps) {
    const seen = await observeOrPoll(id, observe, () => step === 'waits');
    used.push(seen.cloud.zoneRecords[0]);
  }
  return used;
}

test('only a step that waits, after one that waited, reuses a large zone', async () => {
  const steps = ['writes', 'waits', 'waits', 'waits', 'writes', 'waits', 'waits', 'ends'];
  expect(await listingsUsed('large', 1000, steps)).toEqual([1, 2, 2, 2, 3, 4, 4, 5]);
});

test('a small zone is always read', async () => {
  expect(await listingsUsed('small', 300, ['waits', 'waits'])).toEqual([1, 2]);
});
