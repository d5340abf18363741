import { z } from 'zod';
import { Refused } from '../../../model/errors.ts';
import { shorten } from '../../../model/text.ts';
import type { WriteOutcome } from '../resource-type.ts';

const Cause = z.object({
  reason: z.string().optional(),
  code: z.unknown().optional(),
  message: z.string().optional(),
});

/** Compute and Cloud DNS list `errors`. The newer APIs give a `status` and `details`. */
const Failure = z.object({
  error: Cause.extend({
    status: z.string().optional(),
    errors: z.array(Cause).default([]),
    details: z.array(Cause).default([]),
  }),
});

/** The same reason is `resourceNotReady` in a reply, and `RESOURCE_NOT_READY` in an operation. */
const plain = (reason: string) => reason.replaceAll('_', '').toLowerCase();

/** What Google answered. `body` is a failed reply's, or a failed operation. */
export class GoogleError extends Error {
  readonly status: number;
  readonly reasons: string[];

  constructor(what: string, status: number, body: unknown) {
    const error = Failure.safeParse(body).data?.error;
    const causes = error ? [error, ...error.errors, ...error.details] : [];
    const reasons = [...causes.flatMap(({ reason, code }) => [reason, code]), error?.status].filter(
      (it) => typeof it === 'string',
    );
    // A proxy, or Google's front end, answers in text or HTML.
    const text = typeof body === 'string' ? body.replace(/(<[^<>]*>|\s)+/g, ' ').trim() : '';
    const said = [...new Set(causes.flatMap(({ message }) => message ?? []))].join(' / ') || text;
    const code = reasons[0] ?? `HTTP ${status}`;
    super(shorten(`${what} failed: ${[code, said].filter(Boolean).join(': ')}`, 2000));
    this.status = status;
    this.reasons = reasons.map(plain);
  }
}

export function hasReason(error: unknown, ...reasons: string[]): error is GoogleError {
  return error instanceof GoogleError && reasons.some((it) => error.reasons.includes(plain(it)));
}

/** A 404 from a proxy, or about the project, says nothing of the resource. */
export function isNotFound(error: unknown): boolean {
  return (
    hasReason(error, 'notFound', 'resourceNotFound') &&
    error.status === 404 &&
    !/'projects\/[^/']+' was not found/.test(error.message)
  );
}

/** Compute throttles with a 403. */
export function isThrottled(error: GoogleError): boolean {
  return error.status === 429 || hasReason(error, 'rateLimitExceeded', 'userRateLimitExceeded');
}

export function isDenied(error: unknown): error is GoogleError {
  return error instanceof GoogleError && error.status === 403 && !isThrottled(error);
}

/** Whether the same call can succeed once something else has finished or let go. */
export function isPassing(error: unknown): error is GoogleError {
  return hasReason(
    error,
    'resourceInUseByAnotherResource',
    'resourceNotReady',
    'resourceOperationRateExceeded',
    'conditionNotMet',
    'clusterAlreadyHasOperation',
    'internalError',
  );
}

/** What a failed write means for its step. */
export function outcomeOf(error: unknown): WriteOutcome {
  if (hasReason(error, 'orgPolicyViolation', 'customOrgPolicyViolation')) {
    throw new Refused(error.message, { cause: error });
  }
  if (isPassing(error)) return { waiting: error.message };
  throw error;
}
