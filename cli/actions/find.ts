import type { Run, UnwindClient } from '../../api/client.ts';
import type { ListQuery } from '../../api/schemas.ts';
import { BadInput } from '../../model/errors.ts';
import { kindOfId } from '../../model/ids.ts';
import { listOf } from '../../model/text.ts';

export type RunKind = Parameters<UnwindClient['list']>[0];

/** Reads pages until it has `limit` runs, as a page with a filter can be short. */
export async function collect(
  api: UnwindClient,
  kind: RunKind,
  { limit, ...query }: Partial<ListQuery> & { limit: number },
): Promise<{ items: Run[]; next: string | null }> {
  const items: Run[] = [];
  let next = query.after ?? null;
  do {
    const size = Math.min(limit - items.length, 200);
    const page = await api.list(kind, { ...query, limit: size, after: next ?? undefined });
    items.push(...page.items);
    ({ next } = page);
  } while (next && items.length < limit);
  return { items, next };
}

/** A run by its id, or the latest teardown of the environment with that name. */
export async function findRun(api: UnwindClient, idOrName: string): Promise<Run> {
  if (kindOfId(idOrName)) return api.run(idOrName);
  const { items } = await collect(api, 'teardown', { name: idOrName, limit: 20 });
  const clusters = [...new Set(items.map(({ cluster }) => cluster))];
  if (clusters.length > 1) {
    throw new BadInput(`${idOrName} has teardowns on ${listOf(clusters)}. Give an id.`);
  }
  if (!items[0]) throw new BadInput(`No teardown has the id or name "${idOrName}".`);
  return items[0];
}
