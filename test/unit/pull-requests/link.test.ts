import * as fc from 'fast-check';
import { apiOf } from '../../../activities/pull-requests/apis.ts';
import { check } from '../../../model/input/check.ts';
import { parsePullRequest } from '../../../model/pull-requests/link.ts';
import { Config } from '../../../worker/config.ts';

const hostsOf = (...hosts) =>
  check(Config, {
    pullRequests: hosts.map((host) => ({ token: 't', repositories: ['acme/*'], ...host })),
  }).pullRequests;
const hosts = hostsOf(
  { provider: 'github' },
  { provider: 'github', token: 'other', repositories: ['partner/site'] },
  { provider: 'gitlab', url: 'https://git.example/gitlab/' },
);
const PULL = 'https://github.com/acme/shop/pull/7';
const MERGE = 'https://git.example/gitlab/acme/team/shop/-/merge_requests/7';

test.each([
  [{ provider: 'github' }, 'https://api.github.com'],
  [{ provider: 'github', url: 'https://git.example/' }, 'https://git.example/api/v3'],
  [{ provider: 'gitlab' }, 'https://gitlab.com/api/v4'],
  [{ provider: 'gitlab', api: 'http://127.0.0.1:9/api/v4/' }, 'http://127.0.0.1:9/api/v4'],
])('the API of %j is %s', (host, api) => expect(hostsOf(host)[0].api).toBe(api));

test.each([
  [{ provider: 'gitea' }, 'provider'],
  [{ api: 'http://git.example' }, 'api'],
  [{ url: 'http://git.example' }, 'api'],
  [{ api: 'https://git.example/?x=' }, 'api'],
  [{ url: 'github.com' }, 'url'],
  [{ token: ' ' }, 'token'],
  [{ repositories: [] }, 'repositories'],
  [{ repositories: ['acme'] }, 'repositories[0]'],
  [{ repositories: ['https://github.com/acme/shop'] }, 'repositories[0]'],
])('the config %j is refused, naming %s', (host, field) =>
  expect(() => hostsOf({ provider: 'github', ...host })).toThrow(`pullRequests[0].${field}`),
);

test.each([
  [PULL, PULL],
  [` ${PULL}/\n`, PULL],
  [`${PULL}/files?w=1#diff`, PULL],
  ['HTTPS://GitHub.com:443/acme/shop/pull/7', PULL],
  ['https://github.com/ACME/.github/pull/7', 'https://github.com/ACME/.github/pull/7'],
  [`${MERGE}/diffs`, MERGE],
  [MERGE.replace('/-', ''), MERGE],
])('%j names %s', (text, url) =>
  expect(parsePullRequest(text, hosts)).toMatchObject({ url, number: 7 }),
);

test('each repository gets the token of its own entry', () => {
  expect(parsePullRequest('https://github.com/partner/site/pull/1', hosts).host.token).toBe(
    'other',
  );
});

test.each([
  '',
  '7',
  'http://github.com/acme/shop/pull/7',
  'https://github.com:8443/acme/shop/pull/7',
  'https://github.com.other.example/acme/shop/pull/7',
  'https://github.com@other.example/acme/shop/pull/7',
  'https://user:hunter2@github.com/acme/shop/pull/7',
  'https://other.example/https://github.com/acme/shop/pull/7',
  'https://other.example\\@github.com/acme/shop/pull/7',
  'https://g\u0456thub.com/acme/shop/pull/7',
  'https://github.com/other/shop/pull/7',
  'https://github.com/acme-other/shop/pull/7',
  'https://github.com/partner/site2/pull/7',
  'https://github.com/acme/../pull/7',
  'https://github.com/acme/%2e%2e/pull/7',
  'https://github.com/acme/..%2Fother%2Fshop/pull/7',
  'https://github.com/acme/shop/pull/7/../../../../other/shop/pull/7',
  'https://github.com/acme/shop?/pull/7',
  'https://github.com/acme/shop/issues/7',
  'https://github.com/acme/shop/pull/0',
  'https://github.com/acme/shop/pull/7x',
  'https://github.com/acme/shop/pull/99999999999999999999',
  `${PULL}\n${PULL}`,
  'https://github.com/acme/shop/-/merge_requests/7',
  'https://git.example/gitlab2/acme/shop/-/merge_requests/7',
  'https://git.example/gitlab/other/acme/shop/-/merge_requests/7',
  'https://git.example/gitlab/acme/shop/-/blob/main/merge_requests/7',
  `https://github.com/acme/${'a/'.repeat(100_000)}`,
])('annotation %# is not followed, and is not quoted', (text) => {
  expect(parsePullRequest(text, hosts)).toEqual({
    problem: expect.not.stringMatching(/hunter2|https?:/),
  });
});

test('whatever is accepted leads to a configured repository under the configured API', async () => {
  const piece = fc.constantFrom(...'/ / . .. %2e %2f \\ ? # @ : - acme other 7 pull \t'.split(' '));
  const edits = fc.array(fc.tuple(fc.nat(70), piece), { maxLength: 3 });
  let accepted = 0;
  await fc.assert(
    fc.property(fc.constantFrom(PULL, MERGE), edits, (url, inserts) => {
      const text = inserts.reduce((all, [at, one]) => all.slice(0, at) + one + all.slice(at), url);
      const pull = parsePullRequest(text, hosts);
      if ('problem' in pull) return;
      accepted++;
      expect(new URL(pull.host.api + apiOf(pull).base).href).toMatch(
        /^https:\/\/(api\.github\.com\/repos\/acme\/[\w.-]+|git\.example\/gitlab\/api\/v4\/projects\/acme(%2F[\w.-]+)+)$/,
      );
    }),
    { seed: 1, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(500);
});
