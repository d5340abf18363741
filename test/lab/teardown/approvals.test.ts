import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execFileSync } from 'node:child_process';
import {
  configMap,
  defineKind,
  manifest,
  namespace,
  secret,
} from '../../../infra/lab/manifests.ts';
import { eventually, tool } from '../../../infra/lab/process.ts';
import { DEAD, names, useWorld } from '../../support/world.ts';

const world = useWorld();
const QUICK = { finalizerTimeout: '1s' };
const OTHER = 'other.example.com/cleanup';
const finalizersOf = async (object) => (await world.admin.get(object))?.metadata.finalizers;

async function stuck(name, objects = ['a'], finalizers = [DEAD]) {
  await world.environment(name);
  const made = await Promise.all(
    objects.map((each) => world.admin.create(configMap(`${name}/${each}`, { finalizers }))),
  );
  const id = await world.begin(name, QUICK);
  return { id, made, approvals: await world.asked(id) };
}

test.concurrent(
  "three objects with a dead controller's finalizer give one approval, and keep it until then",
  async () => {
    const { id, made, approvals } = await stuck('three', ['a', 'b', 'c']);

    expect(approvals).toMatchObject([
      { kind: 'force-finalizer', diagnosis: { controller: 'unknown', status: 'unknown' } },
    ]);
    const [approval] = approvals;
    expect(new Set(approval.targets.map(({ uid, finalizer }) => `${uid} ${finalizer}`))).toEqual(
      new Set(made.map(({ metadata }) => `${metadata.uid} ${DEAD}`)),
    );
    expect(approval.leaks).toEqual([expect.stringMatching(/^Unknown/)]);
    await expect(
      world.requester.decide(id, approval.id, { decision: 'approve', reason: 'mine' }),
    ).rejects.toMatchObject({ status: 403 });
    expect(await world.begin('three', QUICK)).toBe(id);
    for (const object of made) expect(await finalizersOf(object)).toEqual([DEAD]);
    expect(await world.admin.intact(namespace('three'))).toBe(true);

    await world.decide(id, approval);

    const run = await world.ended(id);
    await world.expectGone(run);
    const receipt = await world.requester.receipt(id);
    expect(receipt.approvals).toMatchObject([
      {
        state: 'approved',
        decidedBy: 'oncall',
        decisionReason: 'checked in the lab',
        decidedAt: expect.any(String),
      },
    ]);
    expect(names(receipt.forced)).toEqual(['ConfigMap/a', 'ConfigMap/b', 'ConfigMap/c']);
    expect(receipt.leaks).toEqual(approval.leaks);
  },
);

test.concurrent(
  'a denial ends it as incomplete, with the finalizer and the namespace in place',
  async () => {
    const { id, made, approvals } = await stuck('denied');

    await world.decide(id, approvals[0], 'deny');

    expect(await world.ended(id)).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('oncall denied'),
    });
    expect(await finalizersOf(made[0])).toEqual([DEAD]);
    expect(await world.admin.intact(configMap('denied/settings'))).toBe(true);
    const { leftBehind, forced, deleted } = await world.requester.receipt(id);
    expect(leftBehind[0]).toMatchObject({ name: 'a', reason: expect.stringContaining(DEAD) });
    expect([...forced, ...deleted]).toEqual([]);
    await expect(world.decide(id, approvals[0])).rejects.toMatchObject({ status: 409 });
    await world.expectBystander('denied');
  },
);

test.concurrent(
  'two finalizers are raised together, and each decision touches its own entry alone',
  async () => {
    const { id, made, approvals } = await stuck('two', ['a'], [DEAD, OTHER]);
    const about = (finalizer) =>
      approvals.find(({ targets }) => targets[0].finalizer === finalizer);
    expect(approvals).toHaveLength(2);

    await world.decide(id, about(OTHER));
    await eventually('one entry to go', async () => (await finalizersOf(made[0])).length === 1);

    expect(await finalizersOf(made[0])).toEqual([DEAD]);
    expect((await world.asked(id)).map((approval) => approval.id)).toEqual([about(DEAD).id]);
    await world.decide(id, about(DEAD));
    await world.expectGone(await world.ended(id));
  },
);

test.concurrent(
  'objects that wait their turn behind the same dead controller share its approval',
  async () => {
    await world.environment('chain');
    const link = await defineKind(world.admin, 'Link', 'chain.example.com');
    const metadata = { finalizers: [DEAD] };
    const second = await world.admin.create(
      link('chain/first', { metadata, spec: { linkRef: { name: 'second' } } }),
      link('chain/second', { metadata }),
    );

    const id = await world.begin('chain', QUICK);
    const [approval] = await world.asked(id);
    expect(names(approval.targets)).toEqual(['Link/first', 'Link/second']);
    expect(await world.admin.intact(second)).toBe(true);
    await world.decide(id, approval);

    const run = await world.ended(id);
    await world.expectGone(run);
    expect(run.approvals).toHaveLength(1);
  },
);

test.concurrent('an approval is void once its object was replaced', async () => {
  const { id, made, approvals } = await stuck('replaced', ['a', 'b']);
  await world.admin.patch(made[0], { metadata: { finalizers: null } });
  const replacement = await world.admin.create(configMap('replaced/a', { finalizers: [DEAD] }));

  await expect(world.decide(id, approvals[0])).rejects.toMatchObject({ status: 409 });

  const run = await world.until(id, (now) =>
    now.approvals.some(
      ({ state, targets }) =>
        state === 'pending' && targets.some(({ uid }) => uid === replacement.metadata.uid),
    ),
  );
  expect(run.approvals[0].state).toBe('void');
  expect(await finalizersOf(replacement)).toEqual([DEAD]);
  expect(await finalizersOf(made[1])).toEqual([DEAD]);
});

test.concurrent('an approval is void once the controller comes back and finishes', async () => {
  const { id, made } = await stuck('returns');

  await world.admin.patch(made[0], { metadata: { finalizers: null } });

  const run = await world.ended(id);
  await world.expectGone(run);
  expect(run.approvals).toMatchObject([{ state: 'void' }]);
  expect((await world.requester.receipt(id)).forced).toEqual([]);
});

test.concurrent('the same request again is answered after a fresh listing', async () => {
  const { id, made } = await stuck('mended');
  await world.admin.patch(made[0], { metadata: { finalizers: null } });

  const again = await world.requester.tearDown({ name: 'mended', cluster: 'preview', ...QUICK });

  expect(again).toMatchObject({ id, approvals: [{ state: 'void' }] });
  await world.expectGone(await world.ended(id));
});

test.concurrent('cancelling stops further deletes, and still writes a receipt', async () => {
  await world.environment('cancel');
  const slow = await world.admin.create(configMap('cancel/slow', { finalizers: [DEAD] }));
  const id = await world.begin('cancel');
  await world.until(id, ({ message }) => message.includes(DEAD));

  await world.requester.cancel(id);
  await world.admin.patch(slow, { metadata: { finalizers: null } });

  expect((await world.ended(id)).state).toBe('cancelled');
  expect(world.writes('cancel')).toEqual(['delete configmaps/slow']);
  const receipt = await world.requester.receipt(id);
  expect(receipt.cancelledBy).toBe('ci');
  expect(names(receipt.leftBehind)).toEqual(
    expect.arrayContaining(['Namespace/cancel', 'ConfigMap/settings']),
  );
});

test.concurrent(
  'a teardown that overlaps a running one is refused, whatever its name',
  async () => {
    const { id } = await stuck('overlap');

    const rival = await world.run('by-another-name', { namespaces: ['overlap'] });

    expect(rival).toMatchObject({ state: 'refused', message: expect.stringContaining(id) });
    await world.requester.cancel(id);
    await world.ended(id);
    await world.asked(await world.begin('by-another-name', { namespaces: ['overlap'], ...QUICK }));
  },
);

test.concurrent(
  'a namespace that was made again meanwhile is not touched, and it is not called completed',
  async () => {
    await world.environment('again');
    await world.environment('again-held');
    const held = await world.admin.create(configMap('again-held/a', { finalizers: [DEAD] }));
    const id = await world.begin('again', { namespaces: ['again', 'again-held'] });
    await world.until(id, ({ message }) => message.includes(DEAD));
    await world.admin.delete(namespace('again'));
    await eventually(
      'the namespace to go',
      async () => !(await world.admin.get(namespace('again'))),
    );
    const newer = await world.admin.create(namespace('again'), configMap('again/settings'));

    await world.admin.patch(held, { metadata: { finalizers: null } });

    expect(await world.ended(id)).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('recreated'),
    });
    expect(await world.admin.intact(newer)).toBe(true);
    expect(world.writes('again')).toEqual([]);
  },
);

test.concurrent("a namespace's own finalizer list is never cleared", async () => {
  await world.admin.create(
    manifest('v1', 'Namespace', 'own', { spec: { finalizers: ['example.com/mine'] } }),
  );

  const run = await world.run('own', QUICK);

  expect(run).toMatchObject({
    state: 'incomplete',
    message: expect.stringContaining('example.com/mine'),
  });
  expect((await world.admin.get(namespace('own'))).spec.finalizers).toEqual(['example.com/mine']);
});

test.concurrent('no secret reaches the history, the log, the archive or a reply', async () => {
  const password = 'correct-horse-battery';
  const annotations = {
    'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({
      stringData: { password },
    }),
  };
  await world.environment('secrets');
  await world.admin.create(
    secret('secrets/login', { annotations, finalizers: [DEAD] }, password),
    configMap('secrets/copy', { annotations }),
  );
  const plan = await world.plan('secrets');
  const id = await world.begin('secrets', QUICK);
  await world.decide(id, (await world.asked(id))[0]);
  const run = await world.ended(id);

  const show = ['workflow', 'show', '--workflow-id', 'teardown/preview/secrets', '-o', 'json'];
  const history = execFileSync(
    tool('temporal'),
    [...show, '--address', world.server.temporal().address],
    { encoding: 'utf8', maxBuffer: 1e8 },
  );
  const payloads = [...history.matchAll(/"data": "([^"]+)"/g)].map(([, data]) => atob(data));
  const files = readdirSync(join(world.server.dataDir, 'archive'), {
    recursive: true,
    withFileTypes: true,
  });
  const archived = files
    .filter(({ name, parentPath }) => name.endsWith('.json') && join(parentPath, name).includes(id))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  const everything = [
    JSON.stringify([plan, run, await world.requester.receipt(id)]),
    history,
    ...payloads,
    ...archived,
    world.server.output(),
  ].join();
  expect(payloads.join()).toContain('secrets/login');
  expect(archived.join()).toContain('greeting');
  expect(everything).not.toContain(password);
  expect(everything).not.toContain(btoa(password));
});
