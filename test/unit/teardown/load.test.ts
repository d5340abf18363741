// What keeps many teardowns from costing many times as much as one.
import { setImmediate as turn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { sharedUntilAborted } from '../../../activities/shared-reading.ts';
import { waitMs } from '../../../model/execution/poll-interval.ts';

/** A source with a reading under way, so that the next one queues. */
async function busySource() {
  const source = {};
  const readings = [];
  const ask = (signal = new AbortController().signal) =>
    sharedUntilAborted(source, 'list', signal, (allLeft) => {
      const reading = { ...Promise.withResolvers(), allLeft };
      readings.push(reading);
      return reading.promise;
    });
  void ask();
  await turn();
  const freeOne = async () => {
    readings[0].resolve('old');
    await turn();
    return readings[1];
  };
  return { ask, readings, freeOne };
}

test('askers share a reading that has not begun, and never one that has', async () => {
  const { ask, readings, freeOne } = await busySource();
  const answers = Promise.all([ask(), ask(), ask()]);
  (await freeOne()).resolve('new');
  expect(await answers).toEqual(['new', 'new', 'new']);
  expect(readings).toHaveLength(2);
});

test('a cancelled asker leaves at once, and the reading stops only with the last', async () => {
  const { ask, freeOne } = await busySource();
  const askers = [new AbortController(), new AbortController()];
  const answers = askers.map(({ signal }) => ask(signal).catch((reason) => reason));
  const { allLeft } = await freeOne();

  for (const [n, asker] of askers.entries()) {
    expect(allLeft.aborted).toBe(false);
    asker.abort('cancelled');
    expect(await answers[n]).toBe('cancelled');
    await turn();
  }
  expect(allLeft.aborted).toBe(true);
});

test('a few waiting teardowns are not throttled, and many poll under five times a minute in all', async () => {
  const pollMs = (waitingRuns, random) => waitMs({ cause: 'approval' }, { waitingRuns, random });
  expect(pollMs(20, 1)).toBe(2000);
  await fc.assert(
    fc.property(fc.integer({ min: 101, max: 10_000 }), (waiting) => {
      expect((waiting * 60_000) / pollMs(waiting, 0.5)).toBeLessThan(5);
    }),
    { seed: 1 },
  );
});
