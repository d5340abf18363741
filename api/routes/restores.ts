import { toProblem } from '../errors.ts';
import { findVisible } from '../runs/access.ts';
import { newRequest, type ApiContext } from '../runs/context.ts';
import { requireRestorable } from '../runs/restorable.ts';
import { startRun } from '../runs/start.ts';
import { IdParams, NoBody, Restorable, RestoreWithReport } from '../schemas.ts';
import { approvers, viewers, type App } from './route.ts';

export function restoreRoutes(app: App, context: ApiContext): void {
  app.get(
    '/v1/teardowns/:id/restore',
    {
      config: viewers,
      schema: {
        summary: 'Say whether the caller can restore a teardown',
        params: IdParams,
        response: { 200: Restorable },
      },
    },
    async ({ params, principal }) => {
      const teardown = await findVisible(context, principal, params.id, 'teardown');
      try {
        const { expiresAt } = await requireRestorable(context, principal, teardown);
        return { expiresAt };
      } catch (error) {
        const { status, message } = toProblem(error);
        if (status >= 500) throw error;
        return { cannotRestore: message };
      }
    },
  );

  app.post(
    '/v1/teardowns/:id/restore',
    {
      config: approvers,
      schema: {
        summary: 'Recreate what a teardown deleted, from its snapshot',
        params: IdParams,
        body: NoBody,
        response: { 202: RestoreWithReport },
      },
    },
    async ({ params, principal }, reply) => {
      const teardown = await findVisible(context, principal, params.id, 'teardown');
      await requireRestorable(context, principal, teardown);
      const { id: teardownId, spec } = teardown;
      const request = { ...newRequest('restore', principal.name), teardownId, spec };
      const restore = await startRun(context, request);
      return reply.code(202).header('location', `/v1/restores/${restore.id}`).send(restore);
    },
  );
}
