import { Problem, type ProblemDocument } from '../problem.ts';

const TOKEN = 'unwind-token';
const TIMEOUT_MS = 60_000;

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
    throw new Error('Unwind cannot be reached.', { cause });
  });
  if (reply.ok) return reply;
  if (reply.status === 401) session.dispatchEvent(new Event('signed-out'));
  const { detail, retryAfter } = (await reply.json().catch(() => ({}))) as Partial<ProblemDocument>;
  throw new Problem(reply.status, detail ?? `Unwind answered ${reply.status}.`, { retryAfter });
}

export async function get<T>(path: string): Promise<T> {
  return (await send(path)).json() as Promise<T>;
}

export async function post<T>(path: string, body: object = {}): Promise<T> {
  const reply = await send(path, { method: 'POST', body: JSON.stringify(body), signal: null });
  return reply.json() as Promise<T>;
}
