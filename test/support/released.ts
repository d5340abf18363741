import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

export const RELEASED = join(import.meta.dirname, '../fixtures/released');
/** FORMAT.json for each stored format that no recording had when it was added. */
export const UNRELEASED = join(import.meta.dirname, '../fixtures/unreleased');
/** The same for workflows' histories. */
export const UNRELEASED_HISTORIES = join(import.meta.dirname, '../fixtures/unreleased-histories');
export const SAMPLE_KEY = 'a key that only the samples use.';

/** The folder of each release's samples. */
export const releases = () => readdirSync(RELEASED).map((version) => join(RELEASED, version));

export function filesIn(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
}

/** A copy of 0.1.0's archive, by key, for `memoryArchive`. */
export function sampleArchive(): Map<string, Buffer> {
  const root = join(RELEASED, '0.1.0/archive');
  return new Map(filesIn(root).map((path) => [relative(root, path), readFileSync(path)]));
}
