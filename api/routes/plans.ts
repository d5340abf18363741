import { Plan } from '../../model/plan.ts';
import { Spec } from '../../model/spec.ts';
import { shorten } from '../../model/text.ts';
import { Problem } from '../problem.ts';
import { maySee, scopeOf } from '../runs/access.ts';
import type { ApiContext } from '../runs/context.ts';
import { admit, findPlan, makePlan } from '../runs/plan.ts';
import { withVisibleSuggestions } from '../runs/similar.ts';
import { IdParams } from '../schemas.ts';
import { requireScope } from '../scope.ts';
import { requesters, viewers, type App } from './route.ts';

export function planRoutes(app: App, context: ApiContext): void {
  const response = { 200: Plan };

  app.post(
    '/v1/plans',
    { config: requesters, schema: { summary: 'Plan, changing nothing', body: Spec, response } },
    async ({ body, principal }) => {
      requireScope(principal, 'requester', scopeOf(context.config, body));
      await admit(context, body);
      return withVisibleSuggestions(context.config, principal, await makePlan(context, body));
    },
  );

  app.get(
    '/v1/plans/:id',
    { config: viewers, schema: { summary: 'Get a plan', params: IdParams, response } },
    async ({ params: { id }, principal }) => {
      const plan = await findPlan(context, id);
      if (!plan || !maySee(context.config, principal, plan.spec))
        throw new Problem(404, `There is no plan ${shorten(id, 60)}.`);
      return withVisibleSuggestions(context.config, principal, plan);
    },
  );
}
