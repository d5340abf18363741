// Gauges of Terminating namespaces. A worker gives them, since only workers hold credentials.
import { Gauge } from 'prom-client';
import type { ActivityContext } from '../../activities/dependencies.ts';
import { METADATA_LIST, NAMESPACES } from '../../activities/kubernetes/paths.ts';
import { pages } from '../../activities/kubernetes/pages.ts';
import { connect } from '../../activities/runs/connect.ts';
import type { Logger } from '../log.ts';
import { processMetrics } from './metrics.ts';

/** `/metrics` needs no token, so this also bounds the requests that callers can cause. */
const FRESH_MS = 10_000;
/** Well below the ten seconds that Prometheus gives a scrape. */
const TIMEOUT_MS = 4000;

/** The age of each Terminating namespace in seconds, or undefined if they could not be listed. */
type Ages = number[] | undefined;

const GAUGES: Record<string, { help: string; value: (ages: Ages) => number | undefined }> = {
  unwind_stuck_namespaces: {
    help: 'Namespaces that are Terminating, whoever deleted them.',
    value: (ages) => ages?.length,
  },
  unwind_namespace_oldest_terminating_seconds: {
    help: 'The longest that a namespace has been Terminating.',
    value: (ages) => ages?.reduce((most, age) => Math.max(most, age), 0),
  },
  unwind_cluster_up: {
    help: "Whether the cluster's namespaces could be listed. Its other gauges are absent otherwise.",
    value: (ages) => (ages ? 1 : 0),
  },
};

/** Nothing is asked of a cluster until someone scrapes. The context's signal ends it. */
export function reportStuckNamespaces(context: ActivityContext, log: Logger): void {
  const readers = Object.keys(context.config.clusters).map((cluster) => {
    const read = cachedReader(context, cluster, log);
    return async () => [cluster, await read()] as const;
  });

  for (const [name, { help, value }] of Object.entries(GAUGES)) {
    const gauge = new Gauge({
      name,
      help,
      labelNames: ['cluster'],
      registers: [],
      async collect() {
        const clusters = await Promise.all(readers.map((read) => read()));
        this.reset();
        for (const [cluster, ages] of clusters) {
          const reading = value(ages);
          if (reading !== undefined) this.set({ cluster }, reading);
        }
      },
    });
    processMetrics.registerMetric(gauge);
    context.signal.addEventListener('abort', () => processMetrics.removeSingleMetric(name));
  }
}

/** No scrape waits for a cluster that was down, which would slow every other metric with it. */
function cachedReader(context: ActivityContext, cluster: string, log: Logger) {
  let latest: Promise<Ages> | undefined;
  let isDown = false;
  const list = async (): Promise<Ages> => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    // A provider or a credential plugin may not heed the signal.
    const late = new Promise<never>((_, fail) =>
      signal.addEventListener('abort', () => fail(signal.reason)),
    );
    try {
      const ages = await Promise.race([agesIn({ ...context, signal }, cluster), late]);
      isDown = false;
      return ages;
    } catch (err) {
      if (!isDown) log.warn({ cluster, err }, 'Terminating namespaces cannot be counted');
      isDown = true;
      return undefined;
    } finally {
      setTimeout(() => (latest = undefined), FRESH_MS).unref();
    }
  };
  return async (): Promise<Ages> => {
    latest ??= list();
    return isDown ? undefined : latest;
  };
}

async function agesIn(context: ActivityContext, cluster: string): Promise<number[]> {
  const api = await connect(context, cluster);
  const query = { fieldSelector: 'status.phase=Terminating' };
  const call = { accept: METADATA_LIST, query, signal: context.signal };
  const all = await Array.fromAsync(pages(api, NAMESPACES, call));
  return all
    .flatMap(({ items }) => items.flatMap(({ metadata }) => metadata.deletionTimestamp ?? []))
    .map((since) => Math.max(0, Math.round((api.now - Date.parse(since)) / 1000)));
}
