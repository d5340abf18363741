import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyBaseLogger } from 'fastify';
import { post } from '../../activities/notify/send.ts';
import { hasButtons } from '../../model/config/notifications.ts';
import { Problem } from '../problem.ts';
import type { ApiContext } from '../runs/context.ts';
import { answerClick } from '../slack/answer.ts';
import { readClick, type Click } from '../slack/click.ts';
import { requireSlackSignature } from '../slack/signature.ts';
import { anyone, type App } from './route.ts';

/** A click carries the whole message, encoded twice over. */
const BODY_LIMIT = 512 * 1024;
const RETRY_MS = 1000;
const DRAIN_MS = 3000;

export async function slackRoutes(app: App, context: ApiContext, log: FastifyBaseLogger) {
  const { auth, notifications } = context.config;
  const settings = auth?.slack;
  if (!settings) return;
  const sinks = Object.entries(notifications?.sinks ?? {}).filter(([, sink]) => hasButtons(sink));
  const answering = new Set<Promise<void>>();
  const closed = new AbortController();
  const onFault = (err: unknown) => log.error({ err }, 'A click in Slack was not fully answered');

  const answer = async (name: string, click: Click) => {
    const { user, runId, approvalId, decision, responseUrl: url } = click;
    log.info({ user, teardownId: runId, approvalId, decision }, 'Received a click in Slack');
    for (const message of await answerClick(context, settings, click, onFault)) {
      const attempt = () => post({ name, url, body: JSON.stringify(message) }, closed.signal);
      // Twice at most, since Slack takes five replies to a click.
      await attempt()
        .catch(() => sleep(RETRY_MS).then(attempt))
        .catch(onFault);
    }
  };

  // In a scope of its own, because the signature is of the body's exact bytes.
  await app.register(async (scope) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_, bytes, done) => done(null, bytes));
    scope.post<{ Body?: Buffer }>(
      '/slack/actions',
      { config: anyone, bodyLimit: BODY_LIMIT, schema: { hide: true } },
      async ({ headers, body = Buffer.alloc(0) }, reply) => {
        requireSlackSignature(settings.signingSecret, headers, body);
        const click = readClick(body);
        const { origin } = new URL(click.responseUrl);
        const [name] = sinks.find(([, { url }]) => new URL(url).origin === origin) ?? [];
        if (name === undefined)
          throw new Problem(400, "payload.response_url: is not on the host of a Slack sink's url");
        // Slack waits three seconds for this reply, and a decision can take longer.
        const work = answer(name, click)
          .catch(onFault)
          .finally(() => answering.delete(work));
        answering.add(work);
        return reply.send();
      },
    );
    scope.addHook('onClose', async () => {
      await Promise.race([Promise.all(answering), sleep(DRAIN_MS, undefined, { ref: false })]);
      closed.abort();
    });
  });
}
