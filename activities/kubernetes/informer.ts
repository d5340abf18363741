import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ApiKind } from '../../model/kubernetes/kinds.ts';
import { toObject, type KubeObject, type Manifest } from '../../model/kubernetes/object.ts';
import { KubeError, Unreachable, type KubeApi } from './api.ts';
import { collectionPath, METADATA, METADATA_LIST } from './paths.ts';
import { pages } from './pages.ts';

/** The API server sends a bookmark every minute, so a longer silence may be a dead connection. */
const SILENCE_MS = 90_000;
/** Each watch ends after one to two times this, so that it goes on with fresh credentials. */
const WATCH_SECONDS = 300;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
/** A watch that has lasted this long starts the backoff afresh. */
const HEALTHY_MS = 10_000;

export interface InformerOptions<T> {
  /** Called for each list and each watch, since credentials expire. */
  connect: () => Promise<KubeApi>;
  kind: ApiKind;
  /** Without it, the whole cluster. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Whole objects, and not only their metadata. */
  full?: boolean;
  /** What to hold in memory of an object. Undefined leaves the object out, as if it were absent. */
  keep: (object: KubeObject) => T | undefined;
  /**
   * An addition has no `before`, and a deletion no `after`. `before` is the very value that was last
   * given as `after`, so it can be taken out of a set. `objects` is already up to date.
   */
  onChange?: (before: T | undefined, after: T | undefined) => void;
  /** Each time that it becomes synced, and with the error each time that an attempt fails. */
  onState?: (error: Error | undefined) => void;
  signal: AbortSignal;
  silenceMs?: number;
}

type WatchEvent =
  | { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Manifest }
  | { type: 'ERROR'; object: { code?: number; message?: string } };

/**
 * Lists one kind and then watches it, from its construction until `signal` aborts. It never gives
 * up: after a failure it lists again, and reports what has changed meanwhile.
 */
export class Informer<T> {
  /** Resolves when it is first synced, has first failed, or is stopped. It never rejects. */
  readonly started: Promise<void>;
  readonly #options: InformerOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #start = Promise.withResolvers<void>();
  #resourceVersion: string | undefined;
  #synced = false;
  #error: Error | undefined;

  constructor(options: InformerOptions<T>) {
    this.#options = options;
    this.started = this.#start.promise;
    void this.#run();
  }

  /** By UID. Unless it is `synced`, this is only what was last known, and absence proves nothing. */
  get objects(): ReadonlyMap<string, T> {
    return this.#objects;
  }

  /** Whether a listing is complete and a watch follows on from it. */
  get synced(): boolean {
    return this.#synced;
  }

  /** Why the last attempt failed, until it is synced again. */
  get error(): Error | undefined {
    return this.#error;
  }

  async #run(): Promise<void> {
    const { connect, signal } = this.#options;
    for (let shortAttempts = 0; !signal.aborted; shortAttempts++) {
      try {
        const api = await connect();
        this.#resourceVersion ??= await this.#list(api);
        if ((await this.#watch(api)) >= HEALTHY_MS) shortAttempts = 0;
      } catch (error) {
        // This covers 410 Gone, and also a cluster that was restored or replaced while it was away.
        this.#resourceVersion = undefined;
        if (!signal.aborted) this.#report(error as Error);
      }
      const pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** shortAttempts);
      await sleep(pause * (0.5 + Math.random() / 2), undefined, { signal }).catch(() => {});
    }
    this.#synced = false;
    this.#start.resolve();
  }

  /** Nothing is reported until the last page is in, so that half a listing deletes nothing. */
  async #list(api: KubeApi): Promise<string | undefined> {
    const { kind, namespace, labelSelector, fieldSelector, full = false, keep } = this.#options;
    const call = {
      accept: full ? undefined : METADATA_LIST,
      query: { labelSelector, fieldSelector },
      signal: this.#options.signal,
    };
    const listed = new Map<string, T | undefined>();
    let resourceVersion: string | undefined;
    for await (const { items, metadata } of pages(api, { ...kind, namespace }, call)) {
      resourceVersion = metadata?.resourceVersion;
      for (const item of items) {
        const object = toObject(kind, item, full);
        listed.set(object.uid, keep(object));
      }
    }
    for (const uid of this.#objects.keys()) if (!listed.has(uid)) this.#set(uid, undefined);
    for (const [uid, kept] of listed) this.#set(uid, kept);
    return resourceVersion;
  }

  /** Returns how long the watch was open, if the next one can go on from where it ended. */
  async #watch(api: KubeApi): Promise<number> {
    const { kind, namespace, labelSelector, fieldSelector, full, signal } = this.#options;
    const hangUp = new AbortController();
    const silence = setTimeout(
      () => hangUp.abort(new Unreachable(`The API server at ${api.server} does not answer`)),
      this.#options.silenceMs ?? SILENCE_MS,
    );
    try {
      const input = await api.stream(collectionPath({ ...kind, namespace }), {
        accept: full ? undefined : METADATA,
        query: {
          watch: 'true',
          allowWatchBookmarks: 'true',
          resourceVersion: this.#resourceVersion,
          timeoutSeconds: String(Math.round(WATCH_SECONDS * (1 + Math.random()))),
          labelSelector,
          fieldSelector,
        },
        signal: AbortSignal.any([signal, hangUp.signal]),
      });
      const openedAt = Date.now();
      if (!this.#synced) this.#report(undefined);
      for await (const event of eventsUntilBroken(input)) {
        silence.refresh();
        this.#apply(event);
      }
      return Date.now() - openedAt;
    } finally {
      clearTimeout(silence);
      hangUp.abort();
    }
  }

  #apply({ type, object: manifest }: WatchEvent): void {
    const { kind, full = false, keep } = this.#options;
    if (type === 'ERROR')
      throw new KubeError(manifest.code ?? 500, manifest.message ?? 'The watch failed');
    if (type !== 'BOOKMARK') {
      const object = toObject(kind, manifest, full);
      this.#set(object.uid, type === 'DELETED' ? undefined : keep(object));
    }
    this.#resourceVersion = manifest.metadata.resourceVersion;
  }

  #set(uid: string, after: T | undefined): void {
    const before = this.#objects.get(uid);
    if (isDeepStrictEqual(before, after)) return;
    if (after === undefined) this.#objects.delete(uid);
    else this.#objects.set(uid, after);
    this.#options.onChange?.(before, after);
  }

  #report(error: Error | undefined): void {
    this.#synced = !error;
    this.#error = error;
    this.#start.resolve();
    this.#options.onState?.(error);
  }
}

/** A connection that breaks, even in the middle of a line, is a watch that has ended. */
async function* eventsUntilBroken(input: NodeJS.ReadableStream): AsyncGenerator<WatchEvent> {
  const lines = createInterface({ input });
  try {
    for await (const line of lines) yield JSON.parse(line) as WatchEvent;
  } catch {
    // The next watch goes on from the last whole event, and fails if the API server is away.
  } finally {
    // Left open, it would throw the error of hanging up at nobody.
    lines.close();
  }
}
