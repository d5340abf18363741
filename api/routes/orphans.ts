import { z } from 'zod';
import { orphansDoc } from '../../activities/archive/documents.ts';
import { BadInput } from '../../model/errors.ts';
import { check } from '../../model/input/check.ts';
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import { OrphanReport, type OrphanRequest } from '../../model/orphans.ts';
import { settingsFor } from '../../model/policy.ts';
import { ClusterRef } from '../../model/spec.ts';
import { WORKFLOW_TYPES } from '../../workflows/contract.ts';
import { canonicalCluster } from '../runs/access.ts';
import { askWorker } from '../runs/ask-worker.ts';
import { newId, type ApiContext } from '../runs/context.ts';
import { requireScope } from '../scope.ts';
import { viewers, type App } from './route.ts';

const Query = z.strictObject({
  cluster: z.string().optional().describe("A configured cluster's name, or account:name"),
  account: z.string().optional(),
});

export function orphanRoutes(app: App, context: ApiContext): void {
  const { config, archive } = context;
  const summary = 'List cloud resources whose owner no longer exists';
  app.get(
    '/v1/orphans',
    { config: viewers, schema: { summary, querystring: Query, response: { 200: OrphanReport } } },
    async ({ query: { cluster: label, account }, principal }) => {
      const { cluster } = check(z.object({ cluster: ClusterRef.optional() }), {
        cluster: label === undefined ? undefined : parseClusterLabel(label),
      });
      requireScope(principal, 'viewer', { cluster: cluster && canonicalCluster(config, cluster) });
      if (cluster) settingsFor(config, cluster);
      if (account !== undefined && cluster)
        throw new BadInput('account: cannot be combined with cluster');
      if (account !== undefined && !Object.hasOwn(config.accounts, account)) {
        throw new BadInput('account: is not in the config');
      }
      const request: OrphanRequest = { id: newId('plan'), cluster, account };
      await askWorker(context, {
        type: WORKFLOW_TYPES.orphans,
        id: request.id,
        request,
        summary: 'search for orphans',
      });
      return archive.read(orphansDoc(request.id));
    },
  );
}
