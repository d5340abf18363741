import { z } from 'zod';
import { environmentsDoc } from '../../activities/archive/documents.ts';
import { shared } from '../../activities/shared-reading.ts';
import { Environments, type EnvironmentSource } from '../../model/environments.ts';
import { settingsFor } from '../../model/policy.ts';
import { scheduleIdOf } from '../../worker/schedule.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { askWorker } from '../runs/ask-worker.ts';
import { CALL_TIMEOUT_MS, newId, within, type ApiContext } from '../runs/context.ts';
import { hasScope, requireScope, seesAccount, seesCluster } from '../scope.ts';
import { scopeOf } from '../sweeps/visible.ts';
import { viewers, type App } from './route.ts';

/** One cluster that does not answer must not hide the others for long. */
const TIMEOUT_MS = 45_000;

const Query = z.strictObject({
  cluster: z
    .string()
    .optional()
    .describe("A configured cluster's name. Default: all, and the clusters of janitor.accounts"),
});

export function environmentRoutes(app: App, context: ApiContext): void {
  const summary = 'List the namespaces and short-lived clusters, with their expiry';
  app.get(
    '/v1/environments',
    { config: viewers, schema: { summary, querystring: Query, response: { 200: Environments } } },
    async ({ query: { cluster }, principal }) => {
      const unreachable: Environments['unreachable'] = [];
      const list = async (source: EnvironmentSource) => {
        try {
          return await shared(context, JSON.stringify(source), null, () => ask(context, source));
        } catch (error) {
          if (!(error instanceof Problem)) throw error;
          const name = 'cluster' in source ? source.cluster : source.account;
          unreachable.push({ name, message: error.message });
          return [];
        }
      };
      const sources = sourcesFor(context, principal, cluster);
      const [nextSweepAt, ...lists] = await Promise.all([nextSweep(context), ...sources.map(list)]);
      if (sources.length > 0 && unreachable.length === sources.length) {
        const each = unreachable.map((one) => `${one.name} could not be listed: ${one.message}`);
        throw new Problem(503, each.join('\n'));
      }
      const { compare } = new Intl.Collator('en', { numeric: true });
      const items = lists
        .flat()
        .filter((one) => hasScope(principal, 'viewer', scopeOf(one)))
        .sort((a, b) => compare(a.cluster, b.cluster) || compare(a.name, b.name));
      return { items, unreachable, nextSweepAt };
    },
  );
}

function sourcesFor({ config }: ApiContext, principal: Principal, only?: string) {
  if (only !== undefined) {
    if (!seesCluster(principal, only)) requireScope(principal, 'viewer', { cluster: only });
    settingsFor(config, only);
    return [{ cluster: only }];
  }
  const clusters = Object.keys(config.clusters).filter((name) => seesCluster(principal, name));
  const accounts = [...new Set(config.janitor?.accounts)].filter((account) =>
    seesAccount(principal, account),
  );
  return [...clusters.map((cluster) => ({ cluster })), ...accounts.map((account) => ({ account }))];
}

async function ask(context: ApiContext, source: EnvironmentSource) {
  const id = newId('plan');
  const type = WORKFLOW_TYPES.environments;
  const summary = 'list of environments';
  await askWorker(context, { type, id, request: { id, source }, summary }, TIMEOUT_MS);
  const found = await context.archive.read(environmentsDoc(id));
  await context.archive.store.delete(environmentsDoc(id).key);
  return found;
}

/** The list is of use without it, so a failure only leaves it out. */
async function nextSweep(context: ApiContext): Promise<string | undefined> {
  const { config, temporal, settings } = context;
  if (!config.janitor) return undefined;
  const schedule = await within(context, CALL_TIMEOUT_MS, () =>
    temporal.schedule.getHandle(scheduleIdOf(settings)).describe(),
  ).catch(() => undefined);
  return schedule?.state.paused ? undefined : schedule?.info.nextActionTimes[0]?.toISOString();
}
