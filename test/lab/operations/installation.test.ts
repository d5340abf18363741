// Two API servers and two workers from the chart, on one Temporal and one S3 archive. In order.
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { parse } from 'yaml';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import { configMap, manifest, namespace } from '../../../infra/lab/manifests.ts';
import { eventually, scratchFolder } from '../../../infra/lab/process.ts';
import { LAB_TOKENS, runCli } from '../../../infra/lab/unwind.ts';
import { scheduleIdOf } from '../../../worker/schedule.ts';
import { startS3 } from '../../support/buckets.ts';
import { CHART, helm, preparePod, startPod, startTemporal } from '../../support/installation.ts';
import { DEAD, names, World } from '../../support/world.ts';

const WORKER = 'system:serviceaccount:unwind:unwind-worker';
const world = new World();
const pods = [];
let s3, temporal, values, apis, workers;

const install = (more = {}) =>
  helm(['upgrade', '--install', '--kubeconfig', world.cluster.kubeconfig, 'unwind'], {
    ...values,
    ...more,
  });
async function start(half) {
  const pod = await startPod(world.cluster, half);
  pods.push(pod);
  return pod;
}
const slowly = (what, check) => eventually(what, () => sleep(300).then(check));
const gauge = (text, series) =>
  Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.slice(series.length),
  );
const begin = (name) => world.begin(name, { cluster: 'local', finalizerTimeout: '1s' });
async function stuck(name) {
  await world.environment(name);
  await world.admin.create(configMap(`${name}/stuck`, { finalizers: [DEAD] }));
  const id = await begin(name);
  return { id, approval: (await world.asked(id))[0] };
}
async function doctor(env) {
  const { code, stdout } = await runCli(['doctor', '-o', 'json'], { env });
  const { checks } = JSON.parse(stdout);
  return {
    code,
    faults: checks
      .filter(({ status }) => status !== 'ok')
      .map(({ status, check }) => `${status} ${check}`),
  };
}

beforeAll(async () => {
  [world.cluster, s3, temporal] = await Promise.all([startCluster(), startS3(), startTemporal()]);
  const stringData = { CI_TOKEN: LAB_TOKENS.requester, ONCALL_TOKEN: LAB_TOKENS.approver };
  await world.admin.create(
    namespace('unwind', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
    manifest('v1', 'Secret', 'unwind/tokens', { stringData }),
  );
  values = {
    image: { repository: 'registry.example.com/unwind' },
    bindHost: '127.0.0.1',
    env: [{ name: 'AWS_ENDPOINT_URL', value: s3.endpoint }],
    api: { envFrom: [{ secretRef: { name: 'tokens' } }] },
    config: {
      temporal: { address: temporal.address },
      archive: 's3://archive/team',
      shutdownDelay: '3s',
      logLevel: 'debug',
      janitor: { schedule: '0 0 29 2 *', clusters: ['local'] },
      auth: {
        tokens: [
          { name: 'ci', roles: ['requester'], token: '${CI_TOKEN}' },
          { name: 'oncall', roles: ['approver'], token: '${ONCALL_TOKEN}' },
        ],
      },
    },
  };
  await install();
  const started = await Promise.all(['api', 'api', 'worker', 'worker'].map(start));
  [apis, workers] = [started.slice(0, 2), started.slice(2)];
  world.requester = apis[0].as(LAB_TOKENS.requester);
  world.approver = apis[1].as(LAB_TOKENS.approver);
});
afterAll(async () => {
  await Promise.all(pods.map((pod) => pod.stop()));
  await Promise.all([world.stop(), s3?.stop(), temporal?.stop()]);
});

test("the pods meet the restricted standard, and only the workers' account has rights", async () => {
  await slowly(
    'four pods',
    async () => (await world.admin.list('v1', 'Pod', 'unwind')).length === 4,
  );
  expect(await doctor(workers[0].env)).toEqual({
    code: 0,
    faults: ['warning create', 'warning escalate and bind'],
  });
  expect(await doctor(apis[0].env)).toMatchObject({
    code: 1,
    faults: expect.arrayContaining(['failed list', 'failed get', 'failed delete', 'failed patch']),
  });
  expect(JSON.stringify(workers[0].env)).not.toContain(LAB_TOKENS.approver);
  const own = await world.requester
    .makePlan({ name: 'unwind', cluster: 'local' })
    .catch((error) => error);
  expect(own.refusals?.[0].reason ?? own.message).toMatch(/own namespace|Unwind/);
});

test("a finalizer is forced under the ServiceAccount's token, as metrics and logs show", async () => {
  const { id, approval } = await stuck('forced');
  for (const api of apis) {
    const text = await slowly('the approval in the metrics', async () => {
      const now = await api.metrics();
      return gauge(now, 'unwind_approval_oldest_pending_seconds{cluster="local"}') > 0 && now;
    });
    expect(gauge(text, 'unwind_approvals_pending{cluster="local"}')).toBe(1);
    expect(
      gauge(text, 'unwind_runs_open{cluster="local",kind="teardown",state="awaiting-approval"}'),
    ).toBe(1);
    expect([1, 2]).toContain(gauge(text, 'unwind_workers'));
    expect(gauge(text, 'unwind_sweep_scheduled')).toBe(1);
    expect(text).not.toMatch(new RegExp(`forced|${id}|lab-`));
    const rules = parse(readFileSync(join(CHART, 'alerts.yaml'), 'utf8')).groups[0].rules;
    const wanted = rules
      .flatMap(({ expr }) => expr.match(/unwind_\w+/g))
      // Workers and the guard give these.
      .filter((name) => !/^unwind_(namespace|cluster|guard)_/.test(name));
    expect([...text.match(/^unwind_\w+/gm)]).toEqual(expect.arrayContaining(wanted));
  }

  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));
  expect(names((await world.requester.receipt(id)).forced)).toEqual(['ConfigMap/stuck']);
  expect(world.cluster.writesBy(WORKER)).toContainEqual(
    expect.objectContaining({ verb: 'patch', name: 'stuck', code: 200 }),
  );
  await slowly(
    'the end in the metrics',
    async () =>
      gauge(await apis[0].metrics(), 'unwind_teardowns_ended_last_day{state="completed"}') === 1,
  );

  const lines = workers
    .flatMap((worker) => worker.logs())
    .filter(({ workflowId }) => workflowId?.endsWith('/forced'))
    // The SDK's own debug lines can come before it has read an activity's input.
    .filter(({ level, msg }) => level !== 'debug' || msg.startsWith('Workflow '));
  expect(lines.map(({ msg }) => msg)).toContain('Workflow started');
  expect(new Set(lines.map(({ teardownId }) => teardownId))).toEqual(new Set([id]));
  expect(lines.flatMap(({ notes = [] }) => notes).join('\n')).toContain(
    `Removed the finalizer ${DEAD}`,
  );
  expect(lines.flatMap(({ deleted = [] }) => deleted).join()).toContain('forced/settings');
});

const withShellTools = ['curl', 'jq'].some((name) => spawnSync(name, ['--version']).error)
  ? test.skip
  : test;

withShellTools("the GitHub example's script tears down, and fails when it is refused", async () => {
  const example = parse(readFileSync(join(CHART, '../examples/github-teardown.yaml'), 'utf8'));
  const github = createServer((_, reply) =>
    reply.end(JSON.stringify({ value: LAB_TOKENS.requester })),
  );
  await once(github.listen(0, '127.0.0.1'), 'listening');
  const job = (ENVIRONMENT) =>
    promisify(execFile)('bash', ['-eo', 'pipefail', '-c', example.jobs.teardown.steps[0].run], {
      cwd: scratchFolder('job'),
      env: {
        PATH: process.env.PATH,
        ACTIONS_ID_TOKEN_REQUEST_URL: `http://127.0.0.1:${github.address().port}/?api-version=2.0`,
        UNWIND_URL: apis[0].url,
        CLUSTER: 'local',
        ENVIRONMENT,
      },
    });
  try {
    await world.environment('pr-7');
    expect((await job('pr-7')).stdout).toContain('is completed');
    expect(await world.admin.get(namespace('pr-7'))).toBeUndefined();
    await world.expectBystander('pr-7');
    await expect(job('unwind')).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringContaining('unwind'),
    });
  } finally {
    github.close();
  }
});

test.each([0, 1])(
  'both workers share the work, and it finishes when worker %i is killed',
  async (index) => {
    const environments = [1, 2, 3].map((n) => `kill${index}-${n}x`);
    await Promise.all(environments.map((name) => world.environment(name)));
    const ids = await Promise.all(environments.map(begin));
    const busy = async (worker) => gauge(await worker.metrics(), 'unwind_activities_running') > 0;
    // Temporal promises no fair split, so there is more work until this worker has some.
    await slowly('the worker to hold work', async () => {
      if (await busy(workers[index])) return true;
      const name = `kill${index}-${ids.length + 1}x`;
      await world.environment(name);
      ids.push(await begin(name));
      return false;
    });
    await workers[index].stop('SIGKILL');

    for (const id of ids) await world.expectGone(await world.ended(id));
    expect(
      workers[1 - index]
        .logs()
        .filter(({ msg }) => msg === 'The teardown ended')
        .map(({ teardownId }) => teardownId),
    ).toEqual(expect.arrayContaining(ids));
    workers[index] = await start('worker');
  },
);

test('on SIGTERM readiness drops, event streams end, and the work goes on elsewhere', async () => {
  const { id, approval } = await stuck('drain');
  const events = world.requester.events(id);
  await events.next();
  const broken = Array.fromAsync(events).catch((error) => error.message);

  const stopped = Promise.all([apis[0].stop('SIGTERM'), workers[0].stop('SIGTERM')]);
  const refusal = await eventually('readiness to drop', async () => {
    const reply = await fetch(`${apis[0].url}/readyz`);
    return !reply.ok && reply.json();
  });
  await stopped;

  expect(refusal).toMatchObject({ status: 503, detail: 'This server is stopping.' });
  expect(await broken).toContain('it closed the connection');
  for (const pod of [apis[0], workers[0]])
    expect(pod.logs().map(({ msg }) => msg)).toContain('Stopped');
  world.requester = apis[1].as(LAB_TOKENS.requester);
  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));
});

test("restore's rights are granted only when asked for", async () => {
  await install({ rbac: { restore: { enabled: true, roles: true } } });
  expect(await doctor((await preparePod(world.cluster, 'worker')).env)).toEqual({
    code: 0,
    faults: [],
  });
});

test('a sweep that is due with no worker to run it is overdue', async () => {
  await workers[1].stop('SIGKILL');
  const overdue = async () => gauge(await apis[1].metrics(), 'unwind_sweep_overdue_seconds');
  expect(await overdue()).toBe(0);
  const connection = await Connection.connect({ address: temporal.address });
  await new Client({ connection }).schedule
    .getHandle(scheduleIdOf({ taskQueue: 'unwind' }))
    .update((schedule) => ({ ...schedule, spec: { intervals: [{ every: '1s' }] } }))
    .finally(() => connection.close());
  await slowly('the sweep to be overdue', async () => (await overdue()) > 0);
});

test('without Temporal, nothing is ready and no gauge reads as zero', async () => {
  workers[1] = await start('worker');
  await temporal.stop();
  const text = await slowly('the outage in the metrics', async () => {
    const now = await apis[1].metrics();
    return gauge(now, 'unwind_metrics_source_up{source="temporal"}') === 0 && now;
  });
  expect(text).not.toContain('unwind_runs_open');
  expect((await fetch(`${workers[1].url}/readyz`)).status).toBe(503);
  expect((await fetch(`${workers[1].url}/healthz`)).status).toBe(200);
});
