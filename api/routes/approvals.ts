import { Approval } from '../../model/approval.ts';
import { findVisible } from '../runs/access.ts';
import type { ApiContext } from '../runs/context.ts';
import { decideMany } from '../runs/decide-many.ts';
import { decide } from '../runs/decide.ts';
import { pendingApprovals } from '../runs/pending.ts';
import { DecisionBody, Decisions, DecisionsBody, IdParams, PendingApprovals } from '../schemas.ts';
import { approvers, viewers, type App } from './route.ts';

export function approvalRoutes(app: App, context: ApiContext): void {
  app.get(
    '/v1/approvals',
    {
      config: viewers,
      schema: { summary: 'List what waits for a person', response: { 200: PendingApprovals } },
    },
    ({ principal }) => pendingApprovals(context, principal),
  );

  app.post(
    '/v1/decisions',
    {
      config: approvers,
      schema: {
        summary: 'Decide several approvals alike',
        body: DecisionsBody,
        response: { 200: Decisions },
      },
    },
    ({ body, principal, log }) =>
      decideMany(context, principal, body, (err) => log.error({ err }, 'A decision failed')),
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
        const request = await findVisible(context, principal, params.id, kind, 'hold');
        return decide(context, principal, request, params.approvalId, body);
      },
    );
  }
}
