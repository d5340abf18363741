// A snapshot lasts for the retention, counted from the end of its teardown.
import { milliseconds } from '../../model/duration.ts';
import { isPermanentDamage } from '../archive/damage.ts';
import { snapshotIndexDoc } from '../archive/documents.ts';
import type { Dependencies } from '../dependencies.ts';
import { isStillOpen } from '../runs/open.ts';
import { INDEXES, partDoc, partNames } from './parts.ts';

/** Starts the snapshot's time anew. */
export function renewSnapshot(
  { archive, config }: Dependencies,
  teardownId: string,
  takenAt = new Date().toISOString(),
): Promise<void> {
  const expiresAt = new Date(Date.now() + milliseconds(config.snapshots.retention)).toISOString();
  return archive.write(snapshotIndexDoc(teardownId), { takenAt, expiresAt });
}

/**
 * Removes the snapshots whose time is up. Any number of workers may do this at once. Returns a
 * sentence on each damaged index, which is written anew so that its snapshot still expires.
 */
export async function expireSnapshots(dependencies: Dependencies): Promise<string[]> {
  const archive = dependencies.archive.skippingDamaged();
  const isDue = async (id: string) => {
    try {
      const index = await dependencies.archive.find(snapshotIndexDoc(id));
      return Date.parse(index?.expiresAt ?? '') <= Date.now();
    } catch (error) {
      archive.skipOrThrow(error);
      if (isPermanentDamage(error)) await renewSnapshot(dependencies, id);
      return false;
    }
  };
  for (const id of await archive.names(INDEXES)) {
    // Read again last, since a teardown renews its snapshot just before it ends.
    if (!(await isDue(id)) || (await isStillOpen(dependencies, id)) || !(await isDue(id))) continue;
    for (const name of await partNames(archive, id))
      await archive.store.delete(partDoc(id, name).key);
    // Last, so that a crash leaves nothing behind unindexed.
    await archive.store.delete(snapshotIndexDoc(id).key);
  }
  return archive.damaged;
}
