// What this server remembers, so that polling clients cost little.
import { LRUCache } from 'lru-cache';
import type { Doc } from '../../activities/archive/archive.ts';
import type { RunStatus } from '../../model/run.ts';
import type { ApiContext } from './context.ts';

const MOST_CHARACTERS = 32_000_000;

export interface Seen {
  status: RunStatus;
  /** Until then, it needs no call about this run alone. */
  trustedUntil: number;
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
export const seenBy = perServer(() => sized<Seen>());

const documents = perServer(() => sized<object>());

/** For requests and questions, which never change once they can be named. */
export async function findLasting<T extends object>(context: ApiContext, doc: Doc<T>) {
  const known = documents(context).get(doc.key) as T | undefined;
  if (known) return known;
  const found = await context.archive.find(doc);
  if (found) documents(context).set(doc.key, found);
  return found;
}

export async function readLasting<T extends object>(context: ApiContext, doc: Doc<T>): Promise<T> {
  return (await findLasting(context, doc)) ?? context.archive.read(doc);
}
