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
