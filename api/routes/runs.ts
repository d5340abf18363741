// The routes that teardowns, holds and restores have in common.
import { Readable } from 'node:stream';
import { z } from 'zod';
import { Hold, RunEvent, Teardown } from '../../model/run.ts';
import { findVisible } from '../runs/access.ts';
import type { ApiContext } from '../runs/context.ts';
import { eventStream } from '../runs/events.ts';
import { listRuns } from '../runs/list.ts';
import { viewOf } from '../runs/view.ts';
import { IdParams, ListQuery, pageOf, RestoreWithReport } from '../schemas.ts';
import { viewers, type App } from './route.ts';

const KINDS = [
  ['teardown', Teardown],
  ['hold', Hold],
  ['restore', RestoreWithReport],
] as const;

const Seq = z.string().regex(/^\d{0,15}$/, "must be an event's id");

export function runRoutes(app: App, context: ApiContext): void {
  const closing = new AbortController();
  app.addHook('preClose', async () => closing.abort());

  for (const [kind, view] of KINDS) {
    const path = `/v1/${kind}s`;
    app.get(
      path,
      {
        config: viewers,
        schema: {
          summary: `List ${kind}s, newest first`,
          querystring: ListQuery,
          response: { 200: pageOf(view) },
        },
      },
      ({ query, principal }) => listRuns(context, principal, kind, query),
    );

    app.get(
      `${path}/:id`,
      {
        config: viewers,
        schema: { summary: `Get a ${kind}`, params: IdParams, response: { 200: view } },
      },
      async ({ params, principal }) =>
        viewOf(context, await findVisible(context, principal, params.id, kind)),
    );

    app.get(
      `${path}/:id/events`,
      {
        config: viewers,
        exposeHeadRoute: false,
        schema: {
          summary: `Follow a ${kind} as server-sent events`,
          params: IdParams,
          headers: z.looseObject({ 'last-event-id': Seq.optional() }),
          querystring: z.strictObject({ after: Seq.optional() }),
          response: { 200: { content: { 'text/event-stream': { schema: RunEvent } } } },
        },
      },
      async ({ params, headers, query, principal }, reply) => {
        const request = await findVisible(context, principal, params.id, kind);
        const left = new AbortController();
        reply.raw.on('close', () => left.abort());
        const signal = AbortSignal.any([left.signal, closing.signal]);
        const seq = Number(headers['last-event-id'] ?? query.after ?? 0);
        // The second header keeps nginx from holding events back.
        reply.headers({ 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
        return reply.send(Readable.from(eventStream(context, request, seq, signal)) as never);
      },
    );
  }
}
