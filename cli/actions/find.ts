import type { Run, UnwindClient } from '../../api/client.ts';
import type { ListQuery } from '../../api/schemas.ts';
import { isPassing } from '../../api/transport.ts';
import { BadInput } from '../../model/errors.ts';
import { kindOfId } from '../../model/ids.ts';
import { hasEnded } from '../../model/run-state.ts';
import { listOf } from '../../model/text.ts';
import { note, paint } from '../output.ts';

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
  return kindOfId(idOrName) ? api.run(idOrName) : (await teardownsNamed(api, idOrName))[0];
}

/**
 * For a receipt or a restore. Pipelines often tear an environment down twice, so by name, later
 * teardowns that completed with nothing to do are passed over. Any other latest one is the answer.
 */
export async function findTeardownThatDeleted(api: UnwindClient, idOrName: string): Promise<Run> {
  if (kindOfId(idOrName)) return api.run(idOrName);
  const runs = await teardownsNamed(api, idOrName);
  const [latest] = runs;
  let usable = true;
  for (const run of runs) {
    const receipt = await findReceipt(api, run);
    if (run === latest && !receipt) break;
    if (!receipt || receipt.deleted.length + receipt.changed.length === 0) {
      usable &&= receipt !== undefined && run.state === 'completed' && !run.damaged;
      continue;
    }
    if (run === latest) break;
    const why = `The latest teardown of ${idOrName}, ${latest.id}, deleted nothing`;
    note([
      paint(
        'dim',
        usable ? `${why}, so this is about ${run.id}.` : `${why}. The last that did is ${run.id}.`,
      ),
    ]);
    return usable ? run : latest;
  }
  return latest;
}

/** A receipt that cannot be read just now must not pass for a teardown that deleted nothing. */
async function findReceipt(api: UnwindClient, { id, state }: Run) {
  if (!hasEnded(state)) return undefined;
  return api.receipt(id).catch((error: unknown) => {
    if (isPassing(error)) throw error;
    return undefined;
  });
}

/** Newest first. */
async function teardownsNamed(api: UnwindClient, name: string): Promise<[Run, ...Run[]]> {
  const { items } = await collect(api, 'teardown', { name, limit: 20 });
  const clusters = [...new Set(items.map(({ cluster }) => cluster))];
  if (clusters.length > 1) {
    throw new BadInput(`${name} has teardowns on ${listOf(clusters)}. Give an id.`);
  }
  const [latest, ...earlier] = items;
  if (!latest) throw new BadInput(`No teardown has the id or name "${name}".`);
  return [latest, ...earlier];
}
