// Against a stand-in for Temporal that can lose its replies.
import { cancellationDoc } from '../../../activities/archive/documents.ts';
import { cancelRun } from '../../../api/runs/cancel.ts';
import { findRequest, newRequest } from '../../../api/runs/context.ts';
import { startRun } from '../../../api/runs/start.ts';
import { extend } from '../../../api/sweeps/extend.ts';
import { Spec } from '../../../model/spec.ts';
import { memoryArchive } from '../../support/memory-archive.ts';

const lost = () => Promise.reject(new Error('Deadline exceeded'));

function server({ startAnswers = true, describeAnswers = true } = {}) {
  const files = new Map();
  const started = [];
  const executions = () =>
    started.map(({ memo }) => ({
      memo,
      typedSearchAttributes: new Map(),
      status: { name: 'RUNNING' },
      raw: {},
    }));
  const workflow = {
    start: async (_, options) => (started.push(options), startAnswers || lost()),
    list: executions,
    getHandle: () => ({
      describe: async () => (describeAnswers ? executions()[0] : lost()),
      cancel: lost,
    }),
  };
  const temporal = { workflow, withDeadline: (_, work) => work() };
  const request = {
    ...newRequest('teardown', 'ci'),
    spec: Spec.parse({ name: 'pr-1', cluster: 'c' }),
  };
  return {
    context: { archive: memoryArchive(files), temporal, settings: {} },
    request,
    started,
    files,
  };
}

test('an archive that cannot be written starts nothing', async () => {
  const { context, request, started } = server();
  context.archive.store.put = context.archive.store.create = lost;
  await expect(startRun(context, request)).rejects.toMatchObject({ status: 503, extensions: {} });
  expect(started).toEqual([]);
});

test('an archive that fails just after the start does not make it an error', async () => {
  const { context, request, files } = server();
  context.archive.store.create = lost;
  expect(await startRun(context, request)).toMatchObject({ id: request.id, state: 'running' });
  expect(files.size).toBe(0);
});

test('a start whose reply is lost is confirmed, and answered as a start', async () => {
  const { context, request } = server({ startAnswers: false });
  expect(await startRun(context, request)).toMatchObject({ id: request.id, state: 'running' });
});

test('a start that cannot be confirmed says so, with an id that finds the run', async () => {
  const { context, request } = server({ startAnswers: false, describeAnswers: false });
  await expect(startRun(context, request)).rejects.toMatchObject({
    message: expect.stringContaining(`${request.id}, so it may or may not be running`),
    extensions: { outcome: 'unknown', id: request.id },
  });
  expect(await findRequest(context, request.id, 'teardown')).toEqual(request);
});

test('a cancellation that Temporal does not confirm says that it was recorded', async () => {
  const { context, request } = server();
  await startRun(context, request);
  await expect(cancelRun(context, request, 'ci')).rejects.toThrow('is recorded');
  expect(await context.archive.find(cancellationDoc(request.id))).toMatchObject({ by: 'ci' });
});

test('an extension whose start is not confirmed is not called safe to repeat', async () => {
  const { context } = server({ startAnswers: false });
  await expect(extend(context, { target: { name: 'pr-1' }, by: '1h' })).rejects.toMatchObject({
    message: expect.stringContaining('may have been extended'),
    extensions: { outcome: 'unknown' },
  });
});
