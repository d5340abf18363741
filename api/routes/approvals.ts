import { Approval } from '../../model/approval.ts';
import { findRequest, type Context } from '../runs/context.ts';
import { decide } from '../runs/decide.ts';
import { pendingApprovals } from '../runs/pending.ts';
import { DecisionBody, IdParams, PendingApprovals } from '../schemas.ts';
import { approvers, viewers, type App } from './route.ts';

export function approvalRoutes(app: App, context: Context): void {
  app.get(
    '/v1/approvals',
    {
      config: viewers,
      schema: { summary: 'List what waits for a person', response: { 200: PendingApprovals } },
    },
    () => pendingApprovals(context),
  );

  for (const kind of ['teardown', 'hold'] as const) {
    app.post(
      `/v1/${kind}s/:id/approvals/:approvalId`,
      {
        config: approvers,
        schema: {
          summary: `Decide a ${kind}'s approval`,
          params: IdParams.extend({ approvalId: IdParams.shape.id }),
          body: DecisionBody,
          response: { 200: Approval },
        },
      },
      async ({ params, body, principal }) => {
        // A hold's id works on both, as the list of approvals gives it as `teardownId`.
        const request = await findRequest(context, params.id, kind, 'hold');
        return decide(context, request, params.approvalId, { ...body, by: principal.name });
      },
    );
  }
}
