import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const world = useWorld(() => ({ config: { janitor: { clusters: ['preview'] } } }));
const pathOf = (key) => join(world.server.dataDir, 'archive', key);
const firstIn = (folder) => `${folder}/${readdirSync(pathOf(folder)).sort()[0]}`;

const truncate = (path) => writeFileSync(path, readFileSync(path).subarray(0, 60));
const empty = (path) => writeFileSync(path, '');
const reshape = (path) =>
  writeFileSync(
    path,
    JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), data: { a: 1 } }),
  );

async function waiting(name) {
  await world.environment(name);
  await world.admin.create(configMap(`${name}/held`, { finalizers: [DEAD] }));
  const id = await world.begin(name, { finalizerTimeout: '1s' });
  return { id, approval: (await world.asked(id))[0] };
}

test.concurrent.each([
  ['journal', (id) => firstIn(`runs/${id}/journal`), truncate],
  ['lost-entry', (id) => firstIn(`runs/${id}/journal`), rmSync],
  ['pins', (id) => `plans/${id}.pins.json`, reshape],
  ['steps', (id) => `runs/${id}/steps.json`, empty],
  ['question', (id) => firstIn(`runs/${id}/questions`), rmSync],
  ['part', (id) => firstIn(`snapshots/${id}`), truncate],
])('damage (%s) fails its teardown by name, with a receipt', async (name, keyOf, damage) => {
  const { id, approval } = await waiting(name);
  const key = keyOf(id);
  damage(pathOf(key));
  // Only a write needs the snapshot.
  if (name === 'part') await world.decide(id, approval);
  const failed = async () => {
    const now = await world.requester.run(id);
    // A reconcile that was under way has written the steps again.
    if (name === 'steps' && now.state === 'awaiting-approval') damage(pathOf(key));
    return now.state === 'failed' && now;
  };
  const run = await eventually('the run to fail', failed, 15_000);

  const named = key.replace(/-[0-9a-f]{8}\.json$/, '');
  expect(run.message).toContain(named);
  expect(await world.requester.receipt(id)).toMatchObject({
    state: 'failed',
    message: expect.stringContaining(named),
  });
  expect(await world.admin.intact(namespace(name))).toBe(true);
  expect((await world.admin.get(configMap(`${name}/held`))).metadata.finalizers).toEqual([DEAD]);
  await world.expectBystander(name);
});

test.concurrent(
  'a teardown with a damaged request and plan can be seen and cancelled',
  async () => {
    const { id } = await waiting('request');
    truncate(pathOf(`requests/${id}.json`));
    truncate(pathOf(`plans/${id}.json`));

    await expect(world.requester.plan(id)).rejects.toThrow(`plans/${id}.json is damaged`);
    await world.requester.cancel(id);

    expect(await world.ended(id)).toMatchObject({ name: 'request', state: 'cancelled' });
  },
);

test.concurrent(
  'a damaged scope lock still guards its namespace, and no longer than its run',
  async () => {
    const { id } = await waiting('locked');
    const folder = firstIn('claims');
    const digest = createHash('sha256').update('the namespace locked').digest('hex').slice(0, 24);
    truncate(pathOf(`${folder}/${digest}-1.json`));
    const other = () => world.run('locked-too', { namespaces: ['locked'], finalizerTimeout: '1s' });

    expect(await other()).toMatchObject({ state: 'refused', message: expect.stringContaining(id) });
    await world.requester.cancel(id);
    await world.ended(id);
    expect((await other()).state).toBe('awaiting-approval');
  },
);

test.concurrent(
  'a restore from a damaged snapshot fails by name, and creates nothing',
  async () => {
    await world.environment('unsound');
    const { id } = await world.run('unsound');
    const key = firstIn(`snapshots/${id}`);
    rmSync(pathOf(key));

    const restore = await world.ended((await world.approver.restore(id)).id);

    expect(restore).toMatchObject({
      state: 'failed',
      message: `The archive document ${key} is missing.`,
    });
    expect(await world.admin.get(namespace('unsound'))).toBeUndefined();
  },
);

describe('afterwards', () => {
  test('a damaged result or sweep marks its row, and the rest goes on', async () => {
    const { id } = await world.run('nothing');
    const sweepEnded = async () => {
      const started = await world.approver.startSweep({});
      return eventually('the sweep to end', async () => {
        const sweep = await world.approver.sweep(started.id);
        return sweep.state !== 'running' && sweep;
      });
    };
    const sweep = await sweepEnded();
    truncate(pathOf(`runs/${id}/result.json`));
    truncate(pathOf(`sweeps/${sweep.id}.json`));
    const damage = (key) => [expect.stringContaining(`${key} is damaged`)];

    expect(await world.requester.run(id)).toMatchObject({ state: 'failed' });
    const { items } = await world.requester.list('teardown');
    expect(items[0]).toMatchObject({ id, damaged: damage(`runs/${id}/result.json`) });
    expect(items.length).toBeGreaterThan(1);
    expect((await world.server.cli(['list'])).stdout).toMatch(/nothing .*failed \(damaged\)/);
    expect((await sweepEnded()).state).toBe('completed');
    expect((await world.approver.sweeps()).items[1].damaged).toEqual(damage(`${sweep.id}.json`));
    expect((await world.approver.approvals()).unanswered).toEqual([]);
    const metrics = await (await fetch(`${world.server.url}/metrics`)).text();
    expect(metrics.match(/^unwind_metrics_source_up.* 1$/gm)).toHaveLength(3);
  });

  test('while the archive cannot be written, a request starts nothing', async () => {
    await world.environment('unwritable');
    // Permissions would not stop a test that runs as root.
    const folders = ['requests', 'sweeps'].map(pathOf);
    for (const folder of folders) {
      mkdirSync(folder, { recursive: true });
      renameSync(folder, `${folder}.away`);
      writeFileSync(folder, '');
    }
    const answers = await Promise.allSettled([
      world.begin('unwritable'),
      world.requester.hold({ cluster: 'preview', controller: 'aws-load-balancer-controller' }),
      world.approver.startSweep({}),
    ]);
    for (const folder of folders) {
      rmSync(folder);
      renameSync(`${folder}.away`, folder);
    }

    for (const { reason } of answers)
      expect(reason).toMatchObject({
        status: 503,
        message: expect.stringContaining('nothing was started'),
      });
    expect(await world.requester.latestTeardown('preview', 'unwritable')).toBeUndefined();
    expect(await world.admin.intact(configMap('unwritable/settings'))).toBe(true);
  });
});
