import type { ListOptions, Store } from './store.ts';

/** Names one stored document and its type. Every document carries its format and version. */
export interface Doc<T> {
  key: string;
  format: string;
  version: number;
  /** For a format whose stored field names differ from the code's. */
  codec?: { toStored(data: T): unknown; fromStored(stored: unknown): T };
  /** Never set: it only ties `T` to the key. */
  type?: T;
}

interface Envelope<T> {
  format: string;
  version: number;
  data: T;
}

/** Typed, versioned JSON documents in a store. `documents.ts` says which there are. */
export class Archive {
  readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async find<T>(doc: Doc<T>): Promise<T | undefined> {
    const bytes = await this.store.get(doc.key);
    if (!bytes) return undefined;
    const { format, version, data } = JSON.parse(bytes.toString()) as Envelope<T>;
    if (format !== doc.format || version > doc.version) {
      throw new Error(
        `${doc.key} in the archive is ${format} version ${version}; this release reads ${doc.format} up to version ${doc.version}`,
      );
    }
    return doc.codec ? doc.codec.fromStored(data) : data;
  }

  async read<T>(doc: Doc<T>): Promise<T> {
    const data = await this.find(doc);
    if (data === undefined) throw new Error(`${doc.key} is missing from the archive`);
    return data;
  }

  write<T>(doc: Doc<T>, data: T): Promise<void> {
    return this.store.put(doc.key, encode(doc, data));
  }

  /** The first writer wins. Returns what is stored, whoever wrote it. */
  async writeOnce<T>(doc: Doc<T>, data: T): Promise<T> {
    return (await this.store.create(doc.key, encode(doc, data))) ? data : this.read(doc);
  }

  /** The sorted names of a folder's documents, without the folder or `.json`. */
  async names(folder: string, options: ListOptions & { prefix?: string } = {}): Promise<string[]> {
    const { prefix = '', after, limit } = options;
    const keys = await this.store.list(`${folder}/${prefix}`, {
      after: after && `${folder}/${after}.json`,
      limit,
    });
    return keys.map((key) => key.slice(folder.length + 1, -'.json'.length));
  }
}

function encode<T>({ format, version, codec }: Doc<T>, value: T): Buffer {
  const data = codec ? codec.toStored(value) : value;
  return Buffer.from(JSON.stringify({ format, version, data } satisfies Envelope<unknown>));
}

/** Keeps the fields' order, since documents are compared as text. */
export function renameField<T>(object: unknown, from: string, to: string): T {
  const fields = Object.entries(object as object);
  return Object.fromEntries(fields.map(([key, value]) => [key === from ? to : key, value])) as T;
}

/** A first-version document at `<path>.json`. */
export function doc<T>(format: string, path: string): Doc<T> {
  return { key: `${path}.json`, format: `unwind/${format}`, version: 1 };
}
