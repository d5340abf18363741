import { doc } from '../../../activities/archive/archive.ts';
import { DamagedDocument, isPermanentDamage } from '../../../activities/archive/damage.ts';
import { requestDoc, snapshotIndexDoc } from '../../../activities/archive/documents.ts';
import { effectsOfHolds } from '../../../activities/hold/lifted.ts';
import { Journal } from '../../../activities/runs/journal.ts';
import { entriesToRestore } from '../../../activities/snapshot/entries.ts';
import { expireSnapshots } from '../../../activities/snapshot/expiry.ts';
import { readParts } from '../../../activities/snapshot/parts.ts';
import { principalOf } from '../../../api/principal.ts';
import { listRuns } from '../../../api/runs/list.ts';
import { Config } from '../../../worker/config.ts';
import { SEARCH_ATTRIBUTES } from '../../../workflows/contract.ts';
import { memoryArchive } from '../../support/memory-archive.ts';
import { SAMPLE_KEY, sampleArchive } from '../../support/released.ts';

const TEARDOWN = 'td-zd1wruf1qde594a1b';
const HOLD = 'hd-zd1wruh86ca0dbefd';
const keysIn = (files: Map<string, Buffer>, folder) =>
  [...files.keys()].filter((key) => key.startsWith(folder)).sort();
const forgetful = { workflow: { list: () => [] }, withDeadline: (_, work) => work() };

test('every released document opens, and is named when truncated, emptied or reshaped', async () => {
  for (const [key, bytes] of sampleArchive()) {
    const envelope = JSON.parse(bytes);
    const { shape } = doc(envelope.format.replace('unwind/', ''), '');
    const read = (text) =>
      memoryArchive(new Map([[key, Buffer.from(text)]])).read({ ...envelope, key, shape });
    const reshaped = [null, ...(shape ? [7, {}, [{}]] : [])].map((data) => ({ ...envelope, data }));
    const damaged = [
      '',
      bytes.subarray(0, -2),
      ...[null, [], ...reshaped].map((one) => JSON.stringify(one)),
    ];

    expect(await read(bytes)).toEqual(envelope.data);
    for (const text of damaged) {
      const error = await read(text).catch((thrown) => thrown);
      expect([key, isPermanentDamage(error)]).toEqual([key, true]);
      expect(error.message).toContain(`${key} is damaged`);
    }
  }
});

test('a journal entry is named when any one of its fields has the wrong type', async () => {
  const fields =
    'seen gone saved snapshotParts spared caveats findings volumes noticed passed acts results undone';
  for (const field of fields.split(' ')) {
    const entry = { format: 'unwind/journal-entry', version: 1, data: { at: 1, [field]: 7 } };
    const files = new Map([
      ['runs/td-1/journal/00000000-a.json', Buffer.from(JSON.stringify(entry))],
    ]);
    await expect(Journal.open(memoryArchive(files), 'td-1')).rejects.toThrow(`data.${field} is`);
  }
});

test('a field or a value that this release does not know is no damage', async () => {
  const files = sampleArchive();
  const request = await memoryArchive(files).read(requestDoc(TEARDOWN));
  const later = { ...request, spec: { ...request.spec, mode: 'later', extra: true } };
  await memoryArchive(files).write(requestDoc(TEARDOWN), later);
  expect(await memoryArchive(files).read(requestDoc(TEARDOWN))).toEqual(later);
});

test("a store's error or a newer version is not permanent damage", async () => {
  const archive = memoryArchive();
  const index = snapshotIndexDoc('td-1');
  await archive.write({ ...index, version: 2 }, {});
  expect(isPermanentDamage(await archive.find(index).catch((error) => error))).toBe(false);

  archive.store.get = () => Promise.reject(new Error('connection reset'));
  await expect(archive.skippingDamaged().find(index)).rejects.toThrow('connection reset');
});

test('a journal that has lost an entry says which, but two writers are no loss', async () => {
  const files = new Map();
  const archive = memoryArchive(files);
  const writers = [await Journal.open(archive, 'td-1'), await Journal.open(archive, 'td-1')];
  for (const journal of writers) await journal.append({ gone: ['a'] });
  const third = await Journal.open(archive, 'td-1');
  await third.append({ gone: ['b'] });
  await third.append({ gone: ['c'] });
  expect((await Journal.open(archive, 'td-1')).ledger.gone.size).toBe(3);

  files.delete(keysIn(files, 'runs/')[2]);

  await expect(Journal.open(archive, 'td-1')).rejects.toThrow('journal/00000002-*.json is missing');
  const skipping = archive.skippingDamaged();
  expect([...(await Journal.open(skipping, 'td-1')).ledger.gone]).toEqual(['a', 'c']);
  expect(skipping.damaged).toHaveLength(1);
});

test('a snapshot of 0.1.0 restores, and is named when its parts are lost', async () => {
  const files = sampleArchive();
  const archive = memoryArchive(files);
  const [, id] = keysIn(files, 'snapshots/')
    .find((key) => files.get(key).includes('"sealed"'))
    .split('/');
  const { ledger } = await Journal.open(archive, id);
  const report = { skipped: [], failed: [], cannotRestore: [] };

  const entries = entriesToRestore(
    await readParts(archive, id, ledger),
    ledger,
    SAMPLE_KEY,
    report,
  );

  expect(entries.map(({ resource }) => resource.kind)).toEqual(
    expect.arrayContaining(['Namespace', 'Secret']),
  );
  expect(entries.flatMap(({ manifest }) => manifest.metadata.finalizers)).toEqual([]);
  for (const key of keysIn(files, `snapshots/${id}/`)) files.delete(key);
  await expect(readParts(archive, id, ledger)).rejects.toThrow(DamagedDocument);
});

test('a damaged snapshot index does not keep the others from expiring', async () => {
  const files = new Map([['snapshots/td-a.json', Buffer.from('{')]]);
  const archive = memoryArchive(files);
  const past = '2020-01-01T00:00:00Z';
  await archive.write(snapshotIndexDoc('td-b'), { takenAt: past, expiresAt: past });

  const named = await expireSnapshots({ archive, config: Config.parse({}), temporal: forgetful });

  expect(named).toEqual([expect.stringContaining('snapshots/td-a.json is damaged')]);
  expect([...files.keys()]).toEqual(['snapshots/td-a.json']);
  expect(Date.parse((await archive.read(snapshotIndexDoc('td-a'))).expiresAt)).toBeGreaterThan(
    Date.now(),
  );
});

test('a hold with a damaged journal guards what it lifted, and stops no other teardown', async () => {
  const files = sampleArchive();
  const [{ act }] = (await Journal.open(memoryArchive(files), HOLD)).ledger.applied('force');
  for (const key of keysIn(files, `runs/${HOLD}/journal`)) files.set(key, Buffer.from(''));
  files.delete(`runs/${HOLD}/result.json`);
  const execution = {
    status: { name: 'RUNNING' },
    typedSearchAttributes: new Map([[SEARCH_ATTRIBUTES.id, HOLD]]),
  };
  const temporal = { workflow: { getHandle: () => ({ describe: async () => execution }) } };
  const context = { archive: memoryArchive(files), temporal };
  const refusals = async (uid) =>
    (await effectsOfHolds(context, { hasUid: (one) => one === uid })).refusals;

  expect(await refusals('another')).toEqual([]);
  expect(await refusals(act.target.uid)).toHaveLength(1);
});

test('a run whose only request is damaged keeps a row, for those who may see every cluster', async () => {
  const files = sampleArchive();
  files.set(`requests/${TEARDOWN}.json`, Buffer.from('{'));
  const context = {
    archive: memoryArchive(files),
    config: Config.parse({}),
    temporal: forgetful,
    settings: {},
  };
  const rows = async (grant) => {
    const viewer = principalOf('viewer', [{ roles: ['viewer'], ...grant }]);
    const query = { limit: 50, name: 'unknown' };
    return (await listRuns(context, viewer, 'teardown', query)).items;
  };

  expect(await rows({})).toMatchObject([
    { id: TEARDOWN, damaged: [expect.stringContaining(`requests/${TEARDOWN}.json`)] },
  ]);
  expect(await rows({ clusters: ['unknown'] })).toEqual([]);
});
