import type { ActivityContext, Dependencies } from '../activities/dependencies.ts';
import { Clusters } from '../activities/kubernetes/access.ts';
import { createClouds } from '../activities/providers/clouds.ts';
import { connect } from '../activities/runs/connect.ts';
import { Waker } from '../activities/wake/waker.ts';
import type { Logger } from './log.ts';
import type { Part } from './part.ts';
import { repeat } from './repeat.ts';

/** How soon a worker learns of a wait that began on another, for one listing of an archive folder. */
const REFRESH_MS = 3000;
const CATCH_UP_MS = 10 * 60_000;

/** Runs the shared watches that wake waiting teardowns. `refresh` takes up a new wait at once. */
export function startWaking(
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
  return {
    refresh: repeat({ everyMs: REFRESH_MS, failure, log, signal }, () => waker.refresh()),
    stop: () => stopping.abort(),
  };
}
