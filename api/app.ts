import { fastify, type FastifyBaseLogger, type FastifyRequest } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { check, InvalidFields } from '../model/input/check.ts';
import { shorten } from '../model/text.ts';
import { createAuthenticator, requireRole } from './auth.ts';
import { BODY_LIMIT, parseBody } from './body.ts';
import { sendProblem } from './errors.ts';
import { describeRoutes } from './openapi.ts';
import { Problem } from './problem.ts';
import { approvalRoutes } from './routes/approvals.ts';
import { documentRoutes } from './routes/documents.ts';
import { holdRoutes } from './routes/holds.ts';
import { metricsRoutes } from './routes/metrics.ts';
import { orphanRoutes } from './routes/orphans.ts';
import { planRoutes } from './routes/plans.ts';
import { restoreRoutes } from './routes/restores.ts';
import type { App } from './routes/route.ts';
import { runRoutes } from './routes/runs.ts';
import { serviceRoutes } from './routes/service.ts';
import { sweepRoutes } from './routes/sweeps.ts';
import { teardownRoutes } from './routes/teardowns.ts';
import type { Context } from './runs/context.ts';

const ROUTES = [
  planRoutes,
  teardownRoutes,
  runRoutes,
  documentRoutes,
  approvalRoutes,
  restoreRoutes,
  holdRoutes,
  sweepRoutes,
  orphanRoutes,
  serviceRoutes,
  metricsRoutes,
];

export async function createApp(context: Context, log: FastifyBaseLogger): Promise<App> {
  const app = fastify({
    // Fastify's own lines about each request are at info; changes are logged below.
    loggerInstance: log.child({}, { level: 'warn' }),
    bodyLimit: BODY_LIMIT,
    requestTimeout: 30_000,
    routerOptions: { maxParamLength: 400 },
    frameworkErrors: sendProblem,
  }).withTypeProvider<ZodTypeProvider>();

  app.setErrorHandler(sendProblem);
  app.setNotFoundHandler(({ method, url }) => {
    throw new Problem(404, `There is no route ${method} ${shorten(url, 100)}.`);
  });
  readRequests(app);
  guardRoutes(app, context);
  app.addHook('onResponse', async ({ method, url, principal }, reply) => {
    const fields = { method, url, status: reply.statusCode, by: principal?.name };
    log[method === 'GET' ? 'debug' : 'info'](fields, 'Answered a request');
  });

  await describeRoutes(app);
  for (const addRoutes of ROUTES) addRoutes(app, context);
  return app;
}

function readRequests(app: App): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(
    '*',
    { parseAs: 'buffer' },
    async ({ headers }: FastifyRequest, bytes: Buffer) => parseBody(bytes, headers['content-type']),
  );
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (data: unknown) => {
    try {
      return { value: check(schema, data ?? undefined) };
    } catch (error) {
      if (!(error instanceof InvalidFields)) throw error;
      const named = error.problems.map((one) => ({ ...one, field: one.field || `${httpPart}` }));
      return { error: new InvalidFields(named) };
    }
  });
  app.setSerializerCompiler(() => (data) => JSON.stringify(data));
}

function guardRoutes(app: App, { config }: Context): void {
  const authenticate = createAuthenticator(config.auth);
  app.addHook('onRoute', (route) => {
    if (!route.config?.access) throw new Error(`${route.url} does not say who may call it`);
    // An ignored `?dryRun=true` would delete an environment.
    if (route.config.access !== 'public') {
      route.schema = { querystring: z.strictObject({}), ...route.schema };
    }
  });
  app.addHook('onRequest', async (request, reply) => {
    reply.headers({ 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' });
    const { access = ['viewer'] } = request.routeOptions.config;
    if (access === 'public') return;
    request.principal = await authenticate(request.headers);
    requireRole(request.principal, access);
  });
}
