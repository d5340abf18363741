import { randomUUID } from 'node:crypto';
import { readFile as readFileCallback } from 'node:fs';
import { link, mkdir, readdir, rename, rm, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { checkFolder, checkKey, type ListOptions, type Store } from './store.ts';

// The promises API's own costs about twice as much, and every step reads a dozen documents.
const readFile = promisify(readFileCallback);

/** An archive in a folder that only its owner can read. */
export class FolderStore implements Store {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  get(key: string): Promise<Buffer | undefined> {
    return readFile(this.#path(key)).catch(on('ENOENT', undefined));
  }

  async put(key: string, data: Buffer): Promise<void> {
    await this.#publish(key, data, rename);
  }

  create(key: string, data: Buffer): Promise<boolean> {
    // Unlike a rename, a hard link fails when the name is taken.
    return this.#publish(key, data, link).then(() => true, on('EEXIST', false));
  }

  async list(prefix: string, { after = '', limit }: ListOptions = {}): Promise<string[]> {
    const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
    const entries = await readdir(this.#path(folder), { withFileTypes: true }).catch(
      on('ENOENT', []),
    );
    return entries
      .filter((entry) => entry.isFile() && !entry.name.startsWith('.'))
      .map((entry) => folder + entry.name)
      .filter((key) => key.startsWith(prefix) && key > after)
      .sort()
      .slice(0, limit);
  }

  delete(key: string): Promise<void> {
    return rm(this.#path(key), { force: true });
  }

  async deleteFolder(folder: string): Promise<void> {
    checkFolder(folder);
    await rm(this.#path(folder), { force: true, recursive: true });
  }

  async #publish(key: string, data: Buffer, move: typeof rename): Promise<void> {
    const path = this.#path(key);
    const draft = join(dirname(path), `.${randomUUID()}`);
    const write = () => writeFile(draft, data, { mode: 0o600, flush: true });
    let moved = false;
    try {
      await write().catch(async () => {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 }).catch((cause: Error) => {
          throw new Error(`The archive cannot be written: ${cause.message}`, { cause });
        });
        await write();
      });
      await move(draft, path);
      moved = move === rename;
    } finally {
      if (!moved) await unlink(draft).catch(() => {});
    }
  }

  #path(key: string): string {
    checkKey(key);
    return join(this.#root, key);
  }
}

function on<T>(code: string, fallback: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === code) return fallback;
    throw error;
  };
}
