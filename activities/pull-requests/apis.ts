// Where the REST APIs of GitHub and GitLab differ.
import { z } from 'zod';
import type { CodeHost } from '../../model/config/pull-requests.ts';
import type { PullRequest } from '../../model/pull-requests/link.ts';

export interface Comment {
  id: number;
  author?: string;
  body: string;
  edited: boolean;
}

interface HostApi {
  repositoryPath: (repository: string) => string;
  /** These three follow the repository's path. */
  pullRequestsPath: string;
  commentsPath: (number: number) => string;
  commentPath: (number: number, id: number) => string;
  editMethod: 'PATCH' | 'PUT';
  /** Added to the query that lists comments. */
  oldestFirst: string;
  pullRequest: z.ZodType<{
    number?: number;
    state: 'open' | 'closed' | 'merged';
    closedAt?: string;
  }>;
  comment: z.ZodType<Comment>;
  userName: z.ZodType<string>;
}

/** For a field that Unwind can do without. */
const optional = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
const text = optional(z.string());
const closing = { closed_at: text, merged_at: text };
const comment = z.object({ id: z.int(), body: text, created_at: text, updated_at: text });
const commentOf = ({ id, body = '', created_at, updated_at }: z.infer<typeof comment>) => ({
  id,
  body,
  // The two stamps of a new comment can be milliseconds apart.
  edited: Date.parse(updated_at ?? '') - Date.parse(created_at ?? '') >= 1000,
});
const githubUser = z.object({ login: z.string() }).transform(({ login }) => login);
const gitlabUser = z.object({ username: z.string() }).transform(({ username }) => username);

export const APIS: Record<CodeHost['provider'], HostApi> = {
  github: {
    repositoryPath: (repository) => `/repos/${repository}`,
    pullRequestsPath: '/pulls',
    commentsPath: (number) => `/issues/${number}/comments`,
    commentPath: (_, id) => `/issues/comments/${id}`,
    editMethod: 'PATCH',
    oldestFirst: '',
    pullRequest: z
      .object({ number: z.int().optional(), state: z.enum(['open', 'closed']), ...closing })
      .transform(({ number, state, closed_at, merged_at }) => ({
        number,
        state: state === 'closed' && merged_at ? 'merged' : state,
        closedAt: merged_at ?? closed_at,
      })),
    comment: comment
      .extend({ user: optional(githubUser) })
      .transform((one) => ({ ...commentOf(one), author: one.user })),
    userName: githubUser,
  },
  gitlab: {
    repositoryPath: (repository) => `/projects/${encodeURIComponent(repository)}`,
    pullRequestsPath: '/merge_requests',
    commentsPath: (number) => `/merge_requests/${number}/notes`,
    commentPath: (number, id) => `/merge_requests/${number}/notes/${id}`,
    editMethod: 'PUT',
    oldestFirst: '&order_by=created_at&sort=asc',
    pullRequest: z
      .object({
        iid: z.int().optional(),
        state: z.enum(['opened', 'locked', 'closed', 'merged']),
        ...closing,
      })
      .transform(({ iid, state, closed_at, merged_at }) => ({
        number: iid,
        // It is locked while a merge is tried, which may yet fail.
        state: state === 'opened' || state === 'locked' ? 'open' : state,
        closedAt: merged_at ?? closed_at,
      })),
    comment: comment
      .extend({ author: optional(gitlabUser) })
      .transform((one) => ({ ...commentOf(one), author: one.author })),
    userName: gitlabUser,
  },
};

export function apiOf({ host, repository }: PullRequest) {
  const api = APIS[host.provider];
  return { api, base: api.repositoryPath(repository) };
}
