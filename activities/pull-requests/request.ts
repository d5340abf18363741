// The one place that sends a code host's token.
import type { z } from 'zod';
import type { CodeHost } from '../../model/config/pull-requests.ts';

const TIMEOUT_MS = 10_000;

/** Its message quotes nothing that the host sent, since a reply can echo the token. */
export class HostError extends Error {
  /** Absent when no answer came. */
  status?: number;
  rateLimited = false;
  retryAfterMs?: number;
}

/** Whether the host has answered with one of these, for another reason than its rate limit. */
export function hasAnswered(error: unknown, ...statuses: number[]): boolean {
  return error instanceof HostError && !error.rateLimited && statuses.includes(error.status ?? 0);
}

/** How a host, or a proxy before it, says that it does not serve a path. */
export const NOT_SERVED = [404, 405, 501];

export interface HostCall<T> {
  method?: 'POST' | 'PATCH' | 'PUT';
  /** Under the configured API. It never comes from a reply. */
  path: string;
  body?: object;
  reply: z.ZodType<T>;
}

export async function request<T>(
  { provider, api, token }: CodeHost,
  { method, path, body, reply }: HostCall<T>,
  signal: AbortSignal,
): Promise<{ data: T; headers: Headers }> {
  const { host } = new URL(api);
  const silent = (error: Error): never => {
    signal.throwIfAborted();
    const code = (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.name;
    throw new HostError(`${host} did not answer (${code}).`);
  };
  const response = await fetch(api + path, {
    method,
    headers: {
      'user-agent': 'unwind',
      ...(body && { 'content-type': 'application/json' }),
      ...(provider === 'github'
        ? { authorization: `Bearer ${token}`, accept: 'application/vnd.github+json' }
        : { 'private-token': token, accept: 'application/json' }),
    },
    body: body && JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
  }).catch(silent);
  const { status, headers } = response;
  if (status !== 200 && !(method && response.ok)) {
    await response.body?.cancel().catch(() => {});
    throw refusal(host, response);
  }
  const json = await response
    .json()
    .catch((error: Error) => (error.name === 'SyntaxError' ? undefined : silent(error)));
  const parsed = reply.safeParse(json);
  if (parsed.success) return { data: parsed.data, headers };
  const message = `${host} answered ${status}, but not with what its API describes.`;
  throw Object.assign(new HostError(message), { status });
}

function refusal(host: string, { status, headers }: Response): HostError {
  const spent = headers.get('x-ratelimit-remaining') === '0';
  // GitHub reports a rate limit as 403 or 429.
  const rateLimited = status === 429 || (status === 403 && (spent || headers.has('retry-after')));
  const untilResetMs = spent ? Number(headers.get('x-ratelimit-reset')) * 1000 - Date.now() : 0;
  const waitMs = Number(headers.get('retry-after')) * 1000 || untilResetMs;
  const error = new HostError(`${host} answered ${status}${meaningOf(status, rateLimited)}.`);
  return Object.assign(error, {
    status,
    rateLimited,
    retryAfterMs: waitMs > 0 ? waitMs : undefined,
  });
}

function meaningOf(status: number, rateLimited: boolean): string {
  if (rateLimited) return ': the token has reached its rate limit';
  if (status === 401) return ': the token is wrong or has expired';
  if (status === 403) return ': the token lacks a permission';
  if (status === 404) return ': it does not exist, or the token may not see it';
  if (status >= 300 && status < 400)
    return ', a redirect, which is not followed. The repository may have been renamed';
  return '';
}
