import pLimit from 'p-limit';
import { milliseconds } from '../../model/duration.ts';
import { idPrefix } from '../../model/ids.ts';
import type { Archive } from '../archive/archive.ts';
import type { Dependencies } from '../dependencies.ts';
import { sweepDoc, sweepListDoc, SWEEPS, WARNED, warnedDoc } from '../sweep/documents.ts';
import type { Needed } from './needed.ts';
import { isOlder } from './runs.ts';

/** The sweeps that can go, and the teardowns of those that are still running. */
export async function sortSweeps(
  strict: Archive,
  cutoff: number,
  { ids: wanted, workflowIds }: Needed,
) {
  const ids = await strict.names(SWEEPS, { prefix: idPrefix('sweep') });
  const latest = await latestThatRan(strict.skippingDamaged(), ids);
  const due: string[] = [];
  const needed = new Set<string>();
  const old = ids.filter((id) => isOlder(id, cutoff));
  await pLimit(8).map(old, async (id) => {
    const archive = strict.skippingDamaged();
    const sweep = await archive.find(sweepDoc(id));
    if (wanted.has(id) || workflowIds.has(sweep?.workflowId ?? '')) {
      const { expired = [] } = (await archive.find(sweepListDoc(id))) ?? {};
      for (const { teardownId } of expired) needed.add(teardownId);
      return;
    }
    const endedLately = Date.parse(sweep?.endedAt ?? '') >= cutoff;
    if (!endedLately && !latest.has(id) && !archive.hasSkippedNewer) due.push(id);
  });
  return { due, needed };
}

/** The next sweep asks what the last one tried, and the metrics ask when one last completed. */
async function latestThatRan(archive: Archive, newestFirst: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  for (const id of newestFirst) {
    const sweep = await archive.find(sweepDoc(id));
    if (!sweep || sweep.dryRun || ['running', 'refused'].includes(sweep.state)) continue;
    if (found.size === 0 || sweep.state === 'completed') found.add(id);
    if (sweep.state === 'completed') break;
  }
  return found;
}

export async function removeSweep({ store }: Archive, id: string): Promise<void> {
  await store.deleteFolder(`${SWEEPS}/${id}`);
  // Last, so that a crash leaves nothing behind unlisted.
  await store.delete(sweepDoc(id).key);
}

/** A warning is remembered until its expiry has passed, so that it is not sent twice. */
export async function removeWarnings({ archive, config }: Dependencies, cutoff: number) {
  const before = cutoff - (config.janitor ? milliseconds(config.janitor.warnBefore) : 0);
  await pLimit(8).map(await archive.names(WARNED), async (digest) => {
    const sweepId = await archive.skippingDamaged().find(warnedDoc(digest));
    if (sweepId && isOlder(sweepId, before)) await archive.store.delete(warnedDoc(digest).key);
  });
}
