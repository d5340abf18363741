import { jest } from '@jest/globals';
import { spend } from '../../../activities/providers/budget.ts';
import { oneAtATime, sharedUntilAborted } from '../../../activities/shared-reading.ts';

const RATE = { requests: 4, perMs: 1000 };
beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('no second holds more requests than the budget, and another account does not wait', async () => {
  const start = Date.now();
  const sent = (key) => spend(key, RATE).then(() => Date.now() - start);
  const all = Promise.all([Promise.all(Array.from({ length: 20 }, () => sent('a'))), sent('b')]);

  await jest.runAllTimersAsync();

  const [times, other] = await all;
  expect(times.slice(4).filter((at, index) => at - times[index] < 1000)).toEqual([]);
  expect([times.at(-1) < 5000, other]).toEqual([true, 0]);
});

test('a request that waits for its turn can be cancelled', async () => {
  const [rate, cancel] = [{ requests: 1, perMs: 1000 }, new AbortController()];
  await spend('c', rate);
  const waiting = spend('c', rate, cancel.signal);
  cancel.abort('cancelled');
  await expect(waiting).rejects.toBe('cancelled');
});

test('all who ask during a listing share the next one, and never the one under way', async () => {
  const [source, { signal }] = [oneAtATime(), new AbortController()];
  let listings = 0;
  const list = () =>
    sharedUntilAborted(source, 'zone', signal, () => {
      const number = ++listings;
      return new Promise((done) => setTimeout(done, 1000, number));
    });
  const answers = [];
  for (let asker = 0; asker < 5; asker++) {
    answers.push(list());
    await jest.advanceTimersByTimeAsync(100);
  }

  await jest.runAllTimersAsync();

  expect(await Promise.all(answers)).toEqual([1, 2, 2, 2, 2]);
});
