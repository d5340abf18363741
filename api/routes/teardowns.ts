import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { check } from '../../model/input/check.ts';
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import { Teardown } from '../../model/run.ts';
import { Spec } from '../../model/spec.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { cancelRun } from '../runs/cancel.ts';
import { startWithinLimit } from '../runs/capacity.ts';
import { findVisible, maySee, requireMayStart, scopeOf } from '../runs/access.ts';
import { newRequest, type ApiContext } from '../runs/context.ts';
import { countTeardowns } from '../runs/counts.ts';
import { cancelIfRunning, environmentSpec, latestTeardown } from '../runs/environment.ts';
import { admit } from '../runs/plan.ts';
import { viewOf } from '../runs/view.ts';
import { Cancellation, Counts, CountsQuery, IdParams, NoBody } from '../schemas.ts';
import { requireScope } from '../scope.ts';
import { requesters, viewers, type App } from './route.ts';

const EnvironmentParams = z.object({
  cluster: z.string().describe("A configured cluster's name, or account:name"),
  name: z.string(),
});

export function teardownRoutes(app: App, context: ApiContext): void {
  const response = { 202: Teardown };
  const start = async (spec: Spec, principal: Principal, reply: FastifyReply) => {
    requireMayStart(context.config, principal, spec);
    await admit(context, spec);
    const teardown = await startWithinLimit(context, {
      ...newRequest('teardown', principal.name),
      spec,
    });
    reply.code(202).header('location', `/v1/teardowns/${teardown.id}`);
    return teardown;
  };

  app.post(
    '/v1/teardowns',
    { config: requesters, schema: { summary: 'Start a teardown', body: Spec, response } },
    ({ body, principal }, reply) => start(body, principal, reply),
  );

  app.get(
    '/v1/teardowns/counts',
    {
      config: viewers,
      schema: {
        summary: 'Count the teardowns in each state',
        querystring: CountsQuery,
        response: { 200: Counts },
      },
    },
    ({ query, principal }) => countTeardowns(context, principal, query),
  );

  app.delete(
    '/v1/environments/:cluster/:name',
    {
      config: requesters,
      schema: {
        summary: 'Start a teardown with the default spec',
        params: EnvironmentParams,
        body: NoBody,
        response,
      },
    },
    ({ params: { cluster, name }, principal }, reply) =>
      start(check(Spec, { name, cluster: parseClusterLabel(cluster) }), principal, reply),
  );

  app.get(
    '/v1/environments/:cluster/:name',
    {
      config: viewers,
      schema: {
        summary: "Get an environment's latest teardown, while Temporal remembers it",
        params: EnvironmentParams,
        response: { 200: Teardown },
      },
    },
    async ({ params: { cluster, name }, principal }) => {
      const request = await latestTeardown(context, environmentSpec(cluster, name));
      if (request && maySee(context.config, principal, request.spec))
        return viewOf(context, request);
      throw new Problem(404, `There is no recent teardown of ${name} on ${cluster}.`);
    },
  );

  app.post(
    '/v1/environments/:cluster/:name/cancel',
    {
      config: requesters,
      schema: {
        summary: "Cancel an environment's teardown, if one is running",
        params: EnvironmentParams,
        body: NoBody,
        response: { 200: Cancellation },
      },
    },
    ({ params: { cluster, name }, principal }) =>
      cancelIfRunning(context, principal, environmentSpec(cluster, name)),
  );

  app.post(
    '/v1/teardowns/:id/cancel',
    {
      config: requesters,
      schema: { summary: 'Stop further deletes', params: IdParams, body: NoBody, response },
    },
    async ({ params, principal }, reply) => {
      const request = await findVisible(context, principal, params.id, 'teardown');
      requireScope(principal, 'requester', scopeOf(context.config, request.spec));
      await cancelRun(context, request, principal.name);
      return reply.code(202).send(await viewOf(context, request));
    },
  );
}
