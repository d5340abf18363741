import pLimit from 'p-limit';
import type { Archive } from '../archive/archive.ts';
import { dayOf, StoredSummaries } from './stored.ts';
import { hasResult, summarise, teardownIds } from './summarise.ts';

interface Recording {
  /** Teardowns that are about to be pruned. Theirs are stored even if records are lacking. */
  leaving?: Set<string>;
  signal?: AbortSignal;
}

/** Stores the summary of each teardown that has ended. Returns those of `leaving` that have one. */
export async function recordSummaries(
  archive: Archive,
  { leaving = new Set(), signal }: Recording = {},
): Promise<Set<string>> {
  const recorded = new Set<string>();
  for (const [day, ids] of Map.groupBy(await teardownIds(archive), dayOf)) {
    signal?.throwIfAborted();
    const stored = new StoredSummaries(archive);
    const { summaries } = await stored.read(day);
    const made = await pLimit(4).map(
      ids.filter((id) => !summaries.has(id)),
      async (id) => {
        signal?.throwIfAborted();
        return leaving.has(id) || (await hasResult(archive, id))
          ? [await summarise(archive, id)]
          : [];
      },
    );
    // Read again. If another worker was pruning these records, it had stored their summary first.
    const latest = await stored.read(day);
    const fresh = made
      .flat()
      .filter((one) => one.isFinal || (leaving.has(one.summary.id) && !one.needsNewerRelease))
      .map(({ summary }) => summary)
      .filter(({ id }) => !latest.summaries.has(id));
    await stored.replace(day, latest, fresh);
    for (const { id } of [...latest.summaries.values(), ...fresh])
      if (leaving.has(id)) recorded.add(id);
  }
  return recorded;
}
