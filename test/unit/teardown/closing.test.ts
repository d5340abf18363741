import { receiptDoc, requestDoc } from '../../../activities/archive/documents.ts';
import { Signer } from '../../../activities/archive/signer.ts';
import { writeReceipt } from '../../../activities/teardown/steps/receipt.ts';
import { Config } from '../../../worker/config.ts';
import { memoryArchive } from '../../support/memory-archive.ts';
import { sampleArchive } from '../../support/released.ts';

/** It has sent deletions, and has not ended. */
const WAITING = 'td-zd1wrumbjadb80b7d';

test('a receipt that skips its listing says what it could not check, and frees the scope', async () => {
  const files = sampleArchive();
  const archive = memoryArchive(files);
  const context = { archive, signer: new Signer(archive), config: Config.parse({}) };
  const request = await archive.read(requestDoc(WAITING));
  const status = { state: 'failed', message: 'It crashed.', approvals: [], refusals: [] };

  const ending = await writeReceipt(context, { request, status, skipListing: true });

  const receipt = await archive.read(receiptDoc(WAITING));
  expect(ending).toEqual({ state: 'failed', message: 'It crashed.' });
  expect(receipt.notChecked).toContain(
    'What became of the last deletions: It was not listed again, because workers kept crashing.',
  );
  expect(receipt.leftBehind).toContainEqual(expect.objectContaining({ name: 'held' }));
  expect([...files.keys()].filter((key) => key.startsWith('claims/'))).toEqual([]);
});
