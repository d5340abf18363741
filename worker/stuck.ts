// What a worker does about Terminating namespaces without being asked.
import type { Dependencies } from '../activities/dependencies.ts';
import { Clusters } from '../activities/kubernetes/access.ts';
import { createClouds } from '../activities/providers/clouds.ts';
import { limitedStarter } from '../activities/stuck/start.ts';
import type { Logger } from './log.ts';
import { NamespaceWatch } from './namespace-watch.ts';
import { reportStuckNamespaces } from './observe/stuck-namespaces.ts';
import type { Part } from './part.ts';

/** It counts them for `/metrics`, and adopts them in the clusters under `watch`. */
export function attendToStuckNamespaces(
  dependencies: Dependencies,
  taskQueue: string,
  log: Logger,
): Part {
  const { accounts, watch: settings } = dependencies.config;
  const stopped = new AbortController();
  const context = {
    ...dependencies,
    clouds: createClouds(accounts),
    clusters: new Clusters(),
    signal: stopped.signal,
  };
  const gauges = reportStuckNamespaces(context, log);
  if (settings) {
    const start = limitedStarter(dependencies, taskQueue);
    for (const cluster of new Set(settings.clusters))
      new NamespaceWatch({ context, settings, cluster, start }, log).start();
  }
  return {
    stop() {
      stopped.abort();
      return gauges.stop();
    },
  };
}
