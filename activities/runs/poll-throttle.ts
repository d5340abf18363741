import { Context as Activity } from '@temporalio/activity';
import type { Client } from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import type { PollThrottle } from '../../model/execution/poll-interval.ts';
import { SEARCH_ATTRIBUTES } from '../../workflows/contract.ts';
import type { ActivityContext } from '../dependencies.ts';

const COUNT_TIMEOUT_MS = 5000;

/** How many runs wait for approval, by task queue. */
const waitingCounts = new LRUCache<string, number, Client>({
  max: 10,
  ttl: 1000,
  async fetchMethod(taskQueue, _, { context: temporal }) {
    const query = `TaskQueue = '${taskQueue}' AND ExecutionStatus = 'Running' AND ${SEARCH_ATTRIBUTES.state.name} = 'awaiting-approval'`;
    const deadline = Date.now() + COUNT_TIMEOUT_MS;
    return (await temporal.withDeadline(deadline, () => temporal.workflow.count(query))).count;
  },
});

/** The more teardowns wait for approval, the less often each polls. A decision still acts at once. */
export async function pollThrottle({ temporal }: ActivityContext): Promise<PollThrottle> {
  const waitingRuns = await waitingCounts
    .fetch(Activity.current().info.taskQueue, { context: temporal })
    .catch(() => 0);
  return { waitingRuns: waitingRuns ?? 0, random: Math.random() };
}
