import { Problem, type ProblemDocument } from '../problem.ts';

const TOKEN = 'unwind-token';
const TIMEOUT_MS = 60_000;
/** As long as the server gives a worker to plan, or to search a cloud. */
export const WORKER_MS = 10 * 60_000;

/** Fires `signed-out` when the server stops accepting the token or the session. */
export const session = new EventTarget();

/** A pasted token lasts as long as the tab. */
export function keepToken(token: string | undefined): void {
  if (token) sessionStorage.setItem(TOKEN, token);
  else sessionStorage.removeItem(TOKEN);
}

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

/** Paths are relative, so that the page also works under a prefix. */
export async function send(path: string, init: RequestInit = {}): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN);
  const headers = {
    'x-unwind-page': '1',
    ...(token && { authorization: `Bearer ${token}` }),
    ...(init.body !== undefined && { 'content-type': 'application/json' }),
  };
  const reply = await fetch(path, {
    signal: AbortSignal.timeout(TIMEOUT_MS),
    ...init,
    headers,
  }).catch((cause: unknown) => {
    const late = cause instanceof DOMException && cause.name === 'TimeoutError';
    throw new Error(late ? 'Unwind did not answer in time.' : 'Unwind cannot be reached.', {
      cause,
    });
  });
  if (reply.ok) return reply;
  if (reply.status === 401) session.dispatchEvent(new Event('signed-out'));
  const problem = (await reply.json().catch(() => ({}))) as Partial<ProblemDocument>;
  const { detail, ...extensions } = problem;
  // A proxy's own error says nothing about what Unwind did with the request.
  if (detail === undefined && reply.status >= 500) extensions.outcome = 'unknown';
  throw new Problem(reply.status, detail ?? `Unwind answered ${reply.status}.`, extensions);
}

/** Whether a request that ended in this error may have taken effect all the same. */
export function mayHaveHappened(error: unknown): boolean {
  return !(error instanceof Problem) || error.extensions.outcome === 'unknown';
}

export async function get<T>(path: string, timeoutMs = TIMEOUT_MS): Promise<T> {
  return (await send(path, { signal: AbortSignal.timeout(timeoutMs) })).json() as Promise<T>;
}

export async function post<T>(path: string, body: object = {}, timeoutMs = TIMEOUT_MS): Promise<T> {
  const signal = AbortSignal.timeout(timeoutMs);
  const reply = await send(path, { method: 'POST', body: JSON.stringify(body), signal });
  return reply.json() as Promise<T>;
}
