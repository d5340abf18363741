import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { projectRoot } from '../../../infra/lab/process.ts';

test('the GitHub example expands no text that a pull request can choose, and uses no secret', () => {
  const text = readFileSync(join(projectRoot, 'infra/examples/github-teardown.yaml'), 'utf8');
  const { permissions, jobs } = parse(text);
  expect(text.match(/(?<=\$\{\{ ).*?(?= \}\})/g)).toEqual([
    'github.event.pull_request.number',
    'vars.UNWIND_URL',
    'github.event.pull_request.number',
    'github.event.action',
  ]);
  expect(jobs.teardown.steps.map(({ run }) => run).join()).not.toContain('${{');
  expect(permissions).toEqual({ 'id-token': 'write' });
});

test('it fires despite conflicts, runs no code of the pull request, and has one rule everywhere', () => {
  const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
  const { on, jobs } = parse(read('infra/examples/github-teardown.yaml'));
  const [, documented] = /```yaml\n(auth:.*?)```/s.exec(read('docs/ci.md'));

  expect(on).toEqual({ pull_request_target: { types: ['closed', 'reopened'] } });
  expect(jobs.teardown.steps.filter(({ uses }) => uses)).toEqual([]);
  expect(parse(read('infra/examples/values.yaml')).config.auth.oidc).toEqual(
    parse(documented).auth.oidc,
  );
});
