import { z } from 'zod';
import { check } from '../../model/input/check.ts';
import { parseClusterLabel } from '../../model/input/cluster-label.ts';
import { ClusterRef } from '../../model/spec.ts';
import { named } from '../../model/sweep/candidate.ts';
import { ExtendBody, Extension, Sweep, SweepBody } from '../../model/sweep/sweep.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from '../runs/context.ts';
import { IdParams, ListQuery, pageOf } from '../schemas.ts';
import { hasScope, requireScope } from '../scope.ts';
import { extend, targetOf } from '../sweeps/extend.ts';
import { findSweep, listSweeps } from '../sweeps/read.ts';
import { startSweep } from '../sweeps/start.ts';
import { scopeOf, visibleTo } from '../sweeps/visible.ts';
import { approvers, viewers, type App } from './route.ts';

export function sweepRoutes(app: App, context: ApiContext): void {
  app.post(
    '/v1/sweeps',
    {
      config: approvers,
      schema: { summary: 'Start a sweep', body: SweepBody.nullish(), response: { 202: Sweep } },
    },
    async ({ body, principal }, reply) => {
      const sweep = await startSweep(context, principal, body ?? { dryRun: false });
      return reply.code(202).header('location', `/v1/sweeps/${sweep.id}`).send(sweep);
    },
  );

  app.get(
    '/v1/sweeps',
    {
      config: viewers,
      schema: {
        summary: 'List sweeps, newest first',
        querystring: ListQuery.pick({ limit: true, after: true }),
        response: { 200: pageOf(Sweep) },
      },
    },
    async ({ query, principal }) => {
      const { items, next } = await listSweeps(context, query);
      return { items: items.map((sweep) => visibleTo(principal, sweep)), next };
    },
  );

  app.get(
    '/v1/sweeps/:id',
    {
      config: viewers,
      schema: { summary: 'Get a sweep', params: IdParams, response: { 200: Sweep } },
    },
    async ({ params, principal }) => {
      const sweep = await findSweep(context, params.id);
      if (!sweep) throw new Problem(404, `There is no sweep ${shorten(params.id, 60)}.`);
      return visibleTo(principal, sweep);
    },
  );

  app.post(
    '/v1/environments/:cluster/:name/extend',
    {
      config: { access: ['requester', 'approver'] },
      schema: {
        summary: "Postpone an environment's expiry",
        params: z.object({ cluster: z.string(), name: z.string() }),
        body: ExtendBody,
        response: { 200: Extension },
      },
    },
    ({ params, body: { by, kind }, principal }) => {
      const { cluster } = check(z.object({ cluster: ClusterRef }), {
        cluster: parseClusterLabel(params.cluster),
      });
      const target = targetOf(context.config, cluster, params.name, kind);
      const scope = { ...scopeOf(named(target)), cluster: target.cluster };
      if (!hasScope(principal, 'approver', scope)) requireScope(principal, 'requester', scope);
      return extend(context, { target, by });
    },
  );
}
