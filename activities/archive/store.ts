export interface ListOptions {
  /** Only keys that sort after this one. */
  after?: string;
  limit?: number;
}

/** Where the archive's bytes live. A write is all or nothing, and is visible once it returns. */
export interface Store {
  /** Undefined only when the store says that there is no such key. */
  get(key: string): Promise<Buffer | undefined>;
  put(key: string, data: Buffer): Promise<void>;
  /** Writes only if the key is free. Of several racing writers, exactly one gets true. */
  create(key: string, data: Buffer): Promise<boolean>;
  /** The sorted keys that start with `prefix` and have no `/` after it. */
  list(prefix: string, options?: ListOptions): Promise<string[]>;
  delete(key: string): Promise<void>;
  /** Deletes every key that starts with `folder/`, at any depth. A crash can leave some. */
  deleteFolder(folder: string): Promise<void>;
}

/** A folder with an empty or a relative part could stand for the whole archive. */
export function checkFolder(folder: string): void {
  if (!/^[\w-]+(\/[\w-]+)+$/.test(folder)) throw new Error(`${folder} is not an archive folder`);
}

export function checkKey(key: string): void {
  if (key.split('/').includes('..')) throw new Error(`${key} is not an archive key`);
}
