// What the server says about itself and its caller.
import { z } from 'zod';
import { allowsSelfApproval } from '../auth.ts';
import { within, type ApiContext } from '../runs/context.ts';
import { Caller, Clusters } from '../schemas.ts';
import { seesCluster } from '../scope.ts';
import { anyone, viewers, type App } from './route.ts';

export function serviceRoutes(app: App, context: ApiContext): void {
  const { config, settings, temporal } = context;
  const ok = { status: 'ok' } as const;
  const response = { 200: z.object({ status: z.literal('ok') }) };

  app.get(
    '/healthz',
    { config: anyone, schema: { summary: 'The process is alive', response } },
    async () => ok,
  );
  app.get(
    '/readyz',
    { config: anyone, schema: { summary: 'Work can be accepted', response } },
    async () => {
      const { namespace } = settings;
      await within(context, 3000, () => temporal.workflowService.describeNamespace({ namespace }));
      return ok;
    },
  );
  app.get('/openapi.json', { config: anyone, schema: { hide: true } }, async () => app.swagger());

  app.get(
    '/v1/me',
    { config: viewers, schema: { summary: 'Who the caller is', response: { 200: Caller } } },
    async ({ principal }) => ({ ...principal, allowSelfApproval: allowsSelfApproval(config.auth) }),
  );
  app.get(
    '/v1/clusters',
    { config: viewers, schema: { summary: 'List the clusters', response: { 200: Clusters } } },
    async ({ principal }) => ({
      items: Object.keys(config.clusters)
        .filter((name) => seesCluster(principal, name))
        .map((name) => ({ name })),
    }),
  );
}
