import { Context as Activity } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import { throttledPollMs } from '../../model/execution/poll-interval.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import type { ReconcileResult } from '../../workflows/activities.ts';
import type { ActivityContext } from '../dependencies.ts';

const COUNT_TIMEOUT_MS = 5000;

/** How many runs wait for a person, by task queue. */
const crowds = new LRUCache<string, number, Client>({
  max: 10,
  ttl: 1000,
  async fetchMethod(taskQueue, _, { context: temporal }) {
    const query = `TaskQueue = '${taskQueue}' AND ExecutionStatus = 'Running' AND ${SEARCH_ATTRIBUTES.state.name} = 'awaiting-approval'`;
    const deadline = Date.now() + COUNT_TIMEOUT_MS;
    return (await temporal.withDeadline(deadline, () => temporal.workflow.count(query))).count;
  },
});

/** The more teardowns wait for a person, the longer each rests. A decision still acts at once. */
export function withPollThrottle<Input>(
  run: (context: ActivityContext, input: Input) => Promise<ReconcileResult>,
) {
  return async (context: ActivityContext, input: Input): Promise<ReconcileResult> => {
    const pass = await run(context, input);
    if (pass.state !== 'awaiting-approval' || !pass.wait) return pass;
    const waiting = await crowds
      .fetch(Activity.current().info.taskQueue, { context: context.temporal })
      .catch(() => 0);
    const ms = Math.max(pass.wait.ms, throttledPollMs(waiting ?? 0, Math.random()));
    return { ...pass, wait: { ...pass.wait, ms } };
  };
}
