import { jest } from '@jest/globals';
import { KubeError } from '../../../activities/kubernetes/api.ts';
import { SharedWatches } from '../../../activities/wake/shared-watches.ts';
import { newWakeHistory, watchRun } from '../../../activities/wake/watched-run.ts';
import { configMap, deployment, namespace } from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { wakeConditions } from '../../../model/execution/wake-conditions.ts';
import { watchedStateOf } from '../../../model/execution/watched-state.ts';
import { ago, objectOf, situationOf } from '../../support/planning.ts';

const held = (metadata = {}) =>
  configMap('pr-1/held', { finalizers: ['a.io/keeper'], deletionTimestamp: ago(400), ...metadata });
const keeper = (status = {}) => ({ ...deployment('ops/keeper'), status });

describe('what wakes a teardown', () => {
  const situation = situationOf([namespace('pr-1'), held(), keeper()]);
  const conditions = wakeConditions(situation, nextActions(situation));
  const wakes = (manifest) => {
    const object = objectOf(manifest);
    return conditions.some(({ kind, full, key, seen }) => {
      const { keys, state } = watchedStateOf(full ? object : { ...object, body: undefined });
      return kind.type === object.type && keys.includes(key) && state !== seen;
    });
  };

  test.each([
    ['a finalizer that is cleared', held({ finalizers: [] }), true],
    ['a replacement', held({ uid: 'newer' }), true],
    ['a controller that becomes ready', keeper({ readyReplicas: 1 }), true],
    ['its namespace being deleted', namespace('pr-1', { deletionTimestamp: ago(0) }), true],
    ['a new label', held({ labels: { a: 'b' } }), false],
    ['a controller that is still down', keeper({ observedGeneration: 9 }), false],
    ['a namesake elsewhere', configMap('pr-12/held'), false],
  ])('%s', (_, manifest, expected) => expect(wakes(manifest)).toBe(expected));
});

test.each([
  [404, 'is gone with its CRD counts as a change', ''],
  [403, 'may not be listed says nothing', undefined],
])('a kind that answers %d and %s', async (status, _, state) => {
  const stop = new AbortController();
  const { promise: heard, resolve } = Promise.withResolvers();
  const onChange = jest.fn(resolve);
  const api = { call: () => Promise.reject(new KubeError(status, 'No')) };
  const options = { connect: async () => api, onFailure: resolve, signal: stop.signal };
  const kind = { type: 'Widget.example.com', apiVersion: 'example.com/v1', plural: 'widgets' };
  const condition = { kind, full: false, key: 'name:pr-1/w', seen: 'held' };

  const subscription = new SharedWatches(options).subscribe('preview', condition, onChange);
  await heard;
  stop.abort();

  expect(subscription.state()).toBe(state);
  expect(onChange).toHaveBeenCalledTimes(status === 404 ? 1 : 0);
});

describe('when it is woken', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  /** One object behind a watch. `wait` begins a wait from a listing that saw that state. */
  function watched(state) {
    const wake = jest.fn();
    let onChange, stop;
    const subscribe = (_cluster, _condition, listener) => {
      onChange = listener;
      return { state: () => state, close() {} };
    };
    const shared = { watches: { subscribe }, history: newWakeHistory() };
    return {
      wake,
      wait: (seen) => {
        stop?.();
        const conditions = [{ kind: { type: 'ConfigMap' }, key: 'name:pr-1/held', seen }];
        stop = watchRun('td-1', { cluster: 'preview', conditions }, shared, wake);
        jest.advanceTimersByTime(1000);
      },
      become: (next) => {
        state = next;
        onChange();
        jest.advanceTimersByTime(1000);
      },
    };
  }

  test('a change from before the watch began counts, but not while the watch is broken', () => {
    const { wake, wait, become } = watched(undefined);
    wait('held');
    expect(wake).not.toHaveBeenCalled();
    become('');
    expect(wake).toHaveBeenCalledTimes(1);
  });

  test('a change during a step, which that step has missed, wakes the wait after it', () => {
    const { wake, wait, become } = watched('held');
    wait('held');
    // The run refuses this wake, and the step then begins a new wait from its older listing.
    become('');
    wake.mockClear();
    wait('held');
    expect(wake).toHaveBeenCalledTimes(1);
  });

  test('a watch that disagrees with every listing wakes it only twice', () => {
    const { wake, wait } = watched('stale');
    for (let n = 0; n < 5; n++) wait('fresh');
    expect(wake).toHaveBeenCalledTimes(2);
  });

  test('an object that flaps for ten minutes wakes it a few times', () => {
    const { wake, wait, become } = watched('0');
    wait('0');
    for (let n = 1; n <= 600; n++) {
      const before = wake.mock.calls.length;
      become(String(n));
      if (wake.mock.calls.length > before) wait(String(n));
    }
    expect(wake).toHaveBeenCalledTimes(8);
  });
});
