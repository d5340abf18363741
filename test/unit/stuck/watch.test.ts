import { PassThrough } from 'node:stream';
import { WorkflowNotFoundError } from '@temporalio/client';
import { requestDoc, resultDoc } from '../../../activities/archive/documents.ts';
import { considerAdoption } from '../../../activities/stuck/adopt.ts';
import { recordingDeclined } from '../../../activities/stuck/declined.ts';
import { limitedStarter } from '../../../activities/stuck/start.ts';
import { plannedUidsDoc } from '../../../activities/teardown/documents.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { check } from '../../../model/input/check.ts';
import { Spec } from '../../../model/spec.ts';
import { isWatched } from '../../../model/stuck/watch.ts';
import { Config } from '../../../worker/config.ts';
import { watchNamespaces } from '../../../worker/namespace-watch.ts';
import { memoryArchive } from '../../support/memory-archive.ts';

const configOf = (watch, more = {}) =>
  check(Config, {
    clusters: { preview: { inCluster: true } },
    watch: { clusters: ['preview'], ...watch },
    ...more,
  });
const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
const stuck = { name: 'pr-1', uid: 'uid-1', since: minutesAgo(60) };

/** Workers that share an archive, and a Temporal that has forgotten every run. */
function installation() {
  const archive = memoryArchive();
  const config = configOf({ after: '2m' });
  const api = {
    now: Date.now(),
    call: async () => ({ metadata: { name: 'kube-system', uid: 'cluster' } }),
  };
  const describe = () => Promise.reject(new WorkflowNotFoundError('Not found', '', undefined));
  const context = {
    config,
    archive,
    clusters: { connect: async () => api },
    temporal: { workflow: { getHandle: () => ({ describe }) } },
  };
  const started = [];
  const start = async (request) =>
    !!started.push(request) && (await archive.create(requestDoc(request.id), request), true);
  const look = (namespace = stuck, starter = start) =>
    considerAdoption(
      { context, settings: config.watch, cluster: 'preview', start: starter },
      namespace,
      false,
    );
  const end = async (request, state, endedAt, approvals = [], refusals = []) => {
    const status = {
      id: request.id,
      state,
      endedAt,
      approvals,
      message: '',
      progress: [],
      refusals,
    };
    await recordingDeclined(async () => status)(context, { request, status });
    await archive.write(resultDoc(request.id), { status, events: [] });
  };
  return { archive, started, look, end };
}

test('a deletion gets `after` by itself', async () => {
  const { look, started } = installation();
  const outcome = await look({ ...stuck, since: minutesAgo(1) });
  expect(outcome.ms / 1000).toBeCloseTo(60, -1);
  expect(started).toEqual([]);
});

test('workers that race, or follow one that died before it started, choose the same teardown', async () => {
  const { look, started } = installation();
  let first;
  await expect(
    look(stuck, (request) => ((first = request), Promise.reject(new Error('died')))),
  ).rejects.toThrow('died');
  await Promise.all([look(), look()]);
  expect(new Set(started.map(({ id }) => id))).toEqual(new Set([first.id]));
  expect(first.spec).toMatchObject({
    name: 'pr-1',
    terminating: ['uid-1'],
    finalizerTimeout: '2m',
  });
});

test.each([
  ['failed', 10, [], 2],
  ['refused', 10, [], 2],
  ['refused', 1, [], 1],
  ['failed', 10, [{ id: 'ap-1', state: 'denied' }], 1],
  ['incomplete', 10, [], 1],
  ['cancelled', 10, [], 1],
])(
  'a teardown that was %s %d minutes ago, with approvals %j, makes %d in all',
  async (state, minutes, approvals, total) => {
    const { look, started, end } = installation();
    await look();
    await end(started[0], state, minutesAgo(minutes), approvals);
    await look();
    expect(new Set(started.map(({ id }) => id)).size).toBe(total);
  },
);

test('a mark for which an adoption was refused outlasts its object', async () => {
  const { look, started, end } = installation();
  const target = {
    system: 'kubernetes',
    apiVersion: 'v1',
    kind: 'Service',
    name: 'web',
    uid: 'web',
  };
  await look();
  await end(started[0], 'refused', minutesAgo(40), [], [{ reason: 'It is protected.', target }]);
  await look();
  await end(started[1], 'failed', minutesAgo(30));
  await look();
  expect(started.map(({ watched }) => watched.marked)).toEqual([[], [target], [target]]);
});

test.each([
  ['cancelled after the deletion began', 'cancelled', 30, [], 'settled'],
  ['cancelled while the namespace was live', 'cancelled', 90, [], 'adopted'],
  [
    'denied while the namespace was live',
    'incomplete',
    90,
    [{ id: 'ap-1', state: 'denied' }],
    'settled',
  ],
])("someone else's teardown was %s", async (_, state, minutes, approvals, expected) => {
  const { archive, look, end } = installation();
  const request = { id: 'td-manual', spec: Spec.parse({ name: 'pr-1', cluster: 'preview' }) };
  await archive.write(plannedUidsDoc(request.id), { scope: { namespaces: [stuck], objects: [] } });
  await end(request, state, minutesAgo(minutes), approvals);
  expect((await look()).state).toBe(expected);
  expect((await look({ ...stuck, uid: 'uid-2' })).state).toBe('adopted');
});

test('a deletion that began while the watch was down is adopted, and no live or vanished namespace is', async () => {
  const named = (name, deletionTimestamp?) => ({
    metadata: { name, uid: name, deletionTimestamp },
  });
  let items = ['pr-1', 'pr-2', 'pr-3'].map((name) => named(name));
  const streams = [];
  const api = {
    now: Date.now(),
    call: async (path) =>
      path.endsWith('/kube-system')
        ? named('kube-system')
        : { items, metadata: { resourceVersion: '1' } },
    stream: async () => streams[streams.push(new PassThrough()) - 1],
  };
  const started = [];
  const workflow = {
    count: async () => ({ count: 0 }),
    start: async (_, { args: [request] }) => started.push(request.spec.terminating),
  };
  const stopping = new AbortController();
  const log = { child: () => log, info() {}, warn() {} };
  const context = {
    config: configOf({ after: '2m' }),
    archive: memoryArchive(),
    clusters: { connect: async () => api },
    temporal: { workflow, withDeadline: (_, work) => work() },
    signal: stopping.signal,
  };
  watchNamespaces(context, 'unwind', log);
  try {
    await eventually('the watch', () => streams[0]);
    items = [named('pr-2'), named('pr-3', minutesAgo(3))];
    streams[0].write(`${JSON.stringify({ type: 'ERROR', object: { code: 410 } })}\n`);
    await eventually('the adoption', () => started[0], 4000);
    expect(started).toEqual([['pr-3']]);
  } finally {
    stopping.abort();
    streams.forEach((stream) => stream.end());
  }
});

test('a burst stays within limits.runningTeardowns, though the index lags', async () => {
  const workflow = { count: async () => ({ count: 1 }), start: async () => {} };
  const temporal = { workflow, withDeadline: (_, work) => work() };
  const config = configOf({}, { limits: { runningTeardowns: 3 } });
  const start = limitedStarter({ config, archive: memoryArchive(), temporal }, 'unwind');
  const requests = ['a', 'b', 'c'].map((name) => ({
    kind: 'teardown',
    id: name,
    spec: Spec.parse({ name, cluster: 'preview' }),
  }));
  expect(await Promise.all(requests.map(start))).toEqual([true, true, false]);
});

test.each([
  ['pr-1', { tier: 'preview' }, true],
  ['pr-1', { tier: 'staging' }, false],
  ['prod', { tier: 'preview' }, false],
  ['kube-flannel', { tier: 'preview' }, false],
  ['pr-1', { tier: 'preview', 'unwind/protect': 'true' }, false],
  ['pr-1', { tier: 'preview', 'unwind/retain': 'true' }, false],
])('%s with the labels %j is watched: %s', (name, labels, expected) => {
  const config = configOf({ selector: 'tier=preview' }, { protectedNamespaces: ['prod'] });
  expect(isWatched({ name, labels, annotations: {} }, config, 'preview')).toBe(expected);
});

test.each([
  [{ clusters: ['other'] }, 'other is not under clusters'],
  [{ clusters: [] }, 'watch.clusters: must name a cluster'],
  [{ selector: 'tier=' }, 'watch.selector: has a term with an empty value'],
  [{ selector: '' }, 'watch.selector'],
  [{ after: 120 }, 'watch.after: must be a duration'],
])('%j is rejected', (watch, message) => expect(() => configOf(watch)).toThrow(message));
