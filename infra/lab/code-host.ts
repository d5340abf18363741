// What the stand-ins for GitHub and GitLab share: a loopback server, paging, faults and a log of calls.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';

export interface Call {
  method: string;
  /** Still percent-encoded. */
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, and anything else as JSON. */
  body?: unknown;
}

export interface Fault extends Partial<Answer> {
  method?: string;
  path: RegExp;
  /** How many matching calls it hits. The default is all of them. */
  times?: number;
  /** The call takes effect, and only its answer is lost. */
  afterEffect?: boolean;
  /** Runs first, to change something or to hold the answer back. */
  before?: () => unknown;
}

export interface Comment {
  id: number;
  author: string;
  body: string;
  createdAt: string;
  updatedAt: string;
}

export interface PullRequest {
  repository: string;
  number: number;
  state: 'open' | 'closed' | 'merged';
  closedAt: string | null;
  branch: string;
  sha: string;
  labels: string[];
  comments: Comment[];
}

export async function startCodeHost(serve: (call: Call) => Answer) {
  const calls: (Call & { status: number })[] = [];
  const faults = new Set<Fault>();

  async function answer(call: Call): Promise<Answer> {
    const fault = [...faults].find(
      ({ method = call.method, path }) => method === call.method && path.test(call.url.pathname),
    );
    if (fault?.times !== undefined && --fault.times === 0) faults.delete(fault);
    await fault?.before?.();
    if (!fault?.status) return serve(call);
    if (fault.afterEffect) serve(call);
    return { body: { message: 'The lab injected this.' }, ...fault, status: fault.status };
  }

  const server = createServer((request, response) => {
    void text(request).then(async (sent) => {
      const { method = '', headers: given } = request;
      const call = { method, url: new URL(url + request.url), headers: given, body: sent };
      const { status, headers, body } = await answer(call);
      calls.push({ ...call, status });
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(typeof body === 'string' ? body : JSON.stringify(body));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    /** Every call that was answered, in order. */
    calls: () => [...calls],
    /** Returns a function that lifts the fault. */
    inject: (fault: Fault): (() => void) => {
      faults.add(fault);
      return () => void faults.delete(fault);
    },
    async stop() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
}

export const now = () => new Date().toISOString().replace(/\.\d+Z$/, 'Z');

export function createPullRequests() {
  const all: PullRequest[] = [];
  let lastCommentId = 1000;
  const of = (repository: string) =>
    all.filter((one) => one.repository.toLowerCase() === repository.toLowerCase());
  const find = (repository: string, number: number) =>
    of(repository).find((one) => one.number === number);
  return {
    of,
    find,
    /** Creates a pull request, or changes it. A new one is open, on the branch `pr-NUMBER`. */
    set: (repository: string, number: number, changes: Partial<PullRequest> = {}): PullRequest => {
      const fresh = { state: 'open' as const, branch: `pr-${number}`, sha: 'a'.repeat(40) };
      const known = find(repository, number);
      const pull = known ?? {
        repository,
        number,
        ...fresh,
        closedAt: null,
        labels: [],
        comments: [],
      };
      if (!known) all.push(pull);
      if (changes.state) pull.closedAt = changes.state === 'open' ? null : now();
      return Object.assign(pull, changes);
    },
    comment: (pull: PullRequest, author: string, body: string): Comment => {
      const comment = { id: ++lastCommentId, author, body, createdAt: now(), updatedAt: now() };
      pull.comments.push(comment);
      return comment;
    },
  };
}

/** One page of a list, by `page` and `per_page`, with the `Link` header that both hosts send. */
export function paged({ url }: Call, items: unknown[], defaultSize: number): Answer {
  const size = Math.min(100, Number(url.searchParams.get('per_page')) || defaultSize);
  const page = Number(url.searchParams.get('page')) || 1;
  const next = new URL(url);
  next.searchParams.set('page', `${page + 1}`);
  const headers = page * size < items.length ? { link: `<${next.href}>; rel="next"` } : undefined;
  return { status: 200, headers, body: items.slice((page - 1) * size, page * size) };
}

/** The `body` field of a request that writes a comment, if it has a usable one. */
export function commentText({ body: sent }: Call, longest: number): string | undefined {
  try {
    const { body } = JSON.parse(sent) as { body?: unknown };
    return typeof body === 'string' && body.trim() && body.length <= longest ? body : undefined;
  } catch {
    return undefined;
  }
}

/** A number that stands for a user, as both hosts give each one. */
export const userId = (name: string) => crc32(name);
