import { jest } from '@jest/globals';
import { withinBudget } from '../../../activities/providers/budget.ts';
import { sharedUntilAborted } from '../../../activities/shared-reading.ts';

const RATE = { requests: 4, perMs: 1000 };
const after = (ms, value?) => new Promise((done) => setTimeout(done, ms, value));
beforeEach(() => void jest.useFakeTimers({ now: 0 }));
afterEach(() => void jest.useRealTimers());

/** When each request reaches the provider, which is `heldUpMs` after it is let go. */
async function arrivals(budget, heldUpMs) {
  const all = heldUpMs.map((ms) =>
    withinBudget({ ...RATE, ...budget }, undefined, () => after(ms).then(() => Date.now())),
  );
  await jest.runAllTimersAsync();
  return (await Promise.all(all)).toSorted((a, b) => a - b);
}

test('no second holds more requests than the budget, even when some are held up on the way', async () => {
  const times = await arrivals({ key: 'a' }, [900, 900, 900, 900, ...Array(16).fill(0)]);
  expect(times.slice(4).filter((at, index) => at - times[index] < 1000)).toEqual([]);
  expect(times.at(-1)).toBeLessThan(5000);
});

test('budgetScale changes the rate', async () => {
  expect((await arrivals({ key: 'b', scale: 0.5 }, [0, 0, 0, 0, 0])).at(-1)).toBe(2000);
});

test('a request that is cancelled while it waits ends at once, and spends nothing', async () => {
  const [budget, cancel] = [{ key: 'c', requests: 1, perMs: 1000 }, new AbortController()];
  const send = jest.fn(async () => Date.now());
  await withinBudget(budget, undefined, send);
  const cancelled = withinBudget(budget, cancel.signal, send);
  const next = withinBudget(budget, undefined, send);

  cancel.abort('cancelled');

  await expect(cancelled).rejects.toBe('cancelled');
  expect(await withinBudget({ ...budget, key: 'another account' }, undefined, send)).toBe(0);
  await jest.runAllTimersAsync();
  expect([await next, send.mock.calls.length]).toEqual([1000, 3]);
});

test('all who ask during a listing share the next one, and another zone does not wait', async () => {
  const [source, { signal }] = [{}, new AbortController()];
  let listings = 0;
  const list = () => sharedUntilAborted(source, 'zone', signal, () => after(1000, ++listings));
  const answers = [];
  for (let asker = 0; asker < 5; asker++) {
    answers.push(list());
    await jest.advanceTimersByTimeAsync(100);
  }

  expect(await sharedUntilAborted(source, 'other', signal, async () => Date.now())).toBe(500);
  await jest.runAllTimersAsync();
  expect(await Promise.all(answers)).toEqual([1, 2, 2, 2, 2]);
});
