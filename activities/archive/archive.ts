import type { z } from 'zod';
import { parseExactJson } from '../../model/exact-json.ts';
import { fieldName } from '../../model/input/check.ts';
import { DamagedDocument, MissingDocument, NewerDocument } from './damage.ts';
import { SHAPES } from './shapes.ts';
import type { ListOptions, Store } from './store.ts';

/** Names one stored document and its type. Every document carries its format and version. */
export interface Doc<T> {
  key: string;
  format: string;
  version: number;
  /** What the stored data must look like. */
  shape?: z.ZodType;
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
  #skipped: Map<string, DamagedDocument> | undefined;

  constructor(store: Store) {
    this.store = store;
  }

  /**
   * The same archive, for work that must go on whatever is damaged, such as closing a run or listing
   * many. A damaged document is noted in `damaged` and counts as absent, except to `read`.
   */
  skippingDamaged(): Archive {
    const archive = new Archive(this.store);
    archive.#skipped = new Map();
    return archive;
  }

  /** A sentence on each document that was skipped. */
  get damaged(): string[] {
    return [...(this.#skipped?.values() ?? [])].map(({ message }) => message);
  }

  get hasSkippedNewer(): boolean {
    return !!this.#skipped?.values().some((error) => error instanceof NewerDocument);
  }

  /** Notes the damage if this archive skips damaged documents, and throws otherwise. */
  skipOrThrow(error: unknown): undefined {
    if (!this.#skipped || !(error instanceof DamagedDocument)) throw error;
    this.#skipped.set(error.key, error);
    return undefined;
  }

  find<T>(doc: Doc<T>): Promise<T | undefined> {
    return this.#get(doc).catch((error: unknown) => this.skipOrThrow(error));
  }

  async read<T>(doc: Doc<T>): Promise<T> {
    const data = await this.#get(doc);
    if (data === undefined) throw new MissingDocument(doc.key);
    return data;
  }

  /** For a document that must exist. Undefined only when it was skipped, as damaged or missing. */
  readOrSkip<T>(doc: Doc<T>): Promise<T | undefined> {
    return this.read(doc).catch((error: unknown) => this.skipOrThrow(error));
  }

  write<T>(doc: Doc<T>, data: T): Promise<void> {
    return this.store.put(doc.key, encode(doc, data));
  }

  /** Writes only if there is no such document, and says whether it did. */
  create<T>(doc: Doc<T>, data: T): Promise<boolean> {
    return this.store.create(doc.key, encode(doc, data));
  }

  /** The first writer wins. Returns what is stored, whoever wrote it, or `data` if that was skipped. */
  async writeOnce<T>(doc: Doc<T>, data: T): Promise<T> {
    return (await this.create(doc, data)) ? data : ((await this.readOrSkip(doc)) ?? data);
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

  async #get<T>(doc: Doc<T>): Promise<T | undefined> {
    const bytes = await this.store.get(doc.key);
    return bytes && decode(doc, bytes);
  }
}

/** No message quotes the document, which could hold a key or a manifest. */
function decode<T>(doc: Doc<T>, bytes: Buffer): T {
  const damaged = (how: string) => new DamagedDocument(doc.key, `is damaged: ${how}`);
  if (bytes.length === 0) throw damaged('it is empty');
  let envelope;
  try {
    envelope = parseExactJson(bytes.toString()) as Partial<Envelope<T>> | null;
  } catch {
    throw damaged('it is truncated, or is not JSON');
  }
  const { format, version, data } = envelope ?? {};
  if (format !== doc.format || typeof version !== 'number' || data === undefined || data === null)
    throw damaged(`it does not have the format ${doc.format}`);
  if (version > doc.version) {
    const problem = `is ${format} version ${version}, and this release reads up to version ${doc.version}`;
    throw new NewerDocument(doc.key, problem);
  }
  const [issue] = doc.shape?.safeParse(data).error?.issues ?? [];
  if (issue) throw damaged(`its field ${fieldName(['data', ...issue.path])} is missing or invalid`);
  return doc.codec ? doc.codec.fromStored(data) : data;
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
  return { key: `${path}.json`, format: `unwind/${format}`, version: 1, shape: SHAPES[format] };
}
