// node:http rather than fetch, which is slower to load and gives up on a reply after five minutes.
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf } from '../model/errors.ts';
import { Problem, type ProblemDocument } from './problem.ts';

export interface Endpoint {
  url: string;
  token?: string;
}

export interface Call {
  method: 'GET' | 'POST' | 'DELETE';
  path: string;
  body?: unknown;
  headers?: Record<string, string>;
  /** How long the server may stay silent. */
  timeoutMs?: number;
}

/** The server could not be reached, or broke off. The request may have been carried out. */
export class Unreachable extends Error {
  constructor(url: string, cause: unknown) {
    super(`Cannot reach Unwind at ${new URL(url).origin}: ${messageOf(cause)}`, { cause });
  }
}

/** Whether the same call may succeed later. */
export function isPassing(error: unknown): boolean {
  if (error instanceof Problem) return error.status > 501 || error.status === 429;
  return error instanceof Unreachable;
}

/** The reply to a call that succeeded. Throws Problem or Unreachable. */
export async function open({ url, token }: Endpoint, call: Call): Promise<IncomingMessage> {
  const { method, path, body, timeoutMs = 90_000 } = call;
  // An import of node:http would load fetch's library all the same.
  const { request } = /^https:/i.test(url)
    ? process.getBuiltinModule('node:https')
    : process.getBuiltinModule('node:http');
  const headers = {
    ...call.headers,
    ...(token && { authorization: `Bearer ${token}` }),
    ...(body !== undefined && { 'content-type': 'application/json' }),
  };
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    const options = { method, headers, timeout: timeoutMs, agent: false };
    const sent = request(url.replace(/\/+$/, '') + path, options, resolve);
    sent.on('timeout', () => sent.destroy(new Error('it did not answer in time')));
    sent.on('error', (cause) => reject(new Unreachable(url, cause)));
    sent.end(body === undefined ? undefined : JSON.stringify(body));
  });
  const { statusCode: status = 0, statusMessage } = reply;
  if (status < 300) return reply;
  const problem = await readJson<Partial<ProblemDocument> | null>(url, reply).catch(() => null);
  const detail = problem?.detail ?? `${new URL(url).origin} answered ${status} ${statusMessage}.`;
  const { errors, runningId, retryAfter, outcome, id } = problem ?? {};
  throw new Problem(status, detail, { errors, runningId, retryAfter, outcome, id });
}

export async function readJson<T>(url: string, reply: IncomingMessage): Promise<T> {
  const body = await text(reply).catch((cause: unknown) => {
    throw new Unreachable(url, cause);
  });
  try {
    return JSON.parse(body) as T;
  } catch {
    throw new Error(`${new URL(url).origin} did not answer with JSON. Is it an Unwind server?`);
  }
}
