import { Sweep } from '../../model/sweep/sweep.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';
import type { Context } from '../runs/context.ts';
import { IdParams, ListQuery, pageOf } from '../schemas.ts';
import { findSweep, listSweeps } from '../sweeps/read.ts';
import { viewers, type App } from './route.ts';

export function sweepRoutes(app: App, context: Context): void {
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
    ({ query }) => listSweeps(context, query),
  );

  app.get(
    '/v1/sweeps/:id',
    {
      config: viewers,
      schema: { summary: 'Get a sweep', params: IdParams, response: { 200: Sweep } },
    },
    async ({ params }) => {
      const sweep = await findSweep(context, params.id);
      if (!sweep) throw new Problem(404, `There is no sweep ${shorten(params.id, 60)}.`);
      return sweep;
    },
  );
}
