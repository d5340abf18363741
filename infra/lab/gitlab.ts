// A loopback stand-in for the parts of GitLab's REST API that Unwind calls.
import {
  commentText,
  createPullRequests,
  now,
  paged,
  startCodeHost,
  userId,
  type Answer,
  type Call,
  type Comment,
  type PullRequest,
} from './code-host.ts';

export const GITLAB_TOKENS = { bot: 'glpat-labBotToken', other: 'glpat-labOtherToken' };
const USERNAMES = new Map([
  [GITLAB_TOKENS.bot, 'unwind-bot'],
  [GITLAB_TOKENS.other, 'other-bot'],
]);
const LONGEST_NOTE = 1_000_000;

const refusal = (status: number, message: string): Answer => ({
  status,
  body: { message: `${status} ${message}` },
});
const NOT_FOUND = refusal(404, 'Not found');

/** A project exists once it has a merge request, and is private. */
export async function startGitLab() {
  const pulls = createPullRequests();
  const rateLimit = { remaining: 2000 };

  function serve(call: Call): Answer {
    const { authorization = '', 'private-token': token } = call.headers;
    const username = USERNAMES.get(String(token ?? authorization.replace(/^Bearer /, '')));
    if (!username) return refusal(401, 'Unauthorized');
    if (rateLimit.remaining-- <= 0)
      return { status: 429, headers: { 'retry-after': '60' }, body: 'Retry later' };
    if (call.url.pathname === '/api/v4/user') return { status: 200, body: userJson(username) };

    // The project's path is one segment, so its slashes must be encoded.
    const [, project = '', rest = ''] =
      /^\/api\/v4\/projects\/([^/]+)(.*)$/.exec(call.url.pathname) ?? [];
    const all = pulls.of(decodeURIComponent(project));
    if (all.length === 0) return refusal(404, 'Project Not Found');
    const route = `${call.method} ${rest.replace(/\d+/g, 'N')}`;
    if (route === 'GET /merge_requests') return paged(call, all.map(mergeRequestJson), 20);
    const [iid, noteId] = (rest.match(/\d+/g) ?? []).map(Number);
    const pull = all.find(({ number }) => number === iid);
    if (!pull) return NOT_FOUND;
    const note = pull.comments.find(({ id }) => id === noteId);
    const body = commentText(call, LONGEST_NOTE);
    switch (route) {
      case 'GET /merge_requests/N':
        return { status: 200, body: mergeRequestJson(pull) };
      case 'GET /merge_requests/N/notes': {
        const notes = pull.comments.map(noteJson);
        return paged(
          call,
          call.url.searchParams.get('sort') === 'asc' ? notes : notes.toReversed(),
          20,
        );
      }
      case 'POST /merge_requests/N/notes':
        if (!body) return refusal(400, 'Bad request');
        return { status: 201, body: noteJson(pulls.comment(pull, username, body)) };
      case 'PUT /merge_requests/N/notes/N':
        if (!note) return NOT_FOUND;
        if (note.author !== username) return refusal(403, 'Forbidden');
        if (!body) return refusal(400, 'Bad request');
        return { status: 200, body: noteJson(Object.assign(note, { body, updatedAt: now() })) };
      default:
        return NOT_FOUND;
    }
  }

  const host = await startCodeHost(serve);
  return {
    ...host,
    /** For `pullRequests` in the config. */
    settings: {
      provider: 'gitlab' as const,
      url: 'https://gitlab.example',
      api: `${host.url}/api/v4`,
      token: GITLAB_TOKENS.bot,
      repositories: ['acme/*'],
    },
    pullRequest: pulls.set,
    comment: pulls.comment,
    rateLimit,
  };
}

const userJson = (username: string) => ({ id: userId(username), username });

function mergeRequestJson({ number, state, closedAt, branch, sha, labels }: PullRequest) {
  return {
    id: 90_000 + number,
    iid: number,
    state: state === 'open' ? 'opened' : state,
    closed_at: state === 'closed' ? closedAt : null,
    merged_at: state === 'merged' ? closedAt : null,
    source_branch: branch,
    sha,
    labels,
  };
}

function noteJson({ id, author, body, createdAt, updatedAt }: Comment) {
  const times = { created_at: createdAt, updated_at: updatedAt };
  return { id, body, author: userJson(author), system: false, ...times };
}
