import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';
import { endOfOutput, mask } from '../../../model/hooks/masking.ts';
import { secretsOf } from '../../../model/hooks/secrets.ts';
import { loadConfig } from '../../../worker/config.ts';

const folder = scratchFolder('hooks');
afterAll(() => removeFolder(folder));
function load(hooks: string[], variables = {}) {
  const file = join(folder, 'unwind.yaml');
  writeFileSync(
    file,
    `hooks: [${hooks.map((it) => `{ name: db, when: after, ${it} }`).join(', ')}]`,
  );
  return loadConfig(file, variables);
}

test.each([
  [['retries: 1'], 'exactly one of command, job and http'],
  [['command: [a], http: { url: "http://a.invalid" }'], 'exactly one'],
  [['command: tofu destroy'], 'there is no shell'],
  [['command: []'], 'must begin with a program'],
  [['command: [a]', 'command: [b]'], 'name of an earlier hook'],
  [['command: [a], clusters: [prevew]'], 'prevew is not under clusters'],
  [['command: [a], selector: "a in b"'], 'selector'],
  [['command: [a], timeout: 2d'], 'at most 24h'],
  [['command: [a], timeout: 30'], 'with a unit'],
  [['command: [a], retries: -1'], 'retries'],
  [['command: [a], namespace: ops'], 'only for a job'],
  [['command: [a], env: { X: "${UNSET}" }'], 'UNSET is not set'],
  [['command: [a, {{name}}]'], 'hooks'],
  [['job: { spec: {} }'], 'what a Job has under spec'],
  [['http: { url: "file:///etc/passwd" }'], 'http or https'],
  [['http: { url: "http://a.invalid", headers: { X: "a\\nb" } }'], 'one line'],
])('%j is rejected', (hooks, message) => expect(() => load(hooks)).toThrow(message));

test("arguments stay text, while a Job's numbers are numbers", () => {
  expect(load(['command: [sleep, 010, true]']).hooks[0].command).toEqual(['sleep', '010', 'true']);
  const pod = '{ hostPID: false, containers: [{ env: [{ name: PORT, value: "80" }] }] }';
  expect(load([`job: { backoffLimit: 3, template: { spec: ${pod} } }`]).hooks[0].job).toEqual({
    backoffLimit: 3,
    template: { spec: { hostPID: false, containers: [{ env: [{ name: 'PORT', value: '80' }] }] } },
  });
});

test.each([
  ['command: [a, "--login=me:${FROM_ENV}"]', 'from-a-variable'],
  ['command: [a], env: { DB: written-in-the-file }', 'written-in-the-file'],
  ['command: [a, --password=short]', 'short'],
  ['command: [a, "postgres://app:p%40ss@db/x"]', 'p@ss'],
  ['http: { url: "http://a.invalid", headers: { Authorization: Bearer abc123 } }', 'abc123'],
  ['http: { url: "http://a.invalid/{{name}}?token=abc123" }', 'abc123'],
  ['command: [a]', 'of-the-worker'],
])('with %s, %s is masked', (hook, secret) => {
  const config = load([hook], { FROM_ENV: 'from-a-variable' });
  const secrets = secretsOf(config, { AWS_SECRET_ACCESS_KEY: 'of-the-worker' });
  expect(mask(`pr-1 failed with ${secret}.`, secrets)).toBe('pr-1 failed with ***.');
});

test('a secret is masked however it is printed', () => {
  const secret = 'first "line"/+\nsecond line';
  const printed = [
    JSON.stringify(secret),
    encodeURIComponent(secret),
    btoa(secret),
    '> second\u001b[0m line',
  ];
  expect(printed.map((it) => mask(it, [secret]).replace(/=+$/, ''))).toEqual([
    '"***"',
    '***',
    '***',
    '> ***',
  ]);
});

test('no cut of the output shows a part of a secret', () => {
  const secret = fc.stringMatching(/^[A-Z]{4,60}$/);
  const piece = fc.oneof(
    fc.nat(1),
    fc.nat(900).map((n) => 'x'.repeat(n)),
    fc.constant('\n'),
  );
  return fc.assert(
    fc.property(secret, secret, fc.array(piece, { maxLength: 40 }), (a, b, pieces) => {
      const output = pieces.map((it) => (typeof it === 'number' ? [a, b][it] : it)).join('');
      expect(endOfOutput(output, [a, b]) ?? '').toMatch(/^[x*\n]{0,2000}$/);
    }),
    { seed: 1 },
  );
});
