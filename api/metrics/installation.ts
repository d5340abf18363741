// The gauges of the whole installation. They are read from Temporal and the archive and never
// counted, so every API server gives the same, and a restart loses nothing.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import { REQUESTS } from '../../activities/archive/documents.ts';
import { countWorkers } from '../../worker/temporal.ts';
import { within, type ApiContext } from '../runs/context.ts';
import { Gauges } from './gauges.ts';
import { readEndedRuns, readOpenRuns } from './runs.ts';
import { readSweeps } from './sweeps.ts';
import { Waits } from './waits.ts';

/** The route needs no token, so this also bounds the work that callers can cause. */
const FRESH_MS = 5000;
/** Below the ten seconds that Prometheus gives a scrape. */
const TIMEOUT_MS = 8000;

type Source = (gauges: Gauges) => Promise<unknown>;

export function installationMetrics(
  context: ApiContext,
  onError: (source: string, error: unknown) => void,
): () => Promise<Registry[]> {
  const waits = new Waits(context);
  const sources: Record<string, Source> = {
    temporal: (gauges) =>
      Promise.all([
        readOpenRuns(context, waits, gauges),
        readEndedRuns(context, gauges),
        countWorkers(context.temporal, context.settings).then((workers) =>
          gauges.set('unwind_workers', workers),
        ),
      ]),
    archive: () => context.archive.names(REQUESTS, { limit: 1 }),
    ...(context.config.janitor && { sweeps: (gauges) => readSweeps(context, gauges) }),
  };

  const read = async () => {
    const health = new Gauges();
    const readings = await Promise.all(
      Object.entries(sources).map(async ([source, fill]) => {
        const gauges = new Gauges();
        try {
          await Promise.race([within(context, TIMEOUT_MS, () => fill(gauges)), timeOut()]);
          health.set('unwind_metrics_source_up', 1, { source });
          return [gauges.registry];
        } catch (error) {
          // Unknown is not zero.
          health.set('unwind_metrics_source_up', 0, { source });
          onError(source, error);
          return [];
        }
      }),
    );
    return [health.registry, ...readings.flat()];
  };

  let latest: Promise<Registry[]> | undefined;
  const forgetSoon = () => setTimeout(() => (latest = undefined), FRESH_MS).unref();
  return () => (latest ??= read().finally(forgetSoon));
}

async function timeOut(): Promise<never> {
  await sleep(TIMEOUT_MS, undefined, { ref: false });
  throw new Error('The source of these metrics did not answer in time');
}
