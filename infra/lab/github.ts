// A loopback stand-in for the parts of GitHub's REST API that Unwind and Argo CD call.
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

export const GITHUB_TOKENS = { user: 'ghp_labUserToken', app: 'ghs_labInstallationToken' };
const LOGINS = new Map([
  [GITHUB_TOKENS.user, 'unwind-bot'],
  [GITHUB_TOKENS.app, 'unwind[bot]'],
]);
const LONGEST_COMMENT = 65_536;

const refusal = (status: number, message: string): Answer => ({
  status,
  body: { message, documentation_url: 'https://docs.github.com/rest', status: `${status}` },
});
const NOT_FOUND = refusal(404, 'Not Found');

/** A repository exists once it has a pull request. It is private unless `publicRepositories` has it. */
export async function startGitHub({ publicRepositories = [] as string[] } = {}) {
  const pulls = createPullRequests();
  const issues = createPullRequests();
  const rateLimit = { remaining: 5000, resetsInSeconds: 3600 };

  function serve(call: Call): Answer {
    const { authorization, 'user-agent': agent } = call.headers;
    if (!agent) return refusal(403, 'Request forbidden by administrative rules.');
    const login = LOGINS.get(/^(?:bearer|token) (.+)$/i.exec(authorization ?? '')?.[1] ?? '');
    if (authorization && !login) return refusal(401, 'Bad credentials');
    const allowed = rateLimit.remaining > 0;
    if (allowed) rateLimit.remaining--;
    const answer = allowed ? route(call, login) : refusal(403, 'API rate limit exceeded');
    const headers = {
      'x-ratelimit-limit': '5000',
      'x-ratelimit-remaining': `${rateLimit.remaining}`,
      'x-ratelimit-reset': `${Math.ceil(Date.now() / 1000) + rateLimit.resetsInSeconds}`,
    };
    return { ...answer, headers: { ...headers, ...answer.headers } };
  }

  function route(call: Call, login?: string): Answer {
    // GitHub Enterprise Server has the same API under this prefix.
    const path = call.url.pathname.replace(/^\/api\/v3/, '');
    if (!login && (path === '/user' || call.method !== 'GET'))
      return refusal(401, 'Requires authentication');
    if (path === '/rate_limit') return { status: 200, body: { rate: { limit: 5000 } } };
    if (path === '/user' && login)
      return login.endsWith('[bot]')
        ? refusal(403, 'Resource not accessible by integration')
        : { status: 200, body: userJson(login) };

    const [, repository = '', rest = ''] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(path) ?? [];
    const all = pulls.of(repository);
    if (!publicRepositories.includes(repository) && (!login || all.length === 0)) return NOT_FOUND;
    const number = Number(/\d+/.exec(rest)?.[0]);
    const pull = pulls.find(repository, number);
    // Issues and pull requests share their numbers, and the paths for comments.
    const issue = pull ?? issues.find(repository, number);
    const comment = all.flatMap(({ comments }) => comments).find(({ id }) => id === number);
    const body = commentText(call, LONGEST_COMMENT);
    switch (`${call.method} ${rest.replace(/\d+/, 'N')}`) {
      case 'GET ':
        return { status: 200, body: { full_name: repository } };
      case 'GET /pulls': {
        const wanted = call.url.searchParams.get('state') ?? 'open';
        const listed = all.map(pullJson).filter(({ state }) => ['all', state].includes(wanted));
        return paged(call, listed.toReversed(), 30);
      }
      case 'GET /pulls/N':
        if (!pull) return NOT_FOUND;
        return { status: 200, body: { ...pullJson(pull), merged: pull.state === 'merged' } };
      case 'GET /issues/N/comments':
        return issue ? paged(call, issue.comments.map(commentJson), 30) : NOT_FOUND;
      case 'POST /issues/N/comments':
        if (!issue || !login) return NOT_FOUND;
        if (!body) return refusal(422, 'Validation Failed');
        return { status: 201, body: commentJson(pulls.comment(issue, login, body)) };
      // Whoever may write to a repository may edit anyone's comment in it.
      case 'PATCH /issues/comments/N':
        if (!comment) return NOT_FOUND;
        if (!body) return refusal(422, 'Validation Failed');
        return {
          status: 200,
          body: commentJson(Object.assign(comment, { body, updatedAt: now() })),
        };
      default:
        return NOT_FOUND;
    }
  }

  const host = await startCodeHost(serve);
  return {
    ...host,
    /** For `pullRequests` in the config. */
    settings: {
      provider: 'github' as const,
      url: 'https://github.example',
      api: host.url,
      token: GITHUB_TOKENS.user,
      repositories: ['acme/*'],
    },
    pullRequest: pulls.set,
    issue: issues.set,
    comment: pulls.comment,
    rateLimit,
  };
}

const userJson = (login: string) => ({
  login,
  id: userId(login),
  type: login.endsWith('[bot]') ? 'Bot' : 'User',
});

function pullJson({ repository, number, state, closedAt, branch, sha, labels }: PullRequest) {
  return {
    number,
    html_url: `https://github.example/${repository}/pull/${number}`,
    state: state === 'open' ? 'open' : 'closed',
    title: `Change ${number}`,
    user: userJson('developer'),
    labels: labels.map((name) => ({ name })),
    closed_at: closedAt,
    merged_at: state === 'merged' ? closedAt : null,
    head: { ref: branch, sha },
    base: { ref: 'main', sha: 'b'.repeat(40) },
  };
}

function commentJson({ id, author, body, createdAt, updatedAt }: Comment) {
  return { id, body, user: userJson(author), created_at: createdAt, updated_at: updatedAt };
}
