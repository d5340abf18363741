import { inspect } from 'node:util';
import { examineAccount } from '../../../activities/doctor/cloud.ts';
import { createClouds } from '../../../activities/providers/clouds.ts';
import { PROVIDERS } from '../../../activities/providers/index.ts';
import {
  CLOUDFLARE_TOKENS,
  failure,
  startCloudflare,
} from '../../../infra/lab/cloudflare/index.ts';
import { configSchema } from '../../../model/config/config.ts';
import { check } from '../../../model/input/check.ts';
import { dnsDriver, existing } from '../../support/dns-driver.ts';

let cloudflare, records, dns;
beforeEach(async () => {
  cloudflare = await startCloudflare();
  records = cloudflare
    .zone('ex.com', 'dev')
    .publish('web.ex.com', '198.18.0.1', 'ingress/pr-1/web');
  dns = await dnsDriver(cloudflare.account, ['ex.com']);
});
afterEach(() => cloudflare.stop());

describe('the config', () => {
  const configWith = (account, cluster = {}) =>
    check(configSchema(PROVIDERS), {
      accounts: { cf: { provider: 'cloudflare', token: 'sesame', ...account } },
      clusters: { preview: { inCluster: true, ...cluster } },
    });

  test("trims a token that was read from a file, and an endpoint's last slash", () => {
    const { cf } = configWith({ token: 'sesame\n', endpoint: 'https://cf.example/v4/' }).accounts;
    expect(cf).toMatchObject({ token: 'sesame', endpoint: 'https://cf.example/v4' });
  });

  test.each([
    [{ endpoint: 'http://cf.example/client/v4' }, {}, /endpoint.*must be an https URL/],
    [{ token: 'open sesame' }, {}, /token.*no spaces/],
    [
      {},
      { cloud: { account: 'cf', clusterName: 'a' } },
      /cloud.account.*cloudflare account, which has no cloud resources/,
    ],
  ])('refuses %j %j', (account, cluster, message) => {
    expect(() => configWith(account, cluster)).toThrow(message);
    expect(() => configWith(account, cluster)).not.toThrow('sesame');
  });
});

describe('doctor', () => {
  const examine = (token) => {
    const cf = { ...cloudflare.account, token };
    return examineAccount('cf', cf, createClouds({ cf }));
  };

  test.each(['user', 'account'])(
    'accepts a token of the %s, and warns of its end',
    async (kind) => {
      expect(await examine(CLOUDFLARE_TOKENS[kind])).toMatchObject([
        { check: 'credentials', status: 'ok' },
        { check: 'token', status: 'ok', detail: expect.stringContaining(`The ${kind} token`) },
        { check: 'write permissions' },
      ]);
      cloudflare.tuning.tokenExpiresOn = new Date(Date.now() + 86_400_000).toISOString();
      expect((await examine(CLOUDFLARE_TOKENS[kind]))[1].status).toBe('warning');
    },
  );

  test("gives Cloudflare's reason for refusing a token", async () => {
    expect(await examine('wrong')).toMatchObject([
      { status: 'failed', detail: expect.stringContaining('Invalid access token (code 9109)') },
    ]);
  });
});

describe('requests', () => {
  const { user: token } = CLOUDFLARE_TOKENS;

  test.each([
    [failure(403, 10_000, `No such token: ${token}`), 'No such token: ***'],
    [{ status: 400, body: `<p>Proxy saw Bearer ${token}</p>` }, 'Proxy saw Bearer ***'],
    [failure(200, 1001, 'Not so'), 'Not so (code 1001)'],
    [{ status: 200, body: '<html>Sign in</html>' }, 'Check the endpoint'],
  ])('%j is an error without the token', async (answer, said) => {
    cloudflare.inject({ path: /dns_records/, ...answer });
    const error = await dns.observe().catch((it) => it);
    expect(error.message).toContain(said);
    expect(inspect(error)).not.toContain(token);
  });

  test('a redirect is not followed', async () => {
    const location = `${cloudflare.url}/elsewhere`;
    cloudflare.inject({ path: /zones/, status: 307, headers: { location } });
    await expect(dns.observe()).rejects.toThrow('redirect');
    expect(cloudflare.calls()).toHaveLength(1);
  });

  test('a passing failure and a short throttle are tried again', async () => {
    cloudflare.inject({ path: /zones$/, status: 503, times: 1 });
    cloudflare.inject({ path: /records/, status: 429, headers: { 'retry-after': '0' }, times: 2 });
    await dns.tearDown();
    expect(await existing(records)).toEqual([false, false]);
  });

  test('nothing is sent during a long block, and the error says when it ends', async () => {
    const seen = await dns.observe();
    cloudflare.rateLimit.requests = 0;
    await expect(dns.observe()).rejects.toThrow(/throttling.*Nothing more is sent until 2/);
    const sent = cloudflare.calls().length;
    await expect(dns.apply(seen)).rejects.toMatchObject({ statusCode: 429 });
    expect(cloudflare.calls()).toHaveLength(sent);
  });

  test('a token that may only read is refused in the words of Cloudflare', async () => {
    dns = await dnsDriver({ ...cloudflare.account, token: CLOUDFLARE_TOKENS.readOnly }, ['ex.com']);
    await expect(dns.tearDown()).rejects.toThrow(/403.*Authentication error/);
    expect(await existing(records)).toEqual([true, true]);
  });
});
