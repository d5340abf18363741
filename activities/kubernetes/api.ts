import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest, type RequestOptions } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../model/errors.ts';
import { parseExactJson } from '../../model/exact-json.ts';
import { shorten } from '../../model/text.ts';
import { untilAborted } from '../until-aborted.ts';

/** The API server answered, with an error. */
export class KubeError extends Error {
  readonly status: number;
  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** No answer came. For a write, that leaves open whether it happened. */
export class Unreachable extends Error {}

export class AnswerTooLarge extends Error {}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

export interface Credentials {
  server: string;
  /** The host of the proxy that requests go through. */
  proxy?: string;
  /** Headers and TLS settings, fresh enough for one request. */
  options(): Promise<RequestOptions>;
  /** The server has answered 401, so the next request needs new ones. */
  rejected?(): void;
}

export interface Call {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  query?: Record<string, string | undefined>;
  accept?: string;
  body?: unknown;
  signal?: AbortSignal;
  /** Past this, the answer is dropped unread, with AnswerTooLarge. */
  mostBytes?: number;
  onSize?: (bytes: number) => void;
}

const REQUESTS_AT_ONCE = 24;
const TIMEOUT_MS = 40_000;
const CONNECT_TIMEOUT_MS = 10_000;
const ATTEMPTS = 4;

/** One cluster's API, with one limit on concurrent requests that all teardowns share. */
export class KubeApi {
  readonly server: string;
  readonly #credentials: Credentials;
  readonly #limit = pLimit(REQUESTS_AT_ONCE);
  #clockOffset = 0;

  constructor(credentials: Credentials) {
    this.server = credentials.server.replace(/\/$/, '');
    this.#credentials = credentials;
  }

  /** The API server's time, never ahead of it. */
  get now(): number {
    return Date.now() + this.#clockOffset;
  }

  /** Reads and dry runs are tried again after a passing fault; a write only if it was turned away unread. */
  async call<T>(path: string, call: Call = {}): Promise<T> {
    const changesNothing = (call.method ?? 'GET') === 'GET' || !!call.query?.dryRun;
    for (let attempt = 1; ; attempt++) {
      let pauseMs = 100 * 2 ** attempt;
      try {
        return await this.#limit(async () => {
          const response = await this.#send(path, call);
          const body = await text(this.#chunks(response, call));
          if (isSuccess(response)) return parse<T>(body, path);
          pauseMs = Math.max(
            pauseMs,
            1000 * Math.min(60, Number(response.headers['retry-after']) || 0),
          );
          throw errorFrom(response, body);
        });
      } catch (error) {
        const passing =
          hasStatus(error, 429) ||
          (changesNothing && (hasStatus(error, 500, 502, 503, 504) || isReset(error)));
        if (!passing || attempt === ATTEMPTS || /webhook/.test(messageOf(error))) throw error;
        await sleep(pauseMs, undefined, { signal: call.signal });
      }
    }
  }

  /** A long-lived response, such as a watch. It takes no place under the limit. */
  async stream(path: string, call: Call & { signal: AbortSignal }): Promise<IncomingMessage> {
    const response = await this.#send(path, call, call.signal);
    if (!isSuccess(response)) throw errorFrom(response, await text(response));
    return response;
  }

  async #send(path: string, call: Call, until?: AbortSignal): Promise<IncomingMessage> {
    const { method = 'GET', query = {}, accept = 'application/json', body, signal } = call;
    signal?.throwIfAborted();
    const url = new URL(this.server + path);
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, value);
    const options = await this.#credentials.options();
    // It starts only now, since a person may have been answering a credential plugin.
    const deadline = until ?? AbortSignal.timeout(TIMEOUT_MS);
    const payload = body === undefined ? undefined : JSON.stringify(body);
    const headers = Object.assign(
      { accept, 'user-agent': 'unwind' },
      options.headers,
      payload && {
        'content-type': method === 'PATCH' ? 'application/json-patch+json' : 'application/json',
        'content-length': Buffer.byteLength(payload),
      },
    );
    // A write that has left is seen through, so that the receipt knows what became of it.
    const abort = signal && method === 'GET' ? AbortSignal.any([signal, deadline]) : deadline;
    const answer = new Promise<IncomingMessage>((done, fail) => {
      const send = url.protocol === 'http:' ? plainRequest : secureRequest;
      const request = send(url, { ...options, method, headers, signal: abort }, done).on(
        'error',
        fail,
      );
      request.on('socket', (socket) => {
        if (!socket.connecting) return;
        const timer = setTimeout(
          () => request.destroy(new Error('connect timed out')),
          CONNECT_TIMEOUT_MS,
        );
        socket.once('connect', () => clearTimeout(timer)).once('close', () => clearTimeout(timer));
      });
      request.end(payload);
    });
    // A request ignores its signal until it has a socket, which a silent proxy never gives it.
    const response = await untilAborted(answer, abort).catch((error: unknown) =>
      this.#unreachable(error, call),
    );
    if (response.statusCode === 401) this.#credentials.rejected?.();
    this.#syncClock(Date.parse(response.headers.date ?? ''));
    return response;
  }

  async *#chunks(response: IncomingMessage, call: Call): AsyncGenerator<Buffer> {
    let bytes = 0;
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        if ((bytes += chunk.length) > (call.mostBytes ?? Infinity)) break;
        yield chunk;
      }
    } catch (error) {
      this.#unreachable(error, call);
    }
    if (bytes > (call.mostBytes ?? Infinity)) throw new AnswerTooLarge();
    call.onSize?.(bytes);
  }

  /** The header has whole seconds, so the local clock is used for as long as it agrees with it. */
  #syncClock(stamp: number): void {
    if (Number.isNaN(stamp)) return;
    const local = Date.now();
    this.#clockOffset = local >= stamp && local < stamp + 2000 ? 0 : stamp - local;
  }

  #unreachable(cause: unknown, { signal }: Call): never {
    signal?.throwIfAborted();
    const { proxy } = this.#credentials;
    const where = proxy ? `${this.server}, through the proxy ${proxy},` : this.server;
    throw new Unreachable(`The API server at ${where} does not answer: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function isSuccess({ statusCode = 0 }: IncomingMessage): boolean {
  return statusCode >= 200 && statusCode < 300;
}

function isReset(error: unknown): boolean {
  return (
    error instanceof Unreachable && (error.cause as NodeJS.ErrnoException).code === 'ECONNRESET'
  );
}

function parse<T>(body: string, path: string): T {
  try {
    return parseExactJson(body) as T;
  } catch {
    // JSON.parse's own message quotes the text, which could be a Secret's.
    throw new Error(`The API server's answer for ${path} is not JSON`);
  }
}

function errorFrom({ statusCode = 0, statusMessage }: IncomingMessage, body: string): KubeError {
  let message = `${statusCode} ${statusMessage}`;
  try {
    message = (JSON.parse(body) as { message?: string }).message ?? message;
  } catch {
    message = `${message}: ${body.trim()}`;
  }
  return new KubeError(statusCode, shorten(message, 1000));
}
