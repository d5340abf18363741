import { STATUS_CODES } from 'node:http';
import { isGrpcServiceError, ServiceError } from '@temporalio/client';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { DamagedDocument } from '../activities/archive/damage.ts';
import { BadInput, Refused } from '../model/errors.ts';
import { InvalidFields } from '../model/input/check.ts';
import { Problem, type ProblemDocument } from './problem.ts';

export function sendProblem(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const problem =
    (error as FastifyError).statusCode === 413
      ? new Problem(413, `body: is over the limit of ${request.routeOptions.bodyLimit} bytes`)
      : toProblem(error);
  const { status, message: detail, extensions } = problem;
  if (status >= 500)
    request.log.error({ err: error, url: request.url.split('?')[0] }, 'A request failed');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 503) reply.header('retry-after', '2');
  if (extensions.retryAfter) reply.header('retry-after', String(extensions.retryAfter));
  const title = STATUS_CODES[status] ?? 'Error';
  const document: ProblemDocument = { type: 'about:blank', title, status, detail, ...extensions };
  reply.code(status).type('application/problem+json').send(JSON.stringify(document));
}

export function toProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof InvalidFields) {
    return new Problem(400, error.message, { errors: error.problems });
  }
  if (error instanceof BadInput) return new Problem(422, error.message);
  if (error instanceof DamagedDocument) return new Problem(500, error.message);
  if (error instanceof Refused) return new Problem(403, error.message);
  if (error instanceof ServiceError || isGrpcServiceError(error)) {
    return new Problem(
      503,
      'Temporal is unavailable, or rejected the call. It is safe to try again.',
    );
  }
  const { statusCode = 500, message } = error as FastifyError;
  if (statusCode < 500) return new Problem(statusCode, message);
  return new Problem(500, "Unwind failed to answer. The server's log has the cause.");
}
