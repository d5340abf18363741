import { join } from 'node:path';
import type { Config } from '../../model/config/config.ts';
import type { ArchiveOptions } from '../../model/config/operations.ts';
import { BadInput } from '../../model/errors.ts';
import { Archive } from './archive.ts';
import { openBlobContainer } from './azure-bucket.ts';
import { BucketStore } from './bucket-store.ts';
import { FolderStore } from './folder-store.ts';
import { openS3Bucket } from './s3-bucket.ts';

type Settings = Pick<Config, 'archive' | 'dataDir' | 'archiveOptions'>;

const SERVICES = new Map([
  ['s3', { open: openS3Bucket, options: ['endpoint', 'region', 'pathStyle'] }],
  [
    'azblob',
    {
      open: openBlobContainer,
      options: ['endpoint', 'storageAccount', 'credential', 'connectionString'],
    },
  ],
]);

/** `s3` for `s3://bucket/prefix`; undefined for a folder. */
export function schemeOf(location: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1];
}

export function archiveLocation({ archive, dataDir }: Settings): string {
  return archive ?? join(dataDir, 'archive');
}

/** Checks the settings. No SDK is loaded, and nothing is sent, before the first use. */
export function openArchive(settings: Settings): Archive {
  const { archiveOptions: options = {} } = settings;
  const location = archiveLocation(settings);
  const scheme = schemeOf(location);
  if (!scheme) {
    refuseOthers(options, [], 'a folder');
    return new Archive(new FolderStore(location));
  }
  const service = SERVICES.get(scheme);
  if (!service) {
    throw new BadInput(
      `archive: ${scheme}:// is not supported; give a folder's path, s3://bucket/prefix or azblob://container/prefix`,
    );
  }
  refuseOthers(options, service.options, `${scheme}://`);
  const [name = '', ...path] = location.slice(`${scheme}://`.length).split('/');
  // The text is not quoted: a malformed URL may hold a key.
  if (!/^[a-z\d][a-z\d.-]{2,62}$/.test(name) || path.some((part) => /^\.\.?$|[?#\\]/.test(part))) {
    throw new BadInput(`archive: must be ${scheme}://name/prefix, with no credentials or query`);
  }
  const prefix = path.flatMap((part) => (part ? `${part}/` : [])).join('');
  return new Archive(new BucketStore(location, prefix, service.open(name, options)));
}

function refuseOthers(options: ArchiveOptions, known: string[], kind: string): void {
  const other = Object.keys(options).find((key) => !known.includes(key));
  if (other) throw new BadInput(`archiveOptions.${other}: does not apply to ${kind}`);
}
