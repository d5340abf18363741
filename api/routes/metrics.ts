// What a monitor and a load balancer are told.
import { Registry } from 'prom-client';
import { processMetrics } from '../../worker/observe/metrics.ts';
import { installationMetrics } from '../metrics/installation.ts';
import { countRequests } from '../metrics/requests.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from '../runs/context.ts';
import { anyone, type App } from './route.ts';

export function metricsRoutes(app: App, context: ApiContext & { stopping?: AbortSignal }): void {
  const requests = countRequests(app);
  const installation = installationMetrics(context, (source, err) =>
    app.log.warn({ source, err }, 'Some metrics could not be read'),
  );
  app.get(
    '/metrics',
    { config: anyone, schema: { summary: 'Metrics, for Prometheus' } },
    async (_request, reply) => {
      const all = Registry.merge([...(await installation()), requests, processMetrics]);
      return reply.type(all.contentType).send(await all.metrics());
    },
  );
  app.addHook('onRequest', async ({ routeOptions }) => {
    if (context.stopping?.aborted && routeOptions.url === '/readyz') {
      throw new Problem(503, 'This server is stopping.');
    }
  });
}
