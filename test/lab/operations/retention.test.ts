import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { openArchive } from '../../../activities/archive/open.ts';
import { declinedDoc } from '../../../activities/stuck/documents.ts';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { eventually, scratchFolder } from '../../../infra/lab/process.ts';
import { RELEASED } from '../../support/released.ts';
import { DEAD, useWorld } from '../../support/world.ts';

// From 0.1.0's sample archive, which is more than a day old.
const [FORCED, CANCELLED] = ['td-zd1wrut3dbd723549', 'td-zd1wruk349f2017e1'];
const archive = scratchFolder('archive');
const world = useWorld(() => ({ config: { archive, archiveRetention: '1d' } }));

test('a server removes old runs, and keeps the report, a live denial and a waiting teardown', async () => {
  await world.environment('waits');
  await world.admin.create(configMap('waits/held', { finalizers: [DEAD] }));
  const waiting = await world.begin('waits', { finalizerTimeout: '1s' });
  const [approval] = await world.asked(waiting);
  const filter = (path) => !/\/(keys|snapshots)$/.test(path);
  cpSync(join(RELEASED, '0.1.0/archive'), archive, { recursive: true, filter });
  const { uid } = (await world.admin.get(namespace('waits2'))).metadata;
  for (const name of [`${uid}.${CANCELLED}`, `gone-uid.${FORCED}`])
    await openArchive({ archive }).write(declinedDoc(name), { how: 'denied', at: '2026-12-25' });
  const report = () => world.requester.report({ since: '2026-12-25', until: '2026-12-26' });
  const { teardowns, removed, forced, forcedIn } = await report();

  await world.server.restart();
  await eventually('the removal', () => world.server.output().includes('older than 1d'));

  await expect(world.requester.run(FORCED)).rejects.toMatchObject({ status: 404 });
  expect(existsSync(join(archive, 'runs', FORCED))).toBe(false);
  expect((await world.requester.receipt(CANCELLED)).state).toBe('cancelled');
  expect(forcedIn.newest).toMatchObject([{ id: FORCED, pruned: false }]);
  expect(await report()).toMatchObject({
    teardowns,
    removed,
    forced,
    forcedIn: { newest: [{ id: FORCED, pruned: true }] },
  });
  await world.decide(waiting, approval);
  await world.expectGone(await world.ended(waiting));
});
