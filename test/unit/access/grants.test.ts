import { nameFrom } from '../../../api/oidc/claims.ts';
import { isSamePerson, principalOf } from '../../../api/principal.ts';
import { createRateLimit } from '../../../api/rate-limit.ts';
import { objection, scopeOf } from '../../../api/runs/access.ts';
import { hasScope } from '../../../api/scope.ts';
import { AuthSettings } from '../../../model/config/auth.ts';
import { check } from '../../../model/input/check.ts';
import { Spec } from '../../../model/spec.ts';
import { Config } from '../../../worker/config.ts';

const config = Config.parse({
  auth: { tokens: [{ name: 'ci', roles: ['requester'], token: 't' }] },
  accounts: { dev: { provider: 'aws', accountId: '123456789012', region: 'us-east-1' } },
  clusters: { main: { inCluster: true, cloud: { account: 'dev', clusterName: 'pr-main' } } },
});

describe('a grant', () => {
  const reaches = (grant, spec) =>
    hasScope(
      principalOf('p', [{ roles: ['requester'], ...grant }]),
      'requester',
      scopeOf(config, Spec.parse({ name: 'pr-1', ...spec })),
    );
  const inAccount = (name: string) => ({ cluster: { account: 'dev', name } });

  test.each([
    [{ clusters: ['ma*'], namespaces: ['pr-*'] }, { cluster: 'main' }, true],
    [{ clusters: ['main'] }, { cluster: 'main', selector: 'a=b' }, true],
    [{ namespaces: ['*'] }, { cluster: 'main', selector: 'a=b' }, false],
    [{ clusters: ['dev:pr-*'] }, inAccount('pr-1'), true],
    [{ clusters: ['de*'] }, inAccount('pr-1'), false],
    [{ namespaces: ['pr-*'] }, inAccount('pr-1'), false],
    [{ clusters: ['dev:*'] }, inAccount('PR-main'), false],
    [{ clusters: ['main'] }, inAccount('pr-main'), true],
    [{ clusters: ['main'], namespaces: ['pr-*'] }, inAccount('pr-main'), false],
  ])('%j for %j: %s', (grant, spec, expected) => expect(reaches(grant, spec)).toBe(expected));

  test("lends its reach to no other grant's role", () => {
    const principal = principalOf('p', [
      { roles: ['viewer'] },
      { roles: ['approver'], namespaces: ['a'] },
    ]);
    const may = (role, name) => hasScope(principal, role, { cluster: 'main', namespaces: [name] });
    expect([may('viewer', 'b'), may('approver', 'a'), may('approver', 'b')]).toEqual([
      true,
      true,
      false,
    ]);
  });
});

test.each([
  ['force-finalizer', { namespace: 'pr-1' }, true],
  ['force-finalizer', { kind: 'Namespace', apiVersion: 'v1', name: 'pr-1' }, true],
  ['force-finalizer', { kind: 'Namespace', apiVersion: 'example.com/v1', name: 'pr-1' }, false],
  ['force-finalizer', { kind: 'PersistentVolume' }, false],
  ['lift-protection', { namespace: 'argocd' }, false],
  ['delete-unproven', { system: 'aws', namespace: 'pr-1' }, false],
  ['remove-blocker', { namespace: 'pr-1' }, false],
  ['assume-cluster-gone', { namespace: 'pr-1' }, false],
])('an approver for pr-* may decide %s of %j: %s', (kind, target, expected) => {
  const request = {
    kind: 'teardown',
    requestedBy: 'ci',
    spec: Spec.parse({ name: 'pr-1', cluster: 'main' }),
  };
  const question = { kind, targets: [{ system: 'kubernetes', ...target }] };
  const may = (limits) =>
    !objection(
      config,
      principalOf('p', [{ roles: ['approver'], ...limits }]),
      request,
      question,
      'approve',
    );
  expect([may({ namespaces: ['pr-*'] }), may({ clusters: ['main'] })]).toEqual([expected, true]);
});

describe('the config', () => {
  const rules = (claims) => [{ claims, roles: ['requester'] }];
  const github = {
    name: 'github',
    issuer: 'https://token.actions.githubusercontent.com',
    audience: 'unwind',
    rules: rules({ repository_id: '1' }),
  };
  const read = (issuer, more = {}) =>
    check(AuthSettings, { oidc: [{ ...github, ...issuer }], ...more });

  test.each([
    { ref: 'refs/heads/main' },
    { repository: '*/shop' },
    { repository: 'example*' },
    { repository: ['example/shop', '*'] },
    { sub: 'repo:*' },
    { repository_owner: 'example*' },
    { job_workflow_ref: 'example/ci/*' },
  ])('refuses the GitHub rule %j', (claims) =>
    expect(() => read({ rules: rules(claims) })).toThrow('any repository on GitHub'),
  );

  test.each([
    { repository: 'example/*' },
    { sub: 'repo:example/shop:*' },
    { repository_owner_id: '42' },
  ])('takes the GitHub rule %j', (claims) =>
    expect(read({ rules: rules(claims) }).oidc).toHaveLength(1),
  );

  test.each([
    [{ issuer: 'http://login.example.com' }, 'must be an https URL'],
    [{ issuer: 'http://localhost:1@login.example.com' }, 'must be an https URL'],
    [{ algorithms: ['HS256'] }, 'algorithms'],
    [{ audience: undefined }, 'audience: is required'],
    [{ rules: rules({}) }, 'at least one claim'],
  ])('refuses the issuer %j', (issuer, message) => expect(() => read(issuer)).toThrow(message));

  test("keeps a token from taking an issuer's names", () => {
    const tokens = [{ name: 'GitHub:someone', roles: ['viewer'], token: 't' }];
    expect(() => read({}, { tokens })).toThrow('cannot start with github:');
  });

  test('needs publicUrl for signing in', () => {
    const auth = { oidc: [{ ...github, signIn: { clientId: 'c' } }] };
    expect(() => check(Config, { auth })).toThrow('publicUrl: is required');
    expect(check(Config, { auth, publicUrl: 'https://unwind.example/' }).publicUrl).toBe(
      'https://unwind.example',
    );
  });

  test('an email names someone only once it is verified', () => {
    const [issuer] = read({ nameClaim: 'email' }).oidc;
    expect(() => nameFrom(issuer, { email: 'a@example.com' })).toThrow('not verified');
    expect(nameFrom(issuer, { email: 'a@example.com', email_verified: true })).toBe(
      'github:a@example.com',
    );
  });

  test('aliases join names, also by way of a third', () => {
    const auth = read(
      {},
      {
        aliases: [
          ['a', 'B'],
          ['b', 'c'],
        ],
      },
    );
    expect(['A', 'c', 'd'].map((name) => isSamePerson(auth, 'a', name))).toEqual([
      true,
      true,
      false,
    ]);
  });
});

test('the rate limit refills evenly, for each caller', () => {
  let now = 0;
  const spend = createRateLimit(2, () => now);
  for (const caller of ['a', 'a', 'b']) spend(caller);
  expect(() => spend('a')).toThrow(
    expect.objectContaining({ status: 429, extensions: { retryAfter: 30 } }),
  );
  now = 30_000;
  spend('a');
  expect(() => spend('a')).toThrow('over the limit');
});
