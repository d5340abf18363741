import { join } from 'node:path';
import type { Config } from '../../model/config/config.ts';
import { BadInput } from '../../model/errors.ts';
import { Archive } from './archive.ts';
import { FolderStore } from './folder-store.ts';

/** `s3` for `s3://bucket/prefix`; undefined for a folder. */
export function schemeOf(location: string): string | undefined {
  return /^([a-z][a-z\d+.-]+):\/\//i.exec(location)?.[1];
}

export function openArchive({ archive, dataDir }: Pick<Config, 'archive' | 'dataDir'>): Archive {
  const location = archive ?? join(dataDir, 'archive');
  const scheme = schemeOf(location);
  if (scheme) throw new BadInput(`archive: ${scheme}:// is not supported; give a folder's path`);
  return new Archive(new FolderStore(location));
}
