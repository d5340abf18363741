import type { Answer, Call, Json } from '../json-api.ts';
import { createOperations } from './operations.ts';
import { createStore, PROJECT_ID } from './store.ts';

export type World = ReturnType<typeof createWorld>;

/** One API. It gives undefined for a path that is not its own, and throws Refusal to say no. */
export type Route = (world: World, call: Call) => Answer | undefined;

export function createWorld() {
  const tuning = {
    /** Small, so that a client that reads only the first page fails. */
    pageSize: 2,
    operationMs: 30,
    /** For each API. */
    requestsPerSecond: Infinity,
    /** Zones and regions that listings leave out, such as `zones/europe-west1-b`. */
    unreachable: [] as string[],
    /** Whether a resource in use is refused at once, or inside a finished operation. */
    inUse: 'reply' as 'reply' | 'operation',
    /** The projects that exist. */
    projects: [PROJECT_ID],
    /** How the permissions start that the caller is said to lack. */
    denied: [] as string[],
  };
  return {
    tuning,
    store: createStore(),
    operations: createOperations(tuning),
    /** What happens as each GKE cluster goes. */
    whenDeleted: new WeakMap<Json, () => unknown>(),
    /** Cloud Asset Inventory's index, which knows nothing of later changes. */
    assets: [] as Json[],
  };
}

export const ok = (body: Json): Answer => ({ status: 200, body });

export function pageOf<T = Json>({ tuning }: World, { query }: Call, all: T[]) {
  const from = Number(query.get('pageToken') ?? 0);
  const to = from + Math.min(tuning.pageSize, Number(query.get('maxResults') ?? Infinity));
  return { items: all.slice(from, to), nextPageToken: to < all.length ? `${to}` : undefined };
}

/** Google leaves an empty array out of its JSON. */
export const unlessEmpty = <T>(items: T[]) => (items.length > 0 ? items : undefined);
