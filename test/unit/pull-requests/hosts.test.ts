import { examineCodeHost } from '../../../activities/doctor/pull-requests.ts';
import { updateComment } from '../../../activities/pull-requests/comment.ts';
import { statusDoc } from '../../../activities/pull-requests/documents.ts';
import { withPullRequests } from '../../../activities/pull-requests/states.ts';
import { GITHUB_TOKENS, startGitHub } from '../../../infra/lab/github.ts';
import { GITLAB_TOKENS, startGitLab } from '../../../infra/lab/gitlab.ts';
import { commentText } from '../../../model/pull-requests/comment.ts';
import { Config } from '../../../worker/config.ts';
import { memoryArchive } from '../../support/memory-archive.ts';

const PROVIDERS = {
  github: { start: startGitHub, middle: 'pull' },
  gitlab: { start: startGitLab, middle: '-/merge_requests' },
};
const COMMENTS = /comments|notes/;
let host, elsewhere, context, urlOf;

function configure(settings = {}) {
  context.config = Config.parse({
    publicUrl: 'https://unwind.example',
    clusters: { preview: { inCluster: true } },
    janitor: { clusters: ['preview'] },
    pullRequests: [{ ...host.settings, ...settings }],
  });
}

async function start(provider) {
  [host, elsewhere] = await Promise.all([PROVIDERS[provider].start(), startGitHub()]);
  urlOf = (number, repository = 'acme/shop') =>
    `${host.settings.url}/${repository}/${PROVIDERS[provider].middle}/${number}`;
  context = { archive: memoryArchive(), signal: new AbortController().signal };
  configure();
}

afterEach(async () => {
  await Promise.all([host.stop(), elsewhere.stop()]);
  expect(elsewhere.calls()).toEqual([]);
});

async function statesOf(...urls) {
  const candidates = urls.map((url, index) => ({
    kind: 'namespace',
    cluster: 'preview',
    name: `pr-${index}`,
    labels: {},
    annotations: { 'unwind/pull-request': url },
    now: Date.now(),
  }));
  return (await withPullRequests(context, candidates)).map(({ pullRequest }) => pullRequest);
}

async function report(state, name = 'pr-7', url = urlOf(7)) {
  const status = { teardownId: 'td-1', name, cluster: 'preview', state };
  await context.archive.write(statusDoc(url, name), status);
  await updateComment(context, url);
}

const writes = () => host.calls().filter(({ method }) => method !== 'GET');

describe.each(Object.keys(PROVIDERS))('on %s', (provider) => {
  let pull;
  beforeEach(async () => {
    await start(provider);
    pull = host.pullRequest('acme/shop', 7, { state: 'closed' });
  });

  test('each state is read, once for each pull request', async () => {
    host.pullRequest('acme/shop', 8);
    host.pullRequest('acme/shop', 9, { state: 'merged' });

    const states = await statesOf(...[7, 7, 8, 9, 10].map((number) => urlOf(number)));

    expect(states.map(({ state }) => state).join()).toBe('closed,closed,open,merged,unknown');
    expect(host.calls()).toHaveLength(4);
  });

  test('nothing is asked about another repository or host, or without the setting', async () => {
    host.pullRequest('other/shop', 7, { state: 'closed' });
    const urls = [urlOf(7, 'other/shop'), urlOf(7).replace(host.settings.url, elsewhere.url)];

    expect(await statesOf(...urls)).toMatchObject([
      { state: 'unknown', reason: expect.stringContaining('the repository other/shop') },
      { state: 'unknown', reason: expect.stringContaining('a host that is not') },
    ]);
    for (const url of urls) await report('completed', 'pr-7', url);
    context.config.pullRequests = undefined;
    expect(await statesOf(urlOf(7))).toEqual([undefined]);
    expect(host.calls()).toEqual([]);
  });

  test.each([
    ...[202, 301, 307, 401, 403, 404, 410, 429, 500].map((status) => [status, { state: 'closed' }]),
    [200, '<html>Sign in</html>'],
    [200, {}],
    [200, [{ state: 'closed' }]],
    [200, { state: 'archived' }],
    [200, { state: 'closed', number: 8, iid: 8 }],
  ])('%d with %j is not closed, and leads nowhere', async (status, body) => {
    host.inject({ path: /7$/, status, body, headers: { location: elsewhere.url } });

    expect(await statesOf(urlOf(7))).toMatchObject([
      { state: 'unknown', reason: expect.stringContaining(`answered ${status}`) },
    ]);
  });

  test('a reply that echoes the token is not quoted', async () => {
    host.inject({ path: /7$/, status: 400, body: { message: host.settings.token } });

    expect(JSON.stringify(await statesOf(urlOf(7)))).not.toContain(host.settings.token);
  });

  test('a host that keeps limiting the rate is left alone', async () => {
    host.rateLimit.remaining = 0;

    const states = await statesOf(...Array.from({ length: 60 }, (_, n) => urlOf(n + 1)));

    for (const { reason } of states) expect(reason).toContain('rate limit');
    expect(host.calls().length).toBeLessThan(15);
  });

  test('one comment is kept up to date, for all environments', async () => {
    await report('awaiting-approval');
    expect(pull.comments[0].body).toMatch(
      /waiting for approval.*\(https:\/\/unwind.example\/#\/teardowns\/td-1\)/,
    );
    await report('completed');
    await report('incomplete', 'pr-7-docs');

    expect(pull.comments).toHaveLength(1);
    expect(pull.comments[0].body).toMatch(/`pr-7` .*has completed.*`pr-7-docs` .*is incomplete/s);
    expect(pull.comments[0].body).not.toContain('waiting');
    expect(writes()).toHaveLength(3);
  });

  test('a comment whose answer was lost is found on a later page, and a copy is not edited', async () => {
    for (let n = 0; n < 150; n++) host.comment(pull, 'developer', 'Looks good');
    host.inject({ method: 'POST', path: COMMENTS, status: 502, afterEffect: true, times: 1 });
    await expect(report('awaiting-approval')).rejects.toMatchObject({ nonRetryable: false });
    const own = pull.comments.at(-1);
    const copy = Object.assign(pull.comments[0], { body: own.body });

    await report('completed');

    expect(pull.comments).toHaveLength(151);
    expect(own.body).toContain('has completed');
    expect(copy.body).toContain('waiting');
  });

  test('a link to the next page is not followed', async () => {
    const headers = { link: `<${elsewhere.url}/next>; rel="next"` };
    host.inject({ path: COMMENTS, status: 200, body: [{ id: 1, body: 'Hi' }], headers, times: 1 });

    await report('completed');

    expect(host.calls()[1].url.searchParams.get('page')).toBe('2');
    expect(pull.comments).toHaveLength(1);
  });

  test.each([
    ['lags behind', 200],
    ['is not served', 404],
    ['is not allowed', 405],
  ])('there is one comment even if the list of comments %s', async (_, status) => {
    host.inject({ method: 'GET', path: COMMENTS, status, body: [] });

    await report('awaiting-approval');
    await report('completed');

    expect(pull.comments).toMatchObject([{ body: expect.stringContaining('has completed') }]);
  });

  test.each([404, 405, 501])(
    'a lost comment is found by its id and body alone, when /user answers %d',
    async (status) => {
      host.inject({ method: 'POST', path: COMMENTS, status: 502, afterEffect: true, times: 1 });
      await expect(report('awaiting-approval')).rejects.toThrow('502');
      const [{ id, body, createdAt }] = pull.comments;
      const listed = [{ id, body, created_at: createdAt, user: {}, author: {} }];
      host.inject({ method: 'GET', path: COMMENTS, status: 200, body: listed });
      host.inject({ path: /user$/, status });

      await report('completed');

      expect(pull.comments).toMatchObject([{ body: expect.stringContaining('has completed') }]);
    },
  );

  test('a comment that someone deleted is posted again', async () => {
    await report('awaiting-approval');
    pull.comments.length = 0;
    await report('completed');

    expect(pull.comments).toMatchObject([{ body: expect.stringContaining('has completed') }]);
  });

  test('a rate limit is waited out, a 404 is final, and `comment: false` writes nothing', async () => {
    await expect(report('completed', 'pr-8', urlOf(8))).rejects.toMatchObject({
      nonRetryable: true,
    });
    host.rateLimit.remaining = 0;
    const error = await report('completed').catch((thrown) => thrown);
    expect(error.nextRetryDelay).toBeGreaterThanOrEqual(60_000);
    host.rateLimit.remaining = 100;
    configure({ comment: false });
    await report('completed');
    expect(pull.comments).toEqual([]);
  });

  test('doctor tells a good token from a bad one, and names a repository that it cannot read', async () => {
    const examine = async (settings) => {
      configure(settings);
      const checks = await examineCodeHost(context.config, context.config.pullRequests[0]);
      return checks.map(({ check, status }) => `${check} ${status}`);
    };

    expect(await examine({ token: 'wrong' })).toEqual(['token failed']);
    expect(await examine({ repositories: ['acme/shop', 'acme/typo'], comment: false })).toEqual([
      'token ok',
      'acme/shop ok',
      'acme/typo failed',
    ]);
  });
});

describe('on github alone', () => {
  beforeEach(() => start('github'));

  test('an annotation cannot put a comment on an issue', async () => {
    host.pullRequest('acme/shop', 1);
    const issue = host.issue('acme/shop', 7);

    await expect(report('completed')).rejects.toMatchObject({ nonRetryable: true });

    expect(issue.comments).toEqual([]);
  });

  test("an app's token, which has no user, finds its lost comment and no other", async () => {
    configure({ token: GITHUB_TOKENS.app });
    const pull = host.pullRequest('acme/shop', 7);
    const earlier = host.comment(pull, 'developer', 'Looks good');
    host.inject({ method: 'POST', path: COMMENTS, status: 502, afterEffect: true, times: 1 });
    await expect(report('awaiting-approval')).rejects.toThrow('502');
    Object.assign(earlier, { body: pull.comments[1].body, updatedAt: '2099-01-01T00:00:00Z' });
    host.comment(pull, 'developer', earlier.body);

    await report('completed');

    expect(pull.comments.map(({ body }) => body.includes('completed'))).toEqual([
      false,
      true,
      false,
    ]);
  });

  test('a name stays text in a comment, and a drain is not called a teardown', () => {
    const status = { teardownId: 'td-1', cluster: 'preview', state: 'completed', drain: true };

    expect(commentText(context.config, [{ ...status, name: '`\n/close @all <b>' }])).toContain(
      'The drain of `???close??all??b?` on',
    );
  });
});

describe('on gitlab alone', () => {
  beforeEach(() => start('gitlab'));

  test('a project in a subgroup is read, and one that is locked for a merge is open', async () => {
    host.pullRequest('acme/team/shop', 7, { state: 'merged' });
    host.inject({ path: /8$/, status: 200, body: { iid: 8, state: 'locked' } });

    expect(await statesOf(urlOf(7, 'acme/team/shop'), urlOf(8))).toMatchObject([
      { state: 'merged' },
      { state: 'open' },
    ]);
  });

  test("a new account, which may not edit the old one's comment, posts its own once", async () => {
    const pull = host.pullRequest('acme/shop', 7);
    await report('awaiting-approval');
    configure({ token: GITLAB_TOKENS.other });
    await report('running');
    await report('completed');

    expect(pull.comments.map(({ author }) => author)).toEqual(['unwind-bot', 'other-bot']);
    expect(pull.comments[1].body).toContain('has completed');
  });
});
