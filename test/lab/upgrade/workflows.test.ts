import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { eventually, tool } from '../../../infra/lab/process.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { filesIn, releases } from '../../support/released.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const workflowBundle = { codePath: join(process.env.UNWIND_LAB_DIST, 'workflow-bundle.js') };
const recorded = releases()
  .flatMap((release) => filesIn(join(release, 'histories')))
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

test('a long wait continues as new, and keeps its approval, its events and what the UI shows', async () => {
  const server = {
    executable: { type: 'existing-path', path: tool('temporal') },
    searchAttributes: Object.values(SEARCH_ATTRIBUTES),
  };
  const env = await TestWorkflowEnvironment.createLocal({ server });
  const approval = {
    id: 'ap-1',
    kind: 'force-finalizer',
    state: 'pending',
    summary: 'a *held* object',
  };
  // Stand-ins that make days of polling pass in seconds.
  let passes = 0;
  const activities = {
    planTeardown: async () => ({ message: 'Planned', asked: [approval] }),
    advanceTeardown: async ({ approvals }) =>
      approvals[0].state === 'approved'
        ? { ending: 'completed', message: 'Done' }
        : {
            state: 'awaiting-approval',
            message: 'Waiting',
            wait: { ms: ++passes < 180 ? 0 : 3_600_000 },
          },
    checkDecision: async () => ({}),
    writeReceipt: async ({ status }) => ({ state: status.state, message: status.message }),
    recordResult: async () => {},
  };
  const worker = await Worker.create({
    connection: env.nativeConnection,
    taskQueue: 'long',
    workflowBundle,
    activities,
  });

  await worker
    .runUntil(async () => {
      const handle = await env.client.workflow.start('teardown', {
        workflowId: 'long',
        taskQueue: 'long',
        args: [{ id: 'td-1', spec: {} }],
      });
      await eventually('the polling to slow down', () => passes >= 180);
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
    })
    .finally(() => env.teardown());
});

test('the bundle holds no schema library, which every workflow would set up anew', () => {
  expect(readFileSync(workflowBundle.codePath, 'utf8').includes('node_modules/zod/')).toBe(false);
});
