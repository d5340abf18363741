// Real heartbeat time-outs on a real Temporal, with stand-in activities that never answer.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CompleteAsyncError } from '@temporalio/activity';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { whyGivenUp } from '../../../api/runs/workflow.ts';
import { tool } from '../../../infra/lab/process.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const built = readFileSync(join(process.env.UNWIND_LAB_DIST, 'workflow-bundle.js'), 'utf8');
const code = built.replace(/heartbeatTimeout: ['"]15s['"]/, "heartbeatTimeout: '1s'");

/** By run id, and then by activity: what each call does. The last entry repeats. */
const scripts = {};
const calls = {};
const DIES = Symbol('dies');
const dying = (times) => Array(times).fill(DIES);
const USUAL = {
  planTeardown: { message: 'Planned', next: { name: 'verifyGone', summary: 'Verify' } },
  verifyGone: { ending: 'completed', message: 'Done' },
  recordResult: {},
  findExpired: {},
  endSweep: {},
  writeReceipt: undefined,
};
const activities = Object.fromEntries(
  Object.entries(USUAL).map(([name, usual]) => [
    name,
    async (...args) => {
      const { id } = args[0].request ?? args[0];
      const earlier = (calls[id][name] ??= []).push(args) - 1;
      const script = scripts[id][name] ?? [];
      const next = script[earlier] ?? script.at(-1);
      if (next === DIES) throw new CompleteAsyncError();
      if (next instanceof Error) throw next;
      const { state, message } = args[0].status ?? {};
      return next ?? usual ?? { state, message };
    },
  ]),
);

let env, worker, running;
beforeAll(async () => {
  if (code === built) throw new Error('The bundle no longer has the heartbeat time-out to shorten');
  const executable = { type: 'existing-path', path: tool('temporal') };
  const searchAttributes = Object.values(SEARCH_ATTRIBUTES);
  env = await TestWorkflowEnvironment.createLocal({ server: { executable, searchAttributes } });
  const connection = env.nativeConnection;
  worker = await Worker.create({
    connection,
    taskQueue: 'q',
    workflowBundle: { code },
    activities,
  });
  running = worker.run();
});
afterAll(async () => {
  worker.shutdown();
  await running;
  await env.teardown();
});

async function run(type, id, script) {
  [scripts[id], calls[id]] = [script, {}];
  const options = { workflowId: id, taskQueue: 'q', args: [{ id, spec: {} }] };
  const handle = await env.client.workflow.start(type, options);
  return { ending: await handle.result(), seen: calls[id], handle };
}
const failedIn = (step) => ({
  state: 'failed',
  message: expect.stringContaining(`during the step ${step}, 8 times in a row`),
});

test.concurrent('a step whose worker always dies ends failed, with a receipt', async () => {
  const asked = [{ id: 'ap-1', kind: 'force-finalizer', state: 'pending', summary: 'an object' }];
  const { ending, seen, handle } = await run('teardown', 'always', {
    planTeardown: [{ ...USUAL.planTeardown, asked }],
    verifyGone: [DIES],
  });

  expect(ending).toEqual(failedIn('verifyGone'));
  expect(seen.verifyGone).toHaveLength(8);
  expect(seen.writeReceipt).toMatchObject([[{ skipListing: true }]]);
  expect(seen.recordResult[0][1]).toMatchObject({ ...ending, approvals: [{ state: 'void' }] });
  await Worker.runReplayHistory({ workflowBundle: { code } }, await handle.fetchHistory());
});

test.concurrent('deaths with an answer between them are survived', async () => {
  const { ending, seen } = await run('teardown', 'sometimes', {
    planTeardown: [...dying(4), USUAL.planTeardown],
    verifyGone: [...dying(4), new Error('The cluster is down.'), ...dying(4), USUAL.verifyGone],
  });

  expect(ending).toEqual({ state: 'completed', message: 'Done' });
  expect(seen.writeReceipt[0][0].skipListing).toBeUndefined();
});

test.concurrent('a receipt is tried without its listing, and then given up', async () => {
  const { ending, seen } = await run('teardown', 'receipt', { writeReceipt: [DIES] });

  expect(ending).toEqual(failedIn('writeReceipt'));
  expect(ending.message).toContain('it had ended as completed');
  expect(seen.writeReceipt.findIndex(([{ skipListing }]) => skipListing)).toBe(4);
  expect(seen.recordResult[0][1]).toMatchObject(ending);
});

test.concurrent('the API finds the cause when the result cannot be stored', async () => {
  await expect(run('teardown', 'result', { recordResult: [DIES] })).rejects.toThrow('failed');

  const execution = await env.client.workflow.getHandle('result').describe();
  const cause = await whyGivenUp({ temporal: env.client }, execution);
  expect(cause).toEqual(failedIn('recordResult').message);
});

test.concurrent('a sweep reports the step on which its workers died', async () => {
  const { seen } = await run('sweep', 'sweep', { findExpired: [DIES], endSweep: [DIES, {}] });

  expect(seen.findExpired).toHaveLength(8);
  expect(seen.endSweep[1][2]).toEqual(failedIn('findExpired').message);
});
