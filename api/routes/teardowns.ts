import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { check } from '../../model/input/check.ts';
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import { Teardown } from '../../model/run.ts';
import { Spec } from '../../model/spec.ts';
import { workflowIdOf } from '../../workflows/ids.ts';
import { Problem } from '../problem.ts';
import { cancelRun } from '../runs/cancel.ts';
import { findRequest, newRequest, type Context } from '../runs/context.ts';
import { admit } from '../runs/plan.ts';
import { startRun } from '../runs/start.ts';
import { viewOf } from '../runs/view.ts';
import { latestExecution, requestOf } from '../runs/workflow.ts';
import { IdParams, NoBody } from '../schemas.ts';
import { requesters, viewers, type App } from './route.ts';

const EnvironmentParams = z.object({
  cluster: z.string().describe("A configured cluster's name, or account:name"),
  name: z.string(),
});

export function teardownRoutes(app: App, context: Context): void {
  const response = { 202: Teardown };
  const start = async (spec: Spec, by: string, reply: FastifyReply) => {
    await admit(context, spec);
    const teardown = await startRun(context, { ...newRequest('teardown', by), spec });
    reply.code(202).header('location', `/v1/teardowns/${teardown.id}`);
    return teardown;
  };

  app.post(
    '/v1/teardowns',
    { config: requesters, schema: { summary: 'Start a teardown', body: Spec, response } },
    ({ body, principal }, reply) => start(body, principal.name, reply),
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
      start(check(Spec, { name, cluster: parseClusterLabel(cluster) }), principal.name, reply),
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
    async ({ params: { cluster, name } }) => {
      const spec = check(Spec, { name, cluster: parseClusterLabel(cluster), namespaces: ['any'] });
      const workflowId = workflowIdOf({ ...newRequest('teardown', ''), spec });
      const execution = await latestExecution(context, workflowId);
      const request = execution && (await requestOf(context, execution));
      if (request?.kind === 'teardown') return viewOf(context, request);
      throw new Problem(404, `There is no recent teardown of ${name} on ${cluster}.`);
    },
  );

  app.post(
    '/v1/teardowns/:id/cancel',
    {
      config: requesters,
      schema: { summary: 'Stop further deletes', params: IdParams, body: NoBody, response },
    },
    async ({ params, principal }, reply) => {
      const request = await findRequest(context, params.id, 'teardown');
      await cancelRun(context, request, principal.name);
      return reply.code(202).send(await viewOf(context, request));
    },
  );
}
