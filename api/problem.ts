// No imports: the client loads this file.

/** An RFC 9457 problem document. */
export interface ProblemDocument {
  type: string;
  title: string;
  status: number;
  detail: string;
  errors?: { field: string; message: string }[];
  /** The run that is in the way, on a 409. */
  runningId?: string;
  /** Seconds to wait, on a 429. */
  retryAfter?: number;
  /** `unknown`: the request may have taken effect despite this error. */
  outcome?: 'unknown';
  /** With `outcome`, the run or sweep to ask about. */
  id?: string;
}

type Extensions = Pick<ProblemDocument, 'errors' | 'runningId' | 'retryAfter' | 'outcome' | 'id'>;

/** A request that fails with an HTTP status: thrown by routes, and again by the client. */
export class Problem extends Error {
  readonly status: number;
  readonly extensions: Extensions;

  constructor(status: number, detail: string, extensions: Extensions = {}) {
    super(detail);
    this.status = status;
    this.extensions = extensions;
  }
}

/** Every other error means that the request started nothing. */
export function outcomeUnknown(detail: string, id?: string, status = 503): Problem {
  return new Problem(status, detail, { outcome: 'unknown', id });
}
