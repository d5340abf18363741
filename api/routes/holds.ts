import { settingsFor } from '../../model/policy.ts';
import { Hold } from '../../model/run.ts';
import { HoldSpec } from '../../model/spec.ts';
import { cancelRun } from '../runs/cancel.ts';
import { findVisible, scopeOf } from '../runs/access.ts';
import { newRequest, type ApiContext } from '../runs/context.ts';
import { startRun } from '../runs/start.ts';
import { viewOf } from '../runs/view.ts';
import { IdParams, NoBody } from '../schemas.ts';
import { hasScope, requireScope } from '../scope.ts';
import { requesters, type App } from './route.ts';

export function holdRoutes(app: App, context: ApiContext): void {
  const response = { 202: Hold };

  app.post(
    '/v1/holds',
    {
      config: requesters,
      schema: {
        summary: 'Stop a controller and lift its finalizers, after approval',
        body: HoldSpec,
        response,
      },
    },
    async ({ body: spec, principal }, reply) => {
      requireScope(principal, 'requester', scopeOf(context.config, spec));
      // Throws for a cluster that is not in the config.
      settingsFor(context.config, spec.cluster);
      const hold = await startRun(context, { ...newRequest('hold', principal.name), spec });
      return reply.code(202).header('location', `/v1/holds/${hold.id}`).send(hold);
    },
  );

  app.delete(
    '/v1/holds/:id',
    {
      config: { access: ['requester', 'approver'] },
      schema: { summary: 'Release a hold', params: IdParams, body: NoBody, response },
    },
    async ({ params, principal }, reply) => {
      const request = await findVisible(context, principal, params.id, 'hold');
      const scope = scopeOf(context.config, request.spec);
      if (!hasScope(principal, 'approver', scope)) requireScope(principal, 'requester', scope);
      await cancelRun(context, request, principal.name);
      return reply.code(202).send(await viewOf(context, request));
    },
  );
}
