// The guard's routes. None needs a token, since the API server sends none by default.
import fastify, { type FastifyError } from 'fastify';
import { Registry } from 'prom-client';
import type { GuardSettings } from '../../model/config/guard.ts';
import type { GuardCache } from '../../model/guard/cache.ts';
import { deletionIn, responseTo, Review } from '../../model/guard/review.ts';
import { ALLOWED, groundsOf, inWarnMode, type Verdict } from '../../model/guard/verdict.ts';
import { describe } from '../../model/resource.ts';
import type { Logger } from '../../worker/log.ts';
import { processMetrics } from '../../worker/observe/metrics.ts';
import type { KeyPair } from './certificate.ts';
import { guardMetrics } from './metrics.ts';
import { Reviewer } from './reviewer.ts';

/** The API server takes objects of up to 3 MiB, and a review can hold two. */
const BODY_LIMIT = 8 * 1024 * 1024;
const REQUEST_TIMEOUT_MS = 30_000;

const FAILED: Verdict = {
  outcome: 'warned',
  sentences: [
    "Unwind's guard could not judge this request, so it allows it. Its log has the cause.",
  ],
};

export function createGuardApp(
  cache: GuardCache,
  mode: GuardSettings['mode'],
  https: KeyPair,
  log: Logger,
) {
  const app = fastify({
    https,
    bodyLimit: BODY_LIMIT,
    requestTimeout: REQUEST_TIMEOUT_MS,
    forceCloseConnections: true,
    // Anyone can store an object with such a key, and must not thereby make its review fail.
    onProtoPoisoning: 'remove',
    onConstructorPoisoning: 'remove',
  });
  let warm = false;
  const reviewer = new Reviewer(cache);
  const { registry, reviews, seconds } = guardMetrics(cache);

  const verdictOn = async (review: Review): Promise<Verdict> => {
    const deletion = deletionIn(review);
    if (!deletion) return ALLOWED;
    const verdict = await reviewer.review(deletion);
    if (verdict.outcome === 'refused' && !deletion.dryRun) {
      const verb = mode === 'deny' ? 'refused' : 'would refuse';
      const fields = { user: deletion.user, reason: groundsOf(verdict).join(' ') };
      log.info(fields, `The guard ${verb} to delete ${describe(deletion.target)}`);
    }
    return verdict;
  };

  app.post('/validate', async ({ body }, reply) => {
    const { data: review, error } = Review.safeParse(body);
    if (!review) {
      const [issue] = error.issues;
      const problem = `${issue?.path.join('.') || 'body'}: ${issue?.message}`;
      return reply.code(400).send({ message: `This is not an AdmissionReview v1. ${problem}` });
    }
    const stopTimer = seconds.startTimer();
    const verdict = await verdictOn(review).catch((err: unknown) => {
      log.error({ err }, 'The guard could not judge a request');
      return FAILED;
    });
    stopTimer();
    reviews.inc({ outcome: verdict.outcome });
    return responseTo(review, mode === 'warn' ? inWarnMode(verdict) : verdict);
  });
  app.get('/healthz', async () => ({ status: 'ok' }));
  app.get('/readyz', async (_request, reply) => {
    // A kind that comes later does not take a guard that was ready out of its Service.
    warm ||= !cache.isLoading && !cache.undiscovered;
    const ready = warm && !cache.controllerGap;
    return reply.code(ready ? 200 : 503).send({ status: ready ? 'ok' : 'unavailable' });
  });
  app.get('/metrics', async (_request, reply) =>
    reply
      .type(registry.contentType)
      .send(await Registry.merge([processMetrics, registry]).metrics()),
  );
  app.setErrorHandler(({ statusCode = 500, message }: FastifyError, _request, reply) =>
    reply.code(statusCode).send({ message }),
  );
  return app;
}
