// What this server remembers, so that polling clients cost little.
import { LRUCache } from 'lru-cache';
import type { Doc } from '../../activities/archive/archive.ts';
import { DamagedDocument } from '../../activities/archive/damage.ts';
import { requestDoc } from '../../activities/archive/documents.ts';
import { requestInTemporal } from '../../activities/archive/requests.ts';
import type { RunStatus } from '../../model/run.ts';
import { CALL_TIMEOUT_MS, within, type ApiContext } from './context.ts';

const MOST_CHARACTERS = 32_000_000;

export interface CachedStatus {
  status: RunStatus;
  /** Until then, it needs no call about this run alone. */
  freshUntil: number;
  /** Where the workflow's history stood just before the status was read. */
  version?: string;
}

/** Makes one value for each server, at its first use. */
export function perServer<T>(create: (context: ApiContext) => T): (context: ApiContext) => T {
  const made = new WeakMap<ApiContext, T>();
  return (context) => {
    if (!made.has(context)) made.set(context, create(context));
    return made.get(context) as T;
  };
}

function sized<T extends object>() {
  const sizeCalculation = (value: T) => JSON.stringify(value).length;
  return new LRUCache<string, T>({ maxSize: MOST_CHARACTERS, sizeCalculation });
}

/** Each run's latest status, by its id. */
export const statusCache = perServer(() => sized<CachedStatus>());

const documents = perServer(() => sized<object>());

/** For requests and questions, which never change once they can be named. */
export async function readCached<T extends object>(context: ApiContext, doc: Doc<T>): Promise<T> {
  const known = documents(context).get(doc.key) as T | undefined;
  if (known) return known;
  const found = await context.archive.read(doc);
  documents(context).set(doc.key, found);
  return found;
}

/** As `readCached`, but a damaged or missing document is added to `damaged` and gives undefined. */
export function readCachedOrNote<T extends object>(
  context: ApiContext,
  doc: Doc<T>,
  damaged: string[],
): Promise<T | undefined> {
  return readCached(context, doc).catch((error: unknown) => {
    if (!(error instanceof DamagedDocument)) throw error;
    damaged.push(error.message);
    return undefined;
  });
}

/** For lists, which go on without a request that neither the archive nor Temporal can give. */
export async function listedRequest(context: ApiContext, id: string, damaged: string[] = []) {
  return (
    (await readCachedOrNote(context, requestDoc(id), damaged)) ??
    within(context, CALL_TIMEOUT_MS, () => requestInTemporal(context.temporal, id))
  );
}
