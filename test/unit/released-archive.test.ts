import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Archive, doc } from '../../activities/archive/archive.ts';
import {
  planDoc,
  questionDoc,
  receiptDoc,
  requestDoc,
  REQUESTS,
  restoreReportDoc,
  resultDoc,
  stepsDoc,
} from '../../activities/archive/documents.ts';
import { FolderStore } from '../../activities/archive/folder-store.ts';
import { Signer } from '../../activities/archive/signer.ts';
import { Journal } from '../../activities/runs/journal.ts';
import { readParts, unseal } from '../../activities/snapshot/parts.ts';
import { newestSweeps } from '../../activities/sweep/documents.ts';
import { summaryDoc } from '../../activities/teardown/documents.ts';
import { Question } from '../../model/approval.ts';
import { Plan, StepProgress } from '../../model/plan.ts';
import { Receipt, RestoreReport } from '../../model/receipt.ts';
import { Sweep } from '../../model/sweep/sweep.ts';
import { filesIn, releases, SAMPLE_KEY, UNRELEASED } from '../support/released.ts';

const read = (path) => readFileSync(path, 'utf8');

test('every format that the source stores has a sample', () => {
  const source = ['activities', 'api', 'cli', 'worker'].flatMap(filesIn).map(read).join();
  const formats = [...source.matchAll(/\bdoc<[^(]*\(\s*'([a-z-]+)'/g)].map(
    ([, name]) => `unwind/${name}`,
  );
  const sampled = [...releases().map((release) => join(release, 'archive')), UNRELEASED]
    .flatMap(filesIn)
    .map((path) => JSON.parse(read(path)).format);

  expect(formats).toContain('unwind/receipt');
  expect(formats.filter((format) => !sampled.includes(format))).toEqual([]);
});

test('each sample that was added between recordings opens', async () => {
  const archive = new Archive(new FolderStore(UNRELEASED));
  for (const name of filesIn(UNRELEASED).map((path) => basename(path, '.json')))
    expect(await archive.read(doc(name, name))).toBeDefined();
});

describe.each(releases())('the archive in %s', (release) => {
  const archive = new Archive(new FolderStore(join(release, 'archive')));
  const runs = async () =>
    Promise.all((await archive.names(REQUESTS)).map((id) => archive.read(requestDoc(id))));
  const forced = async () =>
    (await runs()).find(({ kind, spec }) => kind === 'teardown' && spec.name === 'forced').id;

  test('opens whole: no field of a plan, receipt, report or sweep is lost or invalid', async () => {
    const id = await forced();
    const restore = (await runs()).find(({ kind }) => kind === 'restore');
    const [{ workflowId: _, ...sweep }] = await newestSweeps(archive, { limit: 1 });
    const documents = [
      [Plan, await archive.read(planDoc(id))],
      [StepProgress, await archive.read(stepsDoc(id))],
      [Receipt, await archive.read(receiptDoc(id))],
      [RestoreReport, await archive.read(restoreReportDoc(restore.id))],
      [Sweep, sweep],
    ];

    for (const [schema, stored] of documents) expect(schema.parse(stored)).toMatchObject(stored);
  });

  test('has a journal that still adds up to its receipt, and a signature that still holds', async () => {
    const id = await forced();
    const { ledger } = await Journal.open(archive, id);
    const [approval] = (await archive.read(resultDoc(id))).status.approvals;
    const question = await archive.read(questionDoc(id, approval.id));

    expect(ledger.gone).toEqual(
      new Set((await archive.read(receiptDoc(id))).deleted.map(({ uid }) => uid)),
    );
    expect(Question.parse(question)).toMatchObject(question);
    expect(await new Signer(archive).verify(id, question, approval.decision)).toBe(true);
    expect(
      await new Signer(archive).verify(id, { ...question, targets: [] }, approval.decision),
    ).toBe(false);
  });

  test('is read under the names that the code uses, and written back as it was stored', async () => {
    const id = await forced();
    const { ledger } = await Journal.open(archive, id);
    const summary = await archive.read(summaryDoc(id));
    const written = [];
    const copy = new Archive({
      list: () => [],
      put: (_, bytes) => written.push(JSON.parse(bytes)),
    });
    await copy.write(summaryDoc(id), summary);
    await (await Journal.open(copy, id)).append({ findings: [...ledger.findings.values()] });

    expect([...ledger.findings.values()][0].decision).toBe('delete');
    expect(summary.recreated).toEqual([]);
    expect(written[0]).toEqual(JSON.parse(read(join(release, 'archive', summaryDoc(id).key))));
    expect(written[1].data.findings[0].fate).toBe('delete');
  });

  test('has a Secret that its key, and no other, still opens', async () => {
    const { sealed, resource } = (await readParts(archive, await forced()))
      .flatMap(({ objects }) => objects)
      .find((object) => object.sealed);

    expect(unseal(sealed, resource.uid, SAMPLE_KEY).data).toEqual({
      password: btoa('lab-password'),
    });
    expect(unseal(sealed, resource.uid, 'another key')).toBeUndefined();
  });

  test('is not misread by a release that knows only an earlier version', async () => {
    await expect(
      archive.read({ ...doc('signing-key', 'keys/signing'), version: 0 }),
    ).rejects.toThrow('version 1');
  });
});
