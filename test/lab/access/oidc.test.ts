import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SignJWT, UnsecuredJWT } from 'jose';
import { answers, freePort, startProgram } from '../../../infra/lab/process.ts';
import { cliPath, labEnv, startUnwind, type LabServer } from '../../../infra/lab/unwind.ts';
import { CLIENT, restartWithIssuers, startIssuer } from '../../support/issuer.ts';
import { send } from '../../support/shell.ts';

const PAGE = { 'x-unwind-page': '1' };
let company, pipelines, second, secondUrl: string, down: string, server: LabServer;

beforeAll(async () => {
  server = await startUnwind({});
  const publicUrl = server.url;
  const groups = [...Array.from({ length: 500 }, (_, n) => `group-number-${n}`), 'platform'];
  company = await startIssuer(publicUrl, { person: { groups }, guest: { groups: ['sales'] } });
  pipelines = await startIssuer(publicUrl);
  down = `http://127.0.0.1:${await freePort()}`;
  const rules = [{ claims: { groups: ['platform', 'sre'] }, roles: ['approver'] }];
  const forPipelines = [
    {
      claims: { repository_owner_id: 42, ref: 'refs/pull/*' },
      roles: ['requester'],
      namespaces: ['pr-*'],
    },
    { claims: { client_id: CLIENT.clientId }, roles: ['viewer'] },
  ];
  const oidc = [
    { name: 'company', issuer: company.url, audience: 'unwind', signIn: CLIENT, rules },
    { name: 'pipelines', issuer: pipelines.url, audience: 'unwind', rules: forPipelines },
    { name: 'down', issuer: down, audience: 'unwind', rules },
  ];
  await restartWithIssuers(server, oidc);

  const file = join(server.folder, 'second.yaml');
  secondUrl = `http://127.0.0.1:${await freePort()}`;
  const shared = {
    publicUrl,
    auth: { oidc },
    temporal: server.temporal(),
    dataDir: server.dataDir,
  };
  writeFileSync(
    file,
    JSON.stringify({
      ...shared,
      listen: new URL(secondUrl).host,
      limits: { requestsPerMinute: 20 },
    }),
  );
  second = await startProgram(process.execPath, [cliPath(), 'api', '--config', file], {
    log: join(server.folder, 'second.log'),
    env: labEnv(),
    ready: () => answers(`${secondUrl}/readyz`),
  });
});
afterAll(async () => {
  await second?.stop('SIGTERM');
  await server?.stop();
  company?.stop();
  pipelines?.stop();
});

const me = (sent, url = server.url) => send(`${url}/v1/me`, 'GET', sent);
const cookieOf = ({ headers }) => headers['set-cookie'][0].split(';')[0];

describe('bearer tokens', () => {
  const member = { sub: 'person', groups: ['sre'] };

  test("the library's own access token is accepted", async () => {
    const { json } = await me({ token: await pipelines.clientToken() });
    expect(json).toMatchObject({ name: `pipelines:${CLIENT.clientId}`, roles: ['viewer'] });
  });

  test("claims give the roles of their own issuer's rules, under that issuer's name", async () => {
    const claims = { ...member, repository_owner_id: '42', ref: 'refs/pull/7/merge' };
    expect((await me({ token: await company.sign(claims) })).json).toMatchObject({
      name: 'company:person',
      roles: ['approver'],
    });
    expect((await me({ token: await pipelines.sign(claims) })).json).toMatchObject({
      name: 'pipelines:person',
      grants: [{ roles: ['requester'], namespaces: ['pr-*'] }],
    });
    expect(
      (await me({ token: await pipelines.sign({ ...claims, repository_owner_id: '421' }) })).status,
    ).toBe(403);
  });

  const unsigned = () => ({ ...member, iss: company.url, aud: 'unwind', exp: 2 ** 32 });
  test.each<[string, () => string | Promise<string>]>([
    ['for another audience', () => company.sign({ ...member, aud: 'other' })],
    ['that has expired', () => company.sign({ ...member, exp: 1000 })],
    ['that never expires', () => company.sign({ ...member, exp: undefined })],
    ['with no subject', () => company.sign({ ...member, sub: undefined })],
    ["under another issuer's key", () => pipelines.sign({ ...member, iss: company.url })],
    ['from an unknown issuer', () => company.sign({ ...member, iss: `${company.url}/other` })],
    ['with no signature', () => new UnsecuredJWT(unsigned()).encode()],
    [
      'with HS256',
      () => new SignJWT(unsigned()).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.alloc(32)),
    ],
  ])('one %s is 401', async (_, make) => {
    expect((await me({ token: await make() })).status).toBe(401);
  });

  test('an issuer that is down gives 503, not 401', async () => {
    const { status, json } = await me({ token: await company.sign({ ...member, iss: down }) });
    expect([status, json.detail]).toEqual([503, expect.stringContaining('The issuer down')]);
  });

  test('a caller over the rate limit is told when to come back, and others go on', async () => {
    const token = await company.sign({ ...member, sub: 'busy' });
    const replies = await Promise.all(Array.from({ length: 40 }, () => me({ token }, secondUrl)));
    const refused = replies.find(({ status }) => status === 429);
    expect(refused?.headers['retry-after']).toMatch(/^[1-3]$/);
    expect((await me({ token: await company.sign(member) }, secondUrl)).status).toBe(200);
  });
});

describe('signing in', () => {
  async function begin(account: string, to = '/sweeps', alter = (url: string) => url) {
    const begun = await send(`${server.url}/auth/sign-in?issuer=company&to=${to}`, 'GET');
    const callback = await company.authorize(alter(begun.headers.location), account);
    return { callback, headers: { cookie: cookieOf(begun) } };
  }
  const finish = ({ callback, headers }, url = server.url) =>
    send(`${url}/auth/callback${callback.search}`, 'GET', { headers });

  test('it can begin on one server and end on another, and both know the session', async () => {
    const attempt = await begin('person');
    const finished = await finish(attempt, secondUrl);
    expect(finished.headers.location).toBe(`${server.url}/#/sweeps`);
    const cookie = cookieOf(finished);
    expect(cookie.length).toBeLessThan(1000);
    for (const url of [server.url, secondUrl]) {
      expect((await me({ headers: { cookie, ...PAGE } }, url)).json).toMatchObject({
        name: 'company:person',
        roles: ['approver'],
      });
    }
    expect((await finish(attempt)).status).toBe(401);
    expect(server.output() + second.output()).not.toContain(
      attempt.callback.searchParams.get('code'),
    );
  });

  test("a session counts only from Unwind's own page, and only unaltered", async () => {
    const attempt = await begin('person', '//elsewhere.example');
    const finished = await finish(attempt);
    expect(finished.headers.location).toBe(`${server.url}/#/`);
    const cookie = cookieOf(finished);
    const status = async (headers) => (await me({ headers })).status;
    expect(await status({ cookie })).toBe(403);
    expect(await status({ cookie, ...PAGE, 'sec-fetch-site': 'same-site' })).toBe(403);
    expect(await status({ cookie: `${cookie.slice(0, -6)}AAAAAA`, ...PAGE })).toBe(401);
    expect(
      await status({ cookie: attempt.headers.cookie.replace(/^[^=]+/, 'unwind-session'), ...PAGE }),
    ).toBe(401);
  });

  test('a callback for another browser, attempt, nonce or issuer signs nobody in', async () => {
    const [one, two, mixed] = await Promise.all([
      begin('person'),
      begin('person'),
      begin('person'),
    ]);
    const stale = await begin('person', '/', (url) => url.replace('nonce=', 'nonce=other'));
    mixed.callback.searchParams.set('iss', pipelines.url);
    two.callback.searchParams.set('code', one.callback.searchParams.get('code'));
    const replies = await Promise.all(
      [{ ...one, headers: two.headers }, two, stale, mixed].map((each) => finish(each)),
    );
    expect(replies.map(({ status }) => status)).toEqual([400, 401, 401, 400]);
    expect(replies.flatMap(({ headers }) => headers['set-cookie'] ?? [])).toEqual([]);
  });

  test('someone whom no rule names is told so', async () => {
    const { status, text } = await finish(await begin('guest'));
    expect([status, text]).toEqual([403, expect.stringContaining('gives company:guest a role')]);
  });
});
