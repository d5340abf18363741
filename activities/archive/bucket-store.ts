import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.ts';
import { checkFolder, checkKey, type ListOptions, type Store } from './store.ts';

/** The calls of one object storage service. Keys are whole, with the archive's prefix. */
export interface Bucket {
  get(key: string): Promise<Buffer | undefined>;
  put(key: string, data: Buffer): Promise<void>;
  /** False when the key is taken. `writer` is stored beside the data. */
  create(key: string, data: Buffer, writer: string): Promise<boolean>;
  writerOf(key: string): Promise<string | undefined>;
  /** In order, with no `/` after the prefix. `after` and `limit` are hints. */
  list(prefix: string, options: ListOptions): AsyncIterable<string>;
  /** Every key that starts with the prefix, at any depth. */
  listAll(prefix: string): AsyncIterable<string>;
  delete(key: string): Promise<void>;
}

/** Folders count toward a page too, so even a small limit gets some room. */
export function pageSize({ limit = Infinity }: ListOptions): number {
  return Math.min(Math.max(limit, 100), 1000);
}

/** An archive under a prefix in object storage. */
export class BucketStore implements Store {
  readonly #location: string;
  readonly #prefix: string;
  readonly #connect: () => Promise<Bucket>;
  #bucket: Promise<Bucket> | undefined;

  constructor(location: string, prefix: string, connect: () => Promise<Bucket>) {
    this.#location = location;
    this.#prefix = prefix;
    this.#connect = connect;
  }

  get(key: string): Promise<Buffer | undefined> {
    return this.#use('read', key, (bucket, whole) => bucket.get(whole));
  }

  put(key: string, data: Buffer): Promise<void> {
    return this.#use('written', key, (bucket, whole) => bucket.put(whole, data));
  }

  create(key: string, data: Buffer): Promise<boolean> {
    const writer = randomUUID();
    // When a reply is lost, the SDK's next try finds the key taken by this very call.
    return this.#use(
      'written',
      key,
      async (bucket, whole) =>
        (await bucket.create(whole, data, writer)) || (await bucket.writerOf(whole)) === writer,
    );
  }

  list(prefix: string, { after = '', limit }: ListOptions = {}): Promise<string[]> {
    return this.#use('listed', prefix, async (bucket, whole) => {
      const keys: string[] = [];
      const hints = { after: after ? this.#prefix + after : undefined, limit };
      for await (const found of bucket.list(whole, hints)) {
        const key = found.slice(this.#prefix.length);
        // A console's "create folder" leaves an empty object named after the folder.
        if (key > after && !key.endsWith('/')) keys.push(key);
        if (keys.length >= (limit ?? Infinity)) break;
      }
      return keys.slice(0, limit);
    });
  }

  delete(key: string): Promise<void> {
    return this.#use('written', key, (bucket, whole) => bucket.delete(whole));
  }

  async deleteFolder(folder: string): Promise<void> {
    checkFolder(folder);
    await this.#use('written', `${folder}/`, async (bucket, whole) => {
      const keys = await Array.fromAsync(bucket.listAll(whole));
      // With a hierarchical namespace, Azure lists folders too, and deletes only an empty one.
      const byDepth = Map.groupBy(keys, (key) => key.split('/').length);
      for (const [, level] of [...byDepth].sort(([a], [b]) => b - a))
        await pLimit(8).map(level, (key) => bucket.delete(key));
    });
  }

  async #use<T>(verb: string, key: string, call: (bucket: Bucket, whole: string) => Promise<T>) {
    checkKey(key);
    try {
      return await call(await (this.#bucket ??= this.#connect()), this.#prefix + key);
    } catch (cause) {
      const [reason] = messageOf(cause).split('\n');
      throw new Error(`The archive at ${this.#location} cannot be ${verb}: ${reason}`, { cause });
    }
  }
}
