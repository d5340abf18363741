import { Counter, Registry } from 'prom-client';
import type { App } from '../routes/route.ts';

/** Labelled by a route's pattern, never its URL, so that no caller can add a series. */
export function countRequests(app: App): Registry {
  const registry = new Registry();
  const answered = new Counter({
    name: 'unwind_api_requests_total',
    help: 'Requests that this server has answered.',
    labelNames: ['route', 'status'],
    registers: [registry],
  });
  app.addHook('onResponse', async ({ method, routeOptions: { url } }, { statusCode }) => {
    answered.inc({ route: url ? `${method} ${url}` : 'none', status: statusCode });
  });
  return registry;
}
