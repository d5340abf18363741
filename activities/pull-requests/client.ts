// The calls that Unwind makes about one pull request. Each throws a HostError when it cannot tell.
import { z } from 'zod';
import type { CodeHost } from '../../model/config/pull-requests.ts';
import type { PullRequest } from '../../model/pull-requests/link.ts';
import type { PullRequestState } from '../../model/pull-requests/state.ts';
import { apiOf, APIS, type Comment } from './apis.ts';
import { hasAnswered, HostError, NOT_SERVED, request } from './request.ts';

const PAGE_SIZE = 100;
const MOST_PAGES = 100;

export async function readState(pull: PullRequest, signal: AbortSignal): Promise<PullRequestState> {
  const { api, base } = apiOf(pull);
  const reply = api.pullRequest.refine(({ number = pull.number }) => number === pull.number);
  const path = `${base}${api.pullRequestsPath}/${pull.number}`;
  const { state, closedAt } = (await request(pull.host, { path, reply }, signal)).data;
  return state === 'open' ? { state, url: pull.url } : { state, url: pull.url, closedAt };
}

/** Oldest first. It counts the pages itself, since a `Link` header could lead the token anywhere. */
export async function listComments(pull: PullRequest, signal: AbortSignal): Promise<Comment[]> {
  const { api, base } = apiOf(pull);
  const comments = new Map<number, Comment>();
  for (let page = 1; page <= MOST_PAGES; page++) {
    const path = `${base}${api.commentsPath(pull.number)}?per_page=${PAGE_SIZE}&page=${page}${api.oldestFirst}`;
    const { data, headers } = await request(
      pull.host,
      { path, reply: z.array(api.comment) },
      signal,
    );
    const before = comments.size;
    for (const comment of data) comments.set(comment.id, comment);
    const hasNext =
      data.length >= PAGE_SIZE ||
      headers.get('link')?.includes('rel="next"') ||
      headers.get('x-next-page');
    if (!hasNext || comments.size === before) return [...comments.values()];
  }
  throw new HostError(`${pull.url} has more than ${MOST_PAGES} pages of comments.`);
}

/** Returns the new comment's id. */
export async function createComment(pull: PullRequest, body: string, signal: AbortSignal) {
  const { api, base } = apiOf(pull);
  const call = { path: base + api.commentsPath(pull.number), reply: z.object({ id: z.int() }) };
  return (await request(pull.host, { method: 'POST', body: { body }, ...call }, signal)).data.id;
}

export async function editComment(
  pull: PullRequest,
  id: number,
  body: string,
  signal: AbortSignal,
) {
  const { api, base } = apiOf(pull);
  const call = { path: base + api.commentPath(pull.number, id), reply: z.unknown() };
  await request(pull.host, { method: api.editMethod, body: { body }, ...call }, signal);
}

/** Whose token it is. Undefined if the host will not say, as for a GitHub App's. */
export async function tokenUser(host: CodeHost, signal: AbortSignal): Promise<string | undefined> {
  try {
    const reply = APIS[host.provider].userName;
    return (await request(host, { path: '/user', reply }, signal)).data;
  } catch (error) {
    if (hasAnswered(error, 403, ...NOT_SERVED)) return undefined;
    throw error;
  }
}
