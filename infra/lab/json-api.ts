// What the stand-ins for JSON APIs share.
import type { IncomingMessage, RequestListener } from 'node:http';
import { text } from 'node:stream/consumers';

// oxlint-disable-next-line typescript/no-explicit-any -- tests reach into a cloud's JSON freely
export type Json = Record<string, any>;

export interface Call {
  method: string;
  /** Decoded, and without the query. */
  path: string;
  query: URLSearchParams;
  headers: Record<string, string | string[] | undefined>;
  body?: Json;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: unknown;
}

export class Refusal extends Error {
  readonly status: number;
  readonly code: string;

  constructor(status: number, code: string, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

export function answering(answer: (call: Call) => Promise<Answer>): RequestListener {
  return (request, response) => {
    void readCall(request)
      .then(answer)
      .catch((error): Answer => ({ status: 501, body: { error: { message: String(error) } } }))
      .then(({ status, headers, body }) => {
        response.writeHead(status, { 'content-type': 'application/json', ...headers });
        response.end(body === undefined ? undefined : JSON.stringify(body));
      });
  };
}

async function readCall(request: IncomingMessage): Promise<Call> {
  const { pathname, searchParams } = new URL(request.url ?? '', 'https://127.0.0.1');
  const { method = '', headers } = request;
  const sent = await text(request);
  const form = headers['content-type']?.includes('form-urlencoded');
  const body = form ? Object.fromEntries(new URLSearchParams(sent)) : sent && JSON.parse(sent);
  return { method, headers, path: decodeURIComponent(pathname), query: searchParams, body };
}
