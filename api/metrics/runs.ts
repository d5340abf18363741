import type { Config } from '../../model/config/config.ts';
import { kindOfId } from '../../model/ids.ts';
import { END_STATES, OPEN_STATES } from '../../model/run-state.ts';
import { SEARCH_ATTRIBUTES, WORKFLOW_TYPES } from '../../workflows/contract.ts';
import type { ApiContext } from '../runs/context.ts';
import { runIdOf } from '../runs/workflow.ts';
import { secondsSince, type Gauges } from './gauges.ts';
import type { OpenRun, Waits } from './waits.ts';

const DAY_MS = 86_400_000;
const KINDS = ['teardown', 'hold', 'restore'] as const;

const ours = ({ settings }: ApiContext) => `TaskQueue = '${settings.taskQueue}'`;

export async function readOpenRuns(
  context: ApiContext,
  waits: Waits,
  gauges: Gauges,
): Promise<void> {
  const { config } = context;
  const runs = await waits.of(await listOpenRuns(context));
  const byCluster = Map.groupBy(runs, ({ cluster }) => boundedCluster(config, cluster));
  for (const cluster of new Set([...Object.keys(config.clusters), ...byCluster.keys()])) {
    const here = byCluster.get(cluster) ?? [];
    for (const kind of KINDS) {
      const ofKind = here.filter(({ id }) => kindOfId(id) === kind);
      for (const state of OPEN_STATES.filter((one) => one !== 'held' || kind === 'hold')) {
        const { length } = ofKind.filter((run) => run.state === state);
        gauges.set('unwind_runs_open', length, { cluster, kind, state });
      }
      const running = ofKind.filter(({ state }) => state === 'running');
      const age = oldest(running.map(({ runningSince }) => runningSince));
      gauges.set('unwind_run_oldest_running_seconds', age, { cluster, kind });
    }
    const pending = here.reduce((sum, run) => sum + run.pending, 0);
    gauges.set('unwind_approvals_pending', pending, { cluster });
    const waited = oldest(here.map(({ askingSince }) => askingSince));
    gauges.set('unwind_approval_oldest_pending_seconds', waited, { cluster });
  }
}

export async function readEndedRuns(context: ApiContext, gauges: Gauges): Promise<void> {
  const since = new Date(Date.now() - DAY_MS).toISOString();
  const closed = `${ours(context)} AND WorkflowType = '${WORKFLOW_TYPES.teardown}' AND CloseTime > '${since}'`;
  await Promise.all(
    END_STATES.map(async (state) => {
      const indexed = `${SEARCH_ATTRIBUTES.state.name} = '${state}'`;
      // A workflow that Temporal ended had no chance to say so.
      const cut = `ExecutionStatus IN ('Failed', 'Terminated', 'TimedOut')`;
      const query = `${closed} AND ${state === 'failed' ? `(${indexed} OR ${cut})` : indexed}`;
      const { count } = await context.temporal.workflow.count(query);
      gauges.set('unwind_teardowns_ended_last_day', count, { state });
    }),
  );
}

/** Short-lived clusters come and go by the hundred, so an account's share one label. */
export function boundedCluster(config: Pick<Config, 'clusters' | 'accounts'>, cluster: string) {
  if (Object.hasOwn(config.clusters, cluster)) return cluster;
  const account = Object.keys(config.accounts).find((name) => cluster.startsWith(`${name}:`));
  return account ? `${account}:*` : '*';
}

async function listOpenRuns(context: ApiContext): Promise<OpenRun[]> {
  const query = `${ours(context)} AND ExecutionStatus = 'Running'`;
  // The index may briefly show a run twice as it continues as new.
  const runs = new Map<string, OpenRun>();
  for await (const execution of context.temporal.workflow.list({ query })) {
    const id = runIdOf(execution);
    if (!id || !KINDS.some((kind) => kind === kindOfId(id)) || runs.has(id)) continue;
    const { typedSearchAttributes: indexed, startTime } = execution;
    runs.set(id, {
      id,
      execution,
      cluster: indexed.get(SEARCH_ATTRIBUTES.cluster) ?? '',
      state: indexed.get(SEARCH_ATTRIBUTES.state) ?? 'running',
      pending: indexed.get(SEARCH_ATTRIBUTES.pendingApprovals) ?? 0,
      startedAt: startTime.getTime(),
    });
  }
  return [...runs.values()];
}

function oldest(times: (number | undefined)[]): number {
  return times.reduce<number>((most, time) => Math.max(most, secondsSince(time)), 0);
}
