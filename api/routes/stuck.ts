import { z } from 'zod';
import { stuckDoc } from '../../activities/archive/documents.ts';
import { shared } from '../../activities/shared-reading.ts';
import { settingsFor } from '../../model/policy.ts';
import { StuckReport, toReport, type StuckInCluster } from '../../model/stuck/report.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { askWorker } from '../runs/ask-worker.ts';
import { newId, type ApiContext } from '../runs/context.ts';
import { hasScope, missingScope, requireScope, seesCluster } from '../scope.ts';
import { viewers, type App } from './route.ts';

const Query = z.strictObject({
  cluster: z.string().optional().describe("A configured cluster's name. Default: all of them"),
});

export function stuckRoutes(app: App, context: ApiContext): void {
  const { config } = context;
  const summary = 'List every Terminating namespace, grouped by cause';
  app.get(
    '/v1/stuck',
    { config: viewers, schema: { summary, querystring: Query, response: { 200: StuckReport } } },
    async ({ query: { cluster: only }, principal }) => {
      if (only !== undefined) {
        if (!seesCluster(principal, only)) requireScope(principal, 'viewer', { cluster: only });
        settingsFor(config, only);
      }
      const clusters = Object.keys(config.clusters).filter(
        (name) => (only ?? name) === name && seesCluster(principal, name),
      );
      const found = new Map<string, StuckInCluster>();
      const unreachable: StuckReport['unreachable'] = [];
      const list = async (cluster: string) => {
        try {
          const all = await shared(context, `stuck ${cluster}`, null, () => ask(context, cluster));
          found.set(cluster, visibleTo(principal, cluster, all));
        } catch (error) {
          if (!(error instanceof Problem)) throw error;
          unreachable.push({ cluster, message: error.message });
        }
      };
      await Promise.all(clusters.map(list));
      if (found.size === 0 && unreachable.length > 0) {
        const each = unreachable.map(
          ({ cluster, message }) => `${cluster} could not be listed: ${message}`,
        );
        throw new Problem(503, each.join('\n'));
      }
      return toReport(found, unreachable);
    },
  );
}

async function ask(context: ApiContext, cluster: string): Promise<StuckInCluster> {
  const id = newId('plan');
  const summary = `search for stuck namespaces on \`${cluster}\``;
  await askWorker(context, { type: WORKFLOW_TYPES.stuck, id, request: { id, cluster }, summary });
  const found = await context.archive.read(stuckDoc(id));
  // A dashboard may ask every minute, and nothing refers to the report later.
  await context.archive.store.delete(stuckDoc(id).key);
  return found;
}

function visibleTo(principal: Principal, cluster: string, found: StuckInCluster): StuckInCluster {
  const scope = (name: string) => ({ cluster, namespaces: [name] });
  const namespaces = found.namespaces
    .filter(({ name }) => hasScope(principal, 'viewer', scope(name)))
    .map((each) => ({
      ...each,
      cannotAdopt:
        each.cannotAdopt ?? missingScope(principal, 'requester', scope(each.name))?.message,
    }));
  return { namespaces, notChecked: namespaces.length > 0 ? found.notChecked : [] };
}
