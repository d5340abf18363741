// Which of Unwind's runs a Temporal execution belongs to, for the log.
import { LRUCache } from 'lru-cache';
import { kindOfId } from '../../model/ids.ts';

const known = new LRUCache<string, string>({ max: 5000 });

export function rememberRun(executionId: string, id: string): void {
  known.set(executionId, id);
}

export function rememberedRun(executionId: unknown): string | undefined {
  return known.get(String(executionId));
}

/** The id of the request that an activity's input, or a workflow's memo, is or holds. */
export function idIn(input: unknown): string | undefined {
  const { id, request } = (input ?? {}) as { id?: unknown; request?: { id?: unknown } };
  return [request?.id, id, input].find(
    (value): value is string => typeof value === 'string' && kindOfId(value) !== undefined,
  );
}

/** `{ teardownId }`, `{ holdId }` and so on. */
export function idField(id: string | undefined): Record<string, string> {
  const kind = id && kindOfId(id);
  return kind ? { [`${kind}Id`]: id } : {};
}
