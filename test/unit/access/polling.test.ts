// What lists cost, against a stand-in for Temporal that counts its calls.
import { jest } from '@jest/globals';
import { questionDoc, requestDoc, resultDoc } from '../../../activities/archive/documents.ts';
import { principalOf } from '../../../api/principal.ts';
import { listRuns } from '../../../api/runs/list.ts';
import { pendingApprovals } from '../../../api/runs/pending.ts';
import { statusOf } from '../../../api/runs/status.ts';
import { makeId } from '../../../model/ids.ts';
import { Spec } from '../../../model/spec.ts';
import { Config } from '../../../worker/config.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { workflowIdOf } from '../../../workflows/ids.ts';
import { memoryArchive } from '../../support/memory-archive.ts';

const viewer = principalOf('viewer', [{ roles: ['viewer'] }]);
beforeEach(() => jest.useFakeTimers());
afterEach(() => jest.useRealTimers());

async function waiting(count: number) {
  const files = new Map<string, Buffer>();
  const archive = memoryArchive(files);
  const runs = new Map();
  const calls = { query: 0, describe: 0 };
  // The index never moves from one pending approval, as when it lags.
  const executionOf = ({ request: { id }, historyLength, terminated }) => {
    const { id: idKey, state, pendingApprovals: pending } = SEARCH_ATTRIBUTES;
    const typedSearchAttributes = new Map([
      [idKey, id],
      [state, 'awaiting-approval'],
      [pending, 1],
    ]);
    return {
      typedSearchAttributes,
      historyLength,
      status: { name: terminated ? 'TERMINATED' : 'RUNNING' },
    };
  };
  const workflow = {
    list: () => [...runs.values()].map(executionOf),
    getHandle: (id) => ({
      async query() {
        calls.query++;
        if (runs.get(id).terminated) throw new Error('The workflow is closed');
        return structuredClone(runs.get(id).status);
      },
      describe: async () => (calls.describe++, executionOf(runs.get(id))),
    }),
  };
  const ask = async (run, id: string) => {
    await archive.write(questionDoc(run.request.id, id), {
      id,
      kind: 'force-finalizer',
      cause: '',
      reason: '',
      targets: [],
      leaks: [],
      askedAt: '',
    });
    for (const approval of run.status.approvals) approval.state = 'void';
    run.status.approvals.push({ id, state: 'pending' });
    run.historyLength++;
  };
  for (let n = 0; n < count; n++) {
    const id = makeId('teardown', n, '00000000');
    const request = {
      id,
      kind: 'teardown',
      requestedBy: 'ci',
      requestedAt: '',
      spec: Spec.parse({ name: `pr-${n}`, cluster: 'c' }),
    };
    const run = {
      request,
      historyLength: 0,
      status: {
        id,
        state: 'awaiting-approval',
        message: '',
        progress: [],
        approvals: [],
        refusals: [],
      },
    };
    runs.set(workflowIdOf(request), run);
    await archive.write(requestDoc(id), request);
    await ask(run, 'first');
  }
  const temporal = { workflow, withDeadline: (_, work) => work() };
  const server = () => ({ config: Config.parse({}), archive, temporal, settings: {} });
  return { server, calls, ask, archive, files, run: [...runs.values()][0] };
}

const inbox = async (server) => (await pendingApprovals(server, viewer)).items.map(({ id }) => id);

test('500 waiting teardowns are queried once, and later only described', async () => {
  const { server, calls } = await waiting(500);
  const api = server();
  for (let poll = 0; poll < 5; poll++) {
    expect(await inbox(api)).toHaveLength(500);
    expect((await listRuns(api, viewer, 'teardown', { limit: 200 })).items).toHaveLength(200);
    jest.advanceTimersByTime(2000);
  }
  expect(calls).toEqual({ query: 500, describe: 0 });

  for (let minute = 0; minute < 3; minute++) {
    jest.advanceTimersByTime(60_000);
    await inbox(api);
  }
  expect(calls).toEqual({ query: 1000, describe: 1500 });
});

test('an approval that any server has shown is in every inbox at once', async () => {
  const { server, ask, run } = await waiting(1);
  const [one, other] = [server(), server()];
  await inbox(one);
  await ask(run, 'second');
  await statusOf(other, run.request);
  expect(await inbox(one)).toEqual(['second']);
});

test('one that nobody has seen, and the index does not show, is there within a minute', async () => {
  const { server, ask, run } = await waiting(1);
  const api = server();
  await inbox(api);
  for (const id of ['second', 'third']) {
    await ask(run, id);
    jest.advanceTimersByTime(60_000);
    expect(await inbox(api)).toEqual([id]);
  }
});

test('a run that has ended leaves the inbox, and no entry in the approval index', async () => {
  const { server, archive, files, run } = await waiting(1);
  await inbox(server());
  await archive.write(resultDoc(run.request.id), {
    status: { ...run.status, state: 'cancelled' },
    events: [],
  });
  expect(await inbox(server())).toEqual([]);
  expect([...files.keys()].filter((key) => key.startsWith('asking/'))).toEqual([]);
});

test('a waiting run that is then found terminated leaves every inbox, though the index lags', async () => {
  const { server, run } = await waiting(1);
  const [one, other] = [server(), server()];
  expect([await inbox(one), await inbox(other)]).toEqual([['first'], ['first']]);
  run.terminated = true;
  expect((await statusOf(one, run.request)).state).toBe('failed');
  expect([await inbox(other), await inbox(one)]).toEqual([[], []]);
});
