import { Refused } from '../../../model/errors.ts';
import { shorten } from '../../../model/text.ts';
import type { WriteOutcome } from '../resource-type.ts';

export interface ErrorDetail {
  code?: string;
  message?: string;
  details?: ErrorDetail[];
  innererror?: ErrorDetail;
}

/** A gateway in front of Resource Manager answers in plain text. */
export function detailIn({ status, body }: { status: number; body: unknown }) {
  if (typeof body === 'string') return { message: `HTTP ${status} ${body.replace(/\s+/g, ' ')}` };
  const json = body as (ErrorDetail & { error?: ErrorDetail }) | undefined;
  return json?.error ?? json;
}

function flatten(detail: ErrorDetail | undefined): ErrorDetail[] {
  if (!detail) return [];
  const details = Array.isArray(detail.details) ? detail.details : [];
  return [detail, ...[...details, detail.innererror].flatMap(flatten)];
}

/** What Azure answered, with its inner errors: the outer one often says only "it failed". */
export class ArmError extends Error {
  readonly status: number;
  readonly codes: string[];

  constructor(what: string, status: number, detail: ErrorDetail | undefined) {
    const all = flatten(detail);
    const said = all.map(({ code, message }) => [code, message].filter(Boolean).join(': '));
    super(shorten(`${what} failed: ${said.filter(Boolean).join(' / ') || `HTTP ${status}`}`, 2000));
    this.status = status;
    this.codes = all.flatMap(({ code }) => code ?? []);
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is ArmError {
  return error instanceof ArmError && error.codes.some((code) => codes.includes(code));
}

/** A 404 from a proxy, or about the subscription, says nothing of the resource. */
export function isNotFound(error: unknown): error is ArmError {
  return (
    hasCode(error, 'ResourceNotFound', 'ResourceGroupNotFound', 'NotFound') && error.status === 404
  );
}

export function isStale(error: unknown): error is ArmError {
  return error instanceof ArmError && error.status === 412;
}

/** Whether the same call can succeed once something else has finished or let go. */
export function isPassing(error: unknown): error is ArmError {
  return (
    isStale(error) ||
    hasCode(
      error,
      'AnotherOperationInProgress',
      'CanceledAndSupersededDueToAnotherOperation',
      'OperationNotAllowed',
      'PublicIPAddressCannotBeDeleted',
      'ReferencedResourceNotProvisioned',
      'RetryableError',
    )
  );
}

/** What a failed write means for its step. */
export function outcomeOf(error: unknown): WriteOutcome {
  if (
    hasCode(error, 'ScopeLocked', 'DenyAssignmentAuthorizationFailed', 'RequestDisallowedByPolicy')
  ) {
    throw new Refused(error.message, { cause: error });
  }
  if (isPassing(error)) return { waiting: error.message };
  throw error;
}
