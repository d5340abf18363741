import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { eventually, tool } from '../../../infra/lab/process.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { filesIn, releases, UNRELEASED_HISTORIES } from '../../support/released.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const workflowBundle = { codePath: join(process.env.UNWIND_LAB_DIST, 'workflow-bundle.js') };
const recorded = [...releases().map((release) => join(release, 'histories')), UNRELEASED_HISTORIES]
  .flatMap((folder) => filesIn(folder))
  .map((path) => JSON.parse(readFileSync(path, 'utf8')));

test('every workflow has a recorded history', () => {
  const exported = [
    ...readFileSync('workflows/index.ts', 'utf8').matchAll(/export \{ (\w+) \}/g),
  ].map(([, name]) => name);
  const types = recorded.map(
    ({ history }) => history.events[0].workflowExecutionStartedEventAttributes.workflowType.name,
  );

  expect(new Set(types)).toEqual(new Set(exported));
});

test('every released history replays, the one that waits for approval included', async () => {
  const outcomes = [];

  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle }, recorded))
    outcomes.push([workflowId, error?.message]);

  expect(outcomes).toEqual(recorded.map(({ workflowId }) => [workflowId, undefined]));
  expect(outcomes).toContainEqual(['teardown/preview/waiting', undefined]);
});

test("a teardown that a 0.1.0 worker drove replays, although a newer worker's plan named a step", async () => {
  const { history } = JSON.parse(
    JSON.stringify(recorded.find(({ workflowId }) => workflowId === 'teardown/preview/forced')),
  );
  const [payload] = history.events.find((event) => event.activityTaskCompletedEventAttributes)
    .activityTaskCompletedEventAttributes.result.payloads;
  const plan = JSON.parse(atob(payload.data));
  payload.data = btoa(JSON.stringify({ ...plan, next: { name: 'deleteNamespaces', summary: '' } }));

  expect(plan.message).toMatch(/^Planned/);
  await Worker.runReplayHistory({ workflowBundle }, history);
});

let env;
beforeAll(async () => {
  const server = {
    executable: { type: 'existing-path', path: tool('temporal') },
    searchAttributes: Object.values(SEARCH_ATTRIBUTES),
  };
  env = await TestWorkflowEnvironment.createLocal({ server });
});
afterAll(() => env.teardown());

const workerOn = (taskQueue, activities) =>
  Worker.create({ connection: env.nativeConnection, taskQueue, workflowBundle, activities });

test('a sweep that 0.1.0 left in the middle of its teardowns replays', async () => {
  const { history } = recorded.find(({ workflowId }) => workflowId.startsWith('sweep/'));
  const middle = history.events.findIndex(
    (event) => event.activityTaskScheduledEventAttributes?.activityType.name === 'tearDownExpired',
  );

  expect(middle).toBeGreaterThan(0);
  await Worker.runReplayHistory(
    { workflowBundle },
    { events: history.events.slice(0, middle + 1) },
  );
});

test.concurrent(
  'a long sweep continues as new where it was, and leaves its children running',
  async () => {
    const toStart = (name) => ({
      state: 'to-start',
      request: { kind: 'teardown', id: `td-${name}`, spec: { name, cluster: 'preview' } },
    });
    // Stand-ins for a list of 200, of which the second's workflow id is taken by the first.
    const starts = { 0: 'first', 1: 'first', 199: 'last' };
    const calls = { findExpired: 0, states: [], failures: [] };
    const worker = await workerOn('many', {
      findExpired: async () => (calls.findExpired++, {}),
      async waitForFreeSlots(_, { position, teardowns }) {
        if (starts[position - 1]) calls.states.push(teardowns[0].state);
        const slot = starts[position] ? toStart(starts[position]) : { state: 'running' };
        return { position: position + 1, teardowns: position < 200 ? [slot] : [] };
      },
      endSweep: async (_, __, failure) => (calls.failures.push(failure ?? 'none'), {}),
      planTeardown: async () => ({ message: 'Waiting', wait: { ms: 3_600_000 } }),
    });

    await worker.runUntil(async () => {
      const options = { workflowId: 'many', taskQueue: 'many', args: [{ id: 'sw-1' }] };
      const handle = await env.client.workflow.start('sweep', options);

      expect(await handle.result()).toBe('sw-1');
      expect(calls).toEqual({
        findExpired: 1,
        states: ['started', 'id-taken', 'started'],
        failures: ['none'],
      });
      const { runId, historyLength } = await handle.describe();
      expect(runId).not.toBe(handle.firstExecutionRunId);
      expect(historyLength).toBeLessThan(1000);
      for (const name of ['first', 'last']) {
        const child = await env.client.workflow.getHandle(`teardown/preview/${name}`).describe();
        expect(child.status.name).toBe('RUNNING');
      }
    });
  },
);

test.concurrent(
  'a long wait continues as new, and keeps its step, its approval, its events and what the UI shows',
  async () => {
    const approval = {
      id: 'ap-1',
      kind: 'force-finalizer',
      state: 'pending',
      summary: 'a *held* object',
    };
    // Stand-ins that make days of polling pass in seconds.
    let polls = 0;
    const check = { name: 'deleteFinalizedObjects', summary: 'Check' };
    const activities = {
      planTeardown: async () => ({ message: 'Planned', asked: [approval], next: check }),
      deleteFinalizedObjects: async () => ({
        state: 'awaiting-approval',
        message: 'Waiting',
        wait: { ms: ++polls < 180 ? 0 : 3_600_000 },
        next: check,
        ifApproved: { 'ap-1': { name: 'forceFinalizers', summary: 'Force' } },
      }),
      forceFinalizers: async () => ({ ending: 'completed', message: 'Done' }),
      checkDecision: async () => ({}),
      writeReceipt: async ({ status }) => ({ state: status.state, message: status.message }),
      recordResult: async () => {},
    };
    const worker = await workerOn('long', activities);

    await worker.runUntil(async () => {
      const handle = await env.client.workflow.start('teardown', {
        workflowId: 'long',
        taskQueue: 'long',
        args: [{ id: 'td-1', spec: {} }],
      });
      await eventually('the polling to slow down', () => polls >= 180);
      const { runId, typedSearchAttributes } = await handle.describe();
      expect(runId).not.toBe(handle.firstExecutionRunId);
      expect(typedSearchAttributes.get(SEARCH_ATTRIBUTES.state)).toBe('awaiting-approval');
      expect((await handle.query('__temporal_workflow_metadata')).currentDetails).toContain(
        'a \\*held\\* object',
      );
      expect((await handle.query('events', 0)).map(({ seq }) => seq)).toEqual([1, 2, 3]);

      await handle.executeUpdate('decide', {
        args: [
          { runId: 'td-1', approvalId: 'ap-1', decision: { decision: 'approve', by: 'oncall' } },
        ],
      });

      expect(await handle.result()).toEqual({ state: 'completed', message: 'Done' });
    });
  },
);

test('the bundle holds no schema library, which every workflow would set up anew', () => {
  expect(readFileSync(workflowBundle.codePath, 'utf8').includes('node_modules/zod/')).toBe(false);
});
