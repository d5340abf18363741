import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exitOfCommand, runJobPods } from '../../../infra/lab/kubelet.ts';
import { claim, configMap, defineKind, namespace, podSpec } from '../../../infra/lab/manifests.ts';
import { emptyMoto } from '../../../infra/lab/moto.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { startStack } from '../../../infra/lab/stack.ts';
import { stepsOf } from '../../support/histories.ts';
import { startReceiver } from '../../support/receiver.ts';
import { expires, PAST, runSweep } from '../../support/sweeps.ts';
import { DEAD, expectCompleted, useWorld } from '../../support/world.ts';

const PASSWORD = 'correct-horse-battery';
const sh = (script: string) => ['sh', '-c', script];
const job = (script: string) => ({
  template: {
    spec: podSpec({
      containers: [{ name: 'main', image: 'lab.invalid/sql', command: sh(script) }],
    }),
  },
});
/** It notes that it has begun, and goes on once the test has had its look. */
const PAUSE = sh('echo "$UNWIND_CLUSTER" >> "$0.began"; until [ -e "$0.go" ]; do sleep 0.3; done');

let moto, stack, pause, destroying, receiver, kubelet;
let releaseJob = false;
const world = useWorld(async () => {
  [moto, receiver] = await Promise.all([emptyMoto(), startReceiver()]);
  stack = await startStack(moto.endpoint);
  const hooks = [
    ...['after', 'drained', 'before'].map((when) => ({
      name: when,
      when,
      match: 'order',
      command: [...PAUSE, `{{name}}-${when}`],
    })),
    {
      name: 'database',
      when: 'after',
      selector: 'database=yes',
      command: sh(
        'echo try >> {{name}}.tries; [ -e {{name}}.fixed ] || { echo "no login for $PASSWORD" >&2; exit 3; }',
      ),
      env: { PASSWORD: '${DB_PASSWORD}' },
      retries: 1,
    },
    { name: 'dump', when: 'drained', match: 'jobs', job: job('true') },
    {
      name: 'drop',
      when: 'after',
      match: 'jobs',
      job: job('echo no such table; exit 2'),
      retries: 0,
    },
    {
      name: 'slow',
      when: 'before',
      match: 'slow',
      job: job('sleep 999'),
      timeout: '2s',
      retries: 0,
    },
    { name: 'endless', when: 'before', match: 'cancel', job: job('sleep 999') },
    { name: 'tell', when: 'after', match: 'swept', http: { url: `${receiver.url}/{{name}}` } },
    { name: 'backup', when: 'before', match: 'stack', command: sh('echo ran >> stack.backups') },
    { name: 'long', when: 'before', match: 'adopt', job: job('sleep 1') },
    { name: 'note', when: 'before', match: 'going', command: sh('touch going.noted') },
    { name: 'export', when: 'drained', match: 'going', job: job('true') },
    { ...stack.hook, match: 'stack', retries: 0 },
  ];
  const janitor = { schedule: '0 0 0 1 1 * 2099', clusters: ['preview'] };
  return { config: { hooks, janitor }, env: { DB_PASSWORD: PASSWORD } };
});
beforeAll(async () => {
  kubelet = runJobPods(world.admin, (pod) =>
    pod.metadata.namespace === 'adopt' && releaseJob ? { exitCode: 0 } : exitOfCommand(pod),
  );
  // OpenTofu takes long to reach its pause, so it starts first.
  await Promise.all([world.environment('stack'), stack.create('stack'), stack.create('stack2')]);
  pause = stack.pause('stack');
  destroying = await world.begin('stack');
});
afterAll(async () => {
  await Promise.all([kubelet?.stop(), receiver?.stop(), moto?.stop(), stack?.stop()]);
});

const inFolder = (name: string) => join(world.server.folder, name);
const linesOf = (name: string) => readFileSync(inFolder(name), 'utf8').trim().split('\n');
const jobsIn = (name: string) => world.admin.list('batch/v1', 'Job', name);
const hooksOf = async (id: string) =>
  (await world.requester.receipt(id)).hooks.map((it) => `${it.name} ${it.state} ${it.attempts}`);

test.concurrent(
  'each hook runs at its moment, and shows in the plan, Temporal and the receipt',
  async () => {
    await world.environment('order');
    const widget = await defineKind(world.admin, 'Widget', 'order.example.com');
    const finalizer = 'order.example.com/cleanup';
    const operator = await world.operator({ path: 'order/manager', kinds: [widget], finalizer });
    await world.admin.create(
      widget('order/db', { metadata: { finalizers: [finalizer] } }),
      claim('order/data'),
    );
    const things = [
      widget('order/db'),
      operator.deployment,
      claim('order/data'),
      namespace('order'),
    ];
    const standingAt = async (when: string) => {
      await eventually(
        `the ${when} hook`,
        () => existsSync(inFolder(`order-${when}.began`)),
        60_000,
      );
      const found = await Promise.all(things.map((thing) => world.admin.get(thing)));
      writeFileSync(inFolder(`order-${when}.go`), '');
      return found.flatMap((it) =>
        it ? `${it.kind}${it.metadata.deletionTimestamp ? ' going' : ''}` : [],
      );
    };

    const plan = await world.plan('order');
    expect(plan.steps.map(({ action, target }) => `${action} ${target.name}`)).toEqual([
      'run before',
      'delete db',
      'run drained',
      'delete order',
      'run after',
    ]);
    expect(existsSync(inFolder('order-before.began'))).toBe(false);
    const id = await world.begin('order', { planId: plan.id });

    expect(await standingAt('before')).toEqual(things.map(({ kind }) => kind));
    expect(await standingAt('drained')).toEqual([
      'Deployment',
      'PersistentVolumeClaim',
      'Namespace',
    ]);
    expect(await standingAt('after')).toEqual([]);
    await world.expectGone(await world.ended(id));
    expect(await hooksOf(id)).toEqual([
      'before succeeded 1',
      'drained succeeded 1',
      'after succeeded 1',
    ]);
    expect(linesOf('order-drained.began')).toEqual(['preview']);
    const events = (await Array.fromAsync(world.requester.events(id))).flat();
    expect(events.map(({ message }) => message).filter((it) => /hook drained/i.test(it))).toEqual([
      'Running hook drained (timeout 30m)',
      'Hook drained succeeded',
    ]);
    const steps = await stepsOf(world.server, 'order');
    expect([
      ...new Set(steps.filter(({ name }) => name === 'runHook').map((it) => it.summary)),
    ]).toEqual(['Run hook before', 'Run hook drained', 'Run hook after']);
  },
);

test.concurrent(
  'a denied failure ends incomplete, and a second teardown finishes the hook',
  async () => {
    await world.environment('fails', { labels: { database: 'yes' } });
    const id = await world.begin('fails');

    const [approval] = await world.asked(id);
    expect(approval).toMatchObject({
      kind: 'skip-hook',
      reason: expect.stringMatching(/failed 2 times.*code 3.*\nno login for \*\*\*$/),
    });
    await world.decide(id, approval, 'deny');
    expect(await world.ended(id)).toMatchObject({ state: 'incomplete' });
    expect(await hooksOf(id)).toEqual(['database failed 2']);
    const receipt = await world.server.cli(['receipt', id]);
    expect(receipt.stdout).toContain('no login for ***');
    // The folder holds the log, the archive and Temporal's database.
    expect(spawnSync('grep', ['-rl', PASSWORD, world.server.folder]).stdout.toString()).toBe('');

    writeFileSync(inFolder('fails.fixed'), '');
    await world.expectGone(await world.run('fails'));
    expect(linesOf('fails.tries')).toHaveLength(3);
    expect((await world.plan('fails')).steps).toEqual([]);
  },
);

test.concurrent('a refused teardown runs no hook', async () => {
  await world.environment('guarded', { labels: { database: 'yes', 'unwind/protect': 'true' } });
  await world.expectRefused(await world.run('guarded'), /protect/);
  expect(existsSync(inFolder('guarded.tries'))).toBe(false);
});

test.concurrent('Jobs run where they can, show why they failed, and are removed', async () => {
  await world.environment('jobs');
  const id = await world.begin('jobs');

  const [approval] = await world.asked(id);
  expect(approval.reason).toMatch(
    /Job default\/unwind-drop-.*BackoffLimitExceeded.*code 2.*no such table/s,
  );
  await world.decide(id, approval);

  const run = await world.ended(id);
  await world.expectGone(run);
  expect(run.message).toContain('Hook drop was skipped.');
  expect(await hooksOf(id)).toEqual(['dump succeeded 1', 'drop skipped 1']);
  expect((await world.requester.receipt(id)).leaks).toEqual([
    expect.stringContaining('the hook drop'),
  ]);
  const dump = kubelet.ran.find(({ metadata }) => metadata.namespace === 'jobs');
  expect(dump.spec.containers[0].env).toContainEqual({ name: 'UNWIND_TEARDOWN_ID', value: id });
  expect(await jobsIn('default')).toEqual([]);
});

test.concurrent('a Job is deleted at its timeout, and nothing else is', async () => {
  await world.environment('slow');
  const [approval] = await world.asked(await world.begin('slow'));
  expect(approval.reason).toContain('timeout of 2s');
  expect([await jobsIn('slow'), await world.admin.list('v1', 'Pod', 'slow')]).toEqual([[], []]);
  expect(await world.admin.intact(configMap('slow/settings'))).toBe(true);
});

test.concurrent('a cancellation deletes the Job', async () => {
  await world.environment('cancel');
  const id = await world.begin('cancel');
  await eventually('the Job', async () => (await jobsIn('cancel')).length > 0);
  await world.requester.cancel(id);
  expect(await world.ended(id)).toMatchObject({ state: 'cancelled' });
  await eventually('the Job to go', async () => (await jobsIn('cancel')).length === 0, 20_000);
  expect(await hooksOf(id)).toEqual(['endless interrupted 1']);
  expect(await world.admin.intact(namespace('cancel'))).toBe(true);
});

test.concurrent(
  'in a Terminating namespace, a command runs and a Job has to be skipped',
  async () => {
    await world.environment('going');
    await world.admin.create(configMap('going/stuck', { finalizers: [DEAD] }));
    await world.admin.delete(namespace('going'));
    const id = await world.begin('going', { finalizerTimeout: '1s' });

    const pending = ({ approvals }) => approvals.filter(({ state }) => state === 'pending');
    const asked = pending(await world.until(id, (run) => pending(run).length === 2));
    expect(asked.map(({ kind }) => kind).toSorted()).toEqual(['force-finalizer', 'skip-hook']);
    expect(existsSync(inFolder('going.noted'))).toBe(false);
    for (const approval of asked) await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    expect(await hooksOf(id)).toEqual(['note succeeded 1', 'export skipped 0']);
  },
);

test.concurrent('a sweep runs hooks', async () => {
  await world.environment('swept', expires(PAST));
  expect((await runSweep(world)).expired).toMatchObject([{ name: 'swept', state: 'completed' }]);
  expect(receiver.accepted('/swept')).toMatchObject([{ environment: 'swept', when: 'after' }]);
});

test('tofu destroy and a Job both finish after the worker is killed midway', async () => {
  await world.environment('adopt');
  const [id, other] = [destroying, await world.begin('adopt')];
  await world.until(id, pause.isReached);
  expect(await world.requester.run(id)).toMatchObject({
    message: 'Running hook stack (timeout 30m)',
    progress: [{ phase: 'before', done: 1 }, { phase: 'drained', done: 0 }, { done: 0 }],
  });
  await eventually('the Job', async () => (await jobsIn('adopt')).length > 0);

  await world.server.kill();
  expect(await stack.topics()).toEqual(['stack-events', 'stack2-alerts', 'stack2-events']);
  await world.server.restart();
  pause.end();
  releaseJob = true;

  await world.expectGone(await world.until(id, ({ state }) => state !== 'running'));
  expect(await stack.topics()).toEqual(['stack2-alerts', 'stack2-events']);
  expect(await hooksOf(id)).toEqual(['backup succeeded 1', 'stack succeeded 2']);
  expect(linesOf('stack.backups')).toEqual(['ran']);
  expectCompleted(await world.until(other, ({ state }) => state !== 'running'));
  expect(world.writes('adopt').filter((write) => write.startsWith('create'))).toHaveLength(1);
});
