import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Dependencies } from '../activities/dependencies.ts';
import { createActivities } from '../activities/index.ts';
import type { TemporalSettings } from '../model/config/temporal.ts';
import type { Logger } from './log.ts';
import { observeActivities } from './observe/activities.ts';
import { workflowLogSinks } from './observe/workflows.ts';
import type { Part } from './part.ts';
import { connectionOptions } from './temporal.ts';
import { startBackground } from './background.ts';

const BUNDLE = join(import.meta.dirname, '../workflow-bundle.js');

/** Workflows alone answer questions about runs, but touch no cluster or account. */
export async function startWorker(
  settings: TemporalSettings,
  dependencies: Dependencies,
  tasks: 'all' | 'workflows' | 'activities',
  log: Logger,
): Promise<Part> {
  if (!existsSync(BUNDLE)) throw new Error(`${BUNDLE} is missing. Run \`npm run build\`.`);
  // Each step's inventory is soon garbage, and V8 would let the heap grow fourfold before collecting.
  setFlagsFromString('--heap-growing-percent=50');
  let background: ReturnType<typeof startBackground> | undefined;
  const activities = createActivities({ ...dependencies, onWaiting: () => background?.refresh() });
  const connection = await NativeConnection.connect(connectionOptions(settings));
  const worker = await Worker.create({
    connection,
    namespace: settings.namespace,
    taskQueue: settings.taskQueue,
    workflowBundle: tasks === 'activities' ? undefined : { codePath: BUNDLE },
    activities,
    interceptors: { activity: [observeActivities(dependencies)] },
    sinks: workflowLogSinks(),
    enableNonLocalActivities: tasks !== 'workflows',
    // An activity hears of a cancellation only in the reply to a heartbeat.
    maxHeartbeatThrottleInterval: '1s',
    defaultHeartbeatThrottleInterval: '1s',
    // How long a workflow waits for a dead worker before another may take it.
    stickyQueueScheduleToStartTimeout: '2s',
    // Activities mostly wait on a watch, and 100 teardowns may each have several.
    maxConcurrentActivityTaskExecutions: 500,
    maxCachedWorkflows: 1000,
    // Any activity may be repeated, so there is little to gain by waiting for one.
    shutdownGraceTime: '1s',
    shutdownForceTime: '10s',
  });
  const running = worker.run();
  if (tasks !== 'workflows') background = startBackground(dependencies, settings.taskQueue, log);
  return {
    ended: running,
    async stop() {
      await background?.stop();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await running;
      await connection.close();
    },
  };
}
