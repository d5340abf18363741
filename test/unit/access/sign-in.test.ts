import cookie from '@fastify/cookie';
import { jest } from '@jest/globals';
import { fastify } from 'fastify';
import { SealedCookies } from '../../../api/oidc/cookies.ts';
import { Provider } from '../../../api/oidc/provider.ts';
import { signInRoutes } from '../../../api/routes/sign-in.ts';
import { CLIENT, startIssuer } from '../../support/issuer.ts';

const PUBLIC_URL = 'https://unwind.example';
let issuer;
beforeAll(async () => (issuer = await startIssuer(PUBLIC_URL)));
afterAll(() => issuer.stop());

async function signIn(settings) {
  const provider = new Provider({
    name: 'company',
    issuer: issuer.url,
    algorithms: ['RS256'],
    signIn: { ...CLIENT, scopes: [] },
    ...settings(),
  });
  const { url, checks } = await provider.authorize(`${PUBLIC_URL}/auth/callback`);
  return provider.redeem(await issuer.authorize(url.href, 'person'), checks);
}

test('a sign-in gives the claims of the ID token', async () => {
  expect(await signIn(() => ({}))).toMatchObject({ sub: 'person' });
});

test('the dashes of a client id are sent as they are, for issuers that do not decode them', async () => {
  using fetched = jest.spyOn(globalThis, 'fetch');

  await signIn(() => ({}));

  const [, { headers }] = fetched.mock.calls.find(([url]) => url === `${issuer.url}/token`);
  expect(headers.authorization).toBe(`Basic ${btoa('unwind-page:lab%20secret%2B%25')}`);
});

test.each([
  [
    'a wrong secret',
    () => ({ signIn: { ...CLIENT, clientSecret: 'x', scopes: [] } }),
    401,
    'invalid_client',
  ],
  ['an algorithm that is not configured', () => ({ algorithms: ['ES256'] }), 401, '"alg"'],
  ['an issuer spelled otherwise', () => ({ issuer: `${issuer.url}/` }), 503, 'it calls itself'],
  ['no discovery document', () => ({ issuer: `${issuer.url}/other` }), 503, 'answered 404'],
])('with %s, it fails and names the cause', async (_, settings, status, cause) => {
  await expect(signIn(settings)).rejects.toMatchObject({
    status,
    message: expect.stringContaining(cause),
  });
});

test('behind https, a cookie is bound to the host and hidden from scripts', async () => {
  const cookies = new SealedCookies({ config: { publicUrl: PUBLIC_URL, signingKey: 'key' } });
  const app = await fastify().register(cookie);
  app.get('/', (_, reply) => cookies.write(reply, 'session', {}, 60_000).then(() => ({})));

  const [set] = (await app.inject('/')).cookies;

  expect({ ...set, value: '' }).toEqual({
    name: '__Host-unwind-session',
    value: '',
    maxAge: 60,
    path: '/',
    httpOnly: true,
    secure: true,
    sameSite: 'Lax',
  });
});

test.each([
  ['/sweeps', '/sweeps'],
  ['/report?since=2026-01-01&until=2026-01-31', '/report?since=2026-01-01&until=2026-01-31'],
  ['/teardowns?search=ana%40example.com+pr', '/teardowns?search=ana%40example.com+pr'],
  ['/teardowns?search=two\nlines', '/'],
  ['//elsewhere.example', '/'],
])('a sign-in that begins at %j comes back to %j', async (to, expected) => {
  const app = fastify().setValidatorCompiler(({ schema }) => (data) => ({
    value: schema.parse(data),
  }));
  const beginSignIn = jest.fn(async () => issuer.url);
  signInRoutes(app, { config: {} }, { beginSignIn });

  await app.inject({ url: '/auth/sign-in', query: { issuer: 'company', to } });

  expect(beginSignIn.mock.calls.map(([, , route]) => route)).toEqual([expected]);
});
