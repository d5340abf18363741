import { randomUUID } from 'node:crypto';
import type { Config } from '../../model/config/config.ts';
import { failed, ok, type Check } from '../../model/doctor.ts';
import { archiveLocation, openArchive, schemeOf } from '../archive/open.ts';
import { Examination } from './examination.ts';

const FIXES: Record<string, string> = {
  s3: 'Check that the bucket exists, archiveOptions, and the AWS credentials. They need infra/iam/archive.json.',
  azblob:
    'Check that the container exists, and archiveOptions. The identity needs Storage Blob Data Contributor on it.',
  folder: 'Make the folder writable by this user, or set archive or dataDir to one that is.',
};

/** Uses one key of its own, under `doctor/`, and removes it. */
export async function examineArchive(config: Config): Promise<Check[]> {
  const exam = new Examination('archive');
  const { store } = openArchive(config);
  const location = archiveLocation(config);
  const fix = FIXES[schemeOf(location) ?? 'folder'] ?? '';
  const key = `doctor/${randomUUID()}`;
  const holds = async (text: string) => (await store.get(key))?.toString() === text;
  const unfit = (detail: string) =>
    failed(detail, 'Use a store with consistent reads and conditional writes, such as Amazon S3.');

  const writable = await exam.check('write', fix, async () => {
    await store.put(key, Buffer.from('written'));
    return ok(location);
  });
  if (!writable) return exam.checks;
  await exam.check('read', fix, async () =>
    (await holds('written')) && (await store.list(key)).includes(key)
      ? ok('What was written can be read and listed at once.')
      : unfit('What was just written is not there.'),
  );
  await exam.check('conditional create', fix, async () =>
    !(await store.create(key, Buffer.from('again'))) && (await holds('written'))
      ? ok('A key that is taken is not overwritten.')
      : unfit('A key that was taken was overwritten, so two teardowns could claim one namespace.'),
  );
  await exam.check('delete', fix, async () => {
    await store.delete(key);
    return (await store.get(key))
      ? unfit('A deleted key is still there.')
      : ok('Keys can be removed.');
  });
  return exam.checks;
}
