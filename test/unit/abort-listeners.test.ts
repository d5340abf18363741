// Node keeps a signal from AbortSignal.any, and all that its listeners hold, until they are removed.
import { getEventListeners } from 'node:events';
import { jest } from '@jest/globals';
import { abortableCall } from '../../activities/abortable-call.ts';
import { watchUntilReleased } from '../../activities/kubernetes/watch.ts';
import { eventStream } from '../../api/runs/events.ts';

const any = jest.spyOn(AbortSignal, 'any');
afterEach(() => any.mockClear());
const listenersLeft = () =>
  any.mock.results.flatMap(({ value }) => getEventListeners(value, 'abort'));
const combined = () => AbortSignal.any([new AbortController().signal]);

/** Like Temporal's client, it leaves its listener on the signal. */
const temporal = {
  withAbortSignal: (signal, call) =>
    new Promise((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason));
      call().then(resolve, reject);
    }),
  withDeadline: () => new Promise(() => {}),
};

test('a watch that has ended leaves no listener', async () => {
  await watchUntilReleased({}, [], 1, combined());
  expect(listenersLeft()).toEqual([]);
});

test('an event stream that has ended leaves no listener', async () => {
  const result = { status: { state: 'completed' }, events: [] };
  const archive = { skippingDamaged: () => ({ find: async () => result }) };
  const request = { id: 'td-1', kind: 'teardown', spec: { name: 'pr-1', cluster: 'preview' } };
  const frames = await Array.fromAsync(eventStream({ temporal, archive }, request, 0, combined()));
  await new Promise(setImmediate);
  expect(frames).toEqual([expect.stringContaining('event: end')]);
  expect(listenersLeft()).toEqual([]);
});

test('a call to Temporal leaves no listener, and can still be aborted', async () => {
  expect(await abortableCall(temporal, combined(), async () => 'answer')).toBe('answer');
  expect(listenersLeft()).toEqual([]);

  const stop = new AbortController();
  const call = abortableCall(temporal, stop.signal, () => new Promise(() => {}));
  stop.abort(new Error('stopped'));
  await expect(call).rejects.toThrow('stopped');
});
