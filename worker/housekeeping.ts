import type { Dependencies } from '../activities/dependencies.ts';
import { recordSummaries } from '../activities/report/record.ts';
import { expireSnapshots } from '../activities/snapshot/expiry.ts';
import { milliseconds } from '../model/duration.ts';
import type { Logger } from './log.ts';
import type { Part } from './part.ts';
import { repeat } from './repeat.ts';

const HOUR_MS = 3_600_000;

/** Removes expired snapshots, now and from time to time. Restores refuse one that is overdue. */
export function startHousekeeping(dependencies: Dependencies, log: Logger): Part {
  const { retention } = dependencies.config.snapshots;
  const tidy = () =>
    void expireSnapshots(dependencies).then(
      (damaged) => damaged.forEach((sentence) => log.warn(sentence)),
      (err: unknown) => log.warn({ err }, 'Snapshots could not be expired'),
    );
  const timer = setInterval(tidy, Math.min(HOUR_MS, Math.max(1000, milliseconds(retention))));
  tidy();

  const stopping = new AbortController();
  const { signal } = stopping;
  const failure = 'The summaries of ended teardowns could not be stored, so reports may be slow';
  repeat({ everyMs: HOUR_MS, failure, log, signal }, async () => {
    await recordSummaries(dependencies.archive, { signal });
  });
  return {
    stop() {
      clearInterval(timer);
      stopping.abort();
    },
  };
}
