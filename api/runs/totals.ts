import { LRUCache } from 'lru-cache';
import { receiptDoc } from '../../activities/archive/documents.ts';
import type { Totals } from '../../model/run.ts';
import { perServer } from './cache.ts';
import type { ApiContext } from './context.ts';

/** A receipt can run to megabytes, and lists ask every few seconds. */
const known = perServer(() => new LRUCache<string, Totals>({ max: 20_000 }));

/** An ended teardown's totals, if it has a receipt. A damaged one is added to `damaged`. */
export async function totalsOf(
  context: ApiContext,
  id: string,
  damaged: string[],
): Promise<Totals | undefined> {
  const cached = known(context).get(id);
  if (cached) return cached;
  const archive = context.archive.skippingDamaged();
  const receipt = await archive.find(receiptDoc(id));
  damaged.push(...archive.damaged);
  if (!receipt) return undefined;
  const totals = {
    removed: receipt.deleted.length,
    kept: receipt.kept.length,
    forced: new Set(receipt.forced.map(({ uid }) => uid)).size,
    mayHaveLeaked: receipt.leaks.length,
    leftBehind: receipt.leftBehind.length,
    notKept: receipt.notKept?.length ?? 0,
  };
  known(context).set(id, totals);
  return totals;
}
