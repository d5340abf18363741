import {
  allowsSelfApproval,
  createAuthenticator,
  listenAddress,
  requireRole,
} from '../../../api/auth.ts';
import { AuthSettings } from '../../../model/config/auth.ts';

const auth = AuthSettings.parse({ tokens: [{ name: 'ci', roles: ['requester'], token: 'abc\n' }] });

describe('with tokens', () => {
  const authenticate = createAuthenticator(auth);

  test('a known token gives its name and roles, and nothing else', async () => {
    const principal = await authenticate({ headers: { authorization: 'bearer abc' } });
    expect(principal).toEqual({
      name: 'ci',
      roles: ['requester'],
      grants: [{ roles: ['requester'] }],
    });
  });

  test.each([undefined, 'Bearer', 'Bearer ab', 'Bearer abcd', 'Basic abc', 'abc'])(
    '%j is 401',
    async (authorization) => {
      await expect(authenticate({ headers: { authorization } })).rejects.toMatchObject({
        status: 401,
      });
    },
  );

  test('a requester can view but not approve', () => {
    const ci = { name: 'ci', roles: ['requester' as const] };
    expect(() => requireRole(ci, ['viewer'])).not.toThrow();
    expect(() => requireRole(ci, ['approver'])).toThrow('needs the approver role');
  });

  test('nobody approves their own request unless the config says so', () => {
    expect(allowsSelfApproval(auth)).toBe(false);
    expect(allowsSelfApproval({ ...auth, allowSelfApproval: true })).toBe(true);
  });
});

describe('without auth', () => {
  const authenticate = createAuthenticator(undefined);
  const host = '127.0.0.1:8080';

  test.each([
    { host },
    { host: '[::1]:8080' },
    { host: 'localhost' },
    { host, origin: `http://${host}`, 'sec-fetch-site': 'same-origin' },
  ])('%j may call', async (headers) => {
    expect((await authenticate({ headers })).roles).toContain('approver');
  });

  test.each([
    {},
    { host: 'rebound.example:8080', origin: 'http://rebound.example:8080' },
    { host: '127.0.0.1.example:8080' },
    { host: 'localhost.example' },
    { host, origin: 'https://page.example' },
    { host, origin: 'http://127.0.0.1:3000' },
    { host, origin: 'null' },
    { host, 'sec-fetch-site': 'cross-site' },
    { host, 'sec-fetch-site': 'same-site' },
  ])('%j is 403', async (headers) => {
    await expect(authenticate({ headers })).rejects.toMatchObject({ status: 403 });
  });

  test.each(['0.0.0.0:80', '[::]:80', '127.example:80'])('%s is not listened on', (listen) => {
    expect(() => listenAddress({ listen })).toThrow('auth must be set');
    expect(listenAddress({ listen, auth }).port).toBe(80);
  });
});
