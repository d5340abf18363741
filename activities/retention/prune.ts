// Removes what is older than `archiveRetention`. Any number of workers may do this at once, and any
// may die at any point: a teardown's summary is stored before the first of its records goes.
import pLimit from 'p-limit';
import { kindOfId } from '../../model/ids.ts';
import { PLANS } from '../archive/documents.ts';
import type { Dependencies } from '../dependencies.ts';
import { recordSummaries } from '../report/record.ts';
import { removeDenialsOfRemovedRuns } from '../runs/denials.ts';
import { findNeeded } from './needed.ts';
import { dueRuns, isOlder, keysById, removeRuns } from './runs.ts';
import { removeSweep, removeWarnings, sortSweeps } from './sweeps.ts';
import { sortWatchRecords, type IsGone } from './watch.ts';

export interface Pruning {
  /** What ended before this time goes. */
  cutoff: number;
  isGone: IsGone;
  signal?: AbortSignal;
}

/** Returns how many of each it removed. */
export async function pruneArchive(context: Dependencies, { cutoff, isGone, signal }: Pruning) {
  const { archive } = context;
  const needed = await findNeeded(context, cutoff);
  const removeEach = <T>(items: Iterable<T>, remove: (item: T) => Promise<void>) =>
    pLimit(4).map(items, (item) => {
      signal?.throwIfAborted();
      return remove(item);
    });
  const removeKeys = (keys: string[]) => removeEach(keys, (key) => archive.store.delete(key));

  // At once, since a teardown may be started from an old plan at any moment.
  const plans = [...(await keysById(archive, [PLANS]))].filter(
    ([id]) => kindOfId(id) === 'plan' && isOlder(id, cutoff) && !needed.ids.has(id),
  );
  await removeKeys(plans.flatMap(([, keys]) => keys));

  const sweeps = await sortSweeps(archive, cutoff, needed);
  const due = await dueRuns(context, cutoff, needed.ids.union(sweeps.needed));
  const watch = await sortWatchRecords(archive, due, cutoff, isGone);
  const leaving = due.difference(watch.needed);
  const recorded = await recordSummaries(archive, { leaving, signal });
  const runs = new Set(
    [...leaving].filter((id) => kindOfId(id) !== 'teardown' || recorded.has(id)),
  );

  await removeKeys(watch.keys);
  await removeRuns(archive, runs, signal);
  await removeDenialsOfRemovedRuns(archive);
  await removeEach(sweeps.due, (id) => removeSweep(archive, id));
  await removeWarnings(context, cutoff);
  return { runs: runs.size, plans: plans.length, sweeps: sweeps.due.length };
}
