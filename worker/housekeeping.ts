import type { Dependencies } from '../activities/dependencies.ts';
import { recordSummaries } from '../activities/report/record.ts';
import { namespaceCheck } from '../activities/retention/namespaces.ts';
import { pruneArchive } from '../activities/retention/prune.ts';
import { expireSnapshots } from '../activities/snapshot/expiry.ts';
import { milliseconds } from '../model/duration.ts';
import type { Logger } from './log.ts';
import type { Part } from './part.ts';
import { repeat } from './repeat.ts';

const HOUR_MS = 3_600_000;

/**
 * Now and from time to time, removes expired snapshots, stores the report's summaries, and applies
 * `archiveRetention`. Restores refuse a snapshot that is overdue.
 */
export function startHousekeeping(dependencies: Dependencies, log: Logger): Part {
  const { snapshots, archiveRetention } = dependencies.config;
  const stopping = new AbortController();
  const { signal } = stopping;
  const warn = (sentence: string) => log.warn(sentence);

  const everyMs = Math.min(HOUR_MS, Math.max(1000, milliseconds(snapshots.retention)));
  repeat({ everyMs, failure: 'Snapshots could not be expired', log, signal }, async () =>
    (await expireSnapshots(dependencies)).forEach(warn),
  );

  const failure = archiveRetention
    ? 'Old records could not be removed from the archive'
    : 'The summaries of ended teardowns could not be stored, so reports may be slow';
  repeat({ everyMs: HOUR_MS, failure, log, signal }, async () => {
    if (!archiveRetention) {
      await recordSummaries(dependencies.archive, { signal });
      return;
    }
    const cutoff = Date.now() - milliseconds(archiveRetention);
    const isGone = namespaceCheck(dependencies, signal, warn);
    const removed = await pruneArchive(dependencies, { cutoff, isGone, signal });
    if (Object.values(removed).some(Boolean))
      log.info(removed, `Removed the archive's records that are older than ${archiveRetention}`);
  });
  return { stop: () => stopping.abort() };
}
