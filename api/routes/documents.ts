// What a teardown leaves in the archive.
import { z } from 'zod';
import type { Doc } from '../../activities/archive/archive.ts';
import { planDoc, receiptDoc, stepsDoc } from '../../activities/archive/documents.ts';
import { Plan, StepProgress } from '../../model/plan.ts';
import { Receipt } from '../../model/receipt.ts';
import { hasEnded } from '../../model/run-state.ts';
import type { Principal } from '../principal.ts';
import { Problem } from '../problem.ts';
import { findVisible } from '../runs/access.ts';
import type { ApiContext } from '../runs/context.ts';
import { withVisibleSuggestions } from '../runs/similar.ts';
import { statusOf } from '../runs/status.ts';
import { IdParams } from '../schemas.ts';
import { viewers, type App } from './route.ts';

type Asked = { principal: Principal; params: { id: string } };

export function documentRoutes(app: App, context: ApiContext): void {
  const read = async <T>(
    { principal, params: { id } }: Asked,
    what: string,
    docOf: (id: string) => Doc<T>,
  ): Promise<T> => {
    const request = await findVisible(context, principal, id, 'teardown');
    const found = await context.archive.find(docOf(id));
    if (found) return found;
    const { state, message } = await statusOf(context, request);
    if (!hasEnded(state)) throw new Problem(409, `${id} has no ${what} yet: it is ${state}.`);
    const justWritten = await context.archive.find(docOf(id));
    if (justWritten) return justWritten;
    throw new Problem(
      404,
      `${id} ended as ${state} with no ${what}: the archive has no ${docOf(id).key}. ${message}`,
    );
  };
  const options = <T extends z.ZodType>(summary: string, schema: T) => ({
    config: viewers,
    schema: { summary, params: IdParams, response: { 200: schema } },
  });

  app.get('/v1/teardowns/:id/plan', options("Get a teardown's plan", Plan), async (asked) =>
    withVisibleSuggestions(context.config, asked.principal, await read(asked, 'plan', planDoc)),
  );
  app.get(
    '/v1/teardowns/:id/steps',
    options("Get a teardown's steps and their states", z.object({ items: StepProgress })),
    async (asked) => ({ items: await read(asked, 'steps', stepsDoc) }),
  );
  app.get(
    '/v1/teardowns/:id/receipt',
    options("Get a teardown's receipt", Receipt),
    async (asked) =>
      withVisibleSuggestions(
        context.config,
        asked.principal,
        await read(asked, 'receipt', receiptDoc),
      ),
  );
}
