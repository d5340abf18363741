import type { ActivityContext, Dependencies } from '../activities/dependencies.ts';
import { Clusters } from '../activities/kubernetes/access.ts';
import { createClouds } from '../activities/providers/clouds.ts';
import { connect } from '../activities/runs/connect.ts';
import { scaleBackAbandoned } from '../activities/teardown/started-controllers.ts';
import { Waker } from '../activities/wake/waker.ts';
import type { Logger } from './log.ts';
import { watchNamespaces } from './namespace-watch.ts';
import { reportStuckNamespaces } from './observe/stuck-namespaces.ts';
import type { Part } from './part.ts';
import { repeat } from './repeat.ts';

/** How soon a worker learns of a wait that began on another. That matters only if the other dies. */
const REFRESH_MS = 10_000;
const SCALE_BACK_MS = 15_000;
const CATCH_UP_MS = 10 * 60_000;

/**
 * What a worker does outside any workflow: it wakes teardowns that wait, scales back what a terminated
 * one had started, and counts and adopts stuck namespaces. `refresh` takes up a new wait at once.
 */
export function startBackground(
  dependencies: Dependencies,
  taskQueue: string,
  log: Logger,
): Part & { refresh: () => void } {
  const stopping = new AbortController();
  const { signal } = stopping;
  const clouds = createClouds(dependencies.config.accounts);
  const context: ActivityContext = { ...dependencies, clouds, clusters: new Clusters(), signal };
  const waker = new Waker(dependencies, {
    connect: (cluster) => connect(context, cluster),
    onFailure: (message, err) => log.warn({ err }, message),
    signal,
  });
  const failure = 'The waiting teardowns could not be listed, so some may only poll';
  repeat({ everyMs: CATCH_UP_MS, failure, log, signal }, () => waker.catchUp(taskQueue));
  const stillUp = 'A controller that an ended teardown had started could not be scaled back';
  repeat({ everyMs: SCALE_BACK_MS, failure: stillUp, log, signal }, () =>
    scaleBackAbandoned(context, taskQueue),
  );
  reportStuckNamespaces(context, log);
  watchNamespaces(context, taskQueue, log);
  return {
    refresh: repeat({ everyMs: REFRESH_MS, failure, log, signal }, () => waker.refresh()),
    stop: () => stopping.abort(),
  };
}
