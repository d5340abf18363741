import { fastify, type FastifyBaseLogger, type FastifyRequest } from 'fastify';
import type { ZodTypeProvider } from 'fastify-type-provider-zod';
import { z } from 'zod';
import { check, InvalidFields } from '../model/input/check.ts';
import { shorten } from '../model/text.ts';
import { createAuthenticator, requireRole } from './auth.ts';
import { BODY_LIMIT, parseBody } from './body.ts';
import { sendProblem } from './errors.ts';
import { Oidc } from './oidc/oidc.ts';
import { describeRoutes } from './openapi.ts';
import { Problem } from './problem.ts';
import { createRateLimit } from './rate-limit.ts';
import { approvalRoutes } from './routes/approvals.ts';
import { documentRoutes } from './routes/documents.ts';
import { environmentRoutes } from './routes/environments.ts';
import { holdRoutes } from './routes/holds.ts';
import { metricsRoutes } from './routes/metrics.ts';
import { orphanRoutes } from './routes/orphans.ts';
import { planRoutes } from './routes/plans.ts';
import { reportRoutes } from './routes/report.ts';
import { restoreRoutes } from './routes/restores.ts';
import type { App } from './routes/route.ts';
import { runRoutes } from './routes/runs.ts';
import { serviceRoutes } from './routes/service.ts';
import { signInRoutes } from './routes/sign-in.ts';
import { slackRoutes } from './routes/slack.ts';
import { stuckRoutes } from './routes/stuck.ts';
import { sweepRoutes } from './routes/sweeps.ts';
import { teardownRoutes } from './routes/teardowns.ts';
import { SECURITY_HEADERS, webRoutes } from './routes/web.ts';
import type { ApiContext } from './runs/context.ts';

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
  stuckRoutes,
  reportRoutes,
  environmentRoutes,
  serviceRoutes,
  metricsRoutes,
];

export async function createApp(context: ApiContext, log: FastifyBaseLogger): Promise<App> {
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
  // Not loaded for a local command's own server, which has no issuers.
  if (context.config.auth?.oidc.length) await app.register(import('@fastify/cookie'));
  const oidc = new Oidc(context);
  guardRoutes(app, context, oidc);
  app.addHook('onResponse', async ({ method, url, principal }, reply) => {
    // The sign-in callback's query holds an authorization code.
    const shown = url.startsWith('/auth/') ? url.split('?')[0] : url;
    const fields = { method, url: shown, status: reply.statusCode, by: principal?.name };
    log[method === 'GET' ? 'debug' : 'info'](fields, 'Answered a request');
  });

  await describeRoutes(app);
  for (const addRoutes of ROUTES) addRoutes(app, context);
  signInRoutes(app, context, oidc);
  await slackRoutes(app, context, log);
  webRoutes(app);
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

function guardRoutes(app: App, { config }: ApiContext, oidc: Oidc): void {
  const authenticate = createAuthenticator(config.auth, oidc);
  const spend = createRateLimit(config.limits.requestsPerMinute);
  app.addHook('onRoute', (route) => {
    if (!route.config?.access) throw new Error(`${route.url} does not say who may call it`);
    // An ignored `?dryRun=true` would delete an environment.
    if (route.config.access !== 'public') {
      route.schema = { querystring: z.strictObject({}), ...route.schema };
    }
  });
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(SECURITY_HEADERS);
    const { access = ['viewer'] } = request.routeOptions.config;
    const address = `The address ${request.ip}`;
    if (/^\/(auth|slack)\//.test(request.routeOptions.url ?? '')) spend(address);
    if (access === 'public') return;
    request.principal = await authenticate(request).catch((error: unknown) => {
      spend(address);
      throw error;
    });
    spend(request.principal.name);
    requireRole(request.principal, access);
  });
}
