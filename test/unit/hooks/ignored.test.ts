import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jest } from '@jest/globals';
import { warnOfIgnoredHooks } from '../../../cli/local/ignored-hooks.ts';
import { removeFolder, scratchFolder } from '../../../infra/lab/process.ts';

const folder = scratchFolder('ignored');
afterAll(() => removeFolder(folder));

test.each([
  ['hooks: [{ name: db, command: [drop, "${UNSET}"] }]', 1],
  ['hooks: []', 0],
  ['hooks: [', 0],
  ['', 0],
])('with --context, the config %j gives %i warnings', (config, warnings) => {
  const file = join(folder, 'unwind.yaml');
  writeFileSync(file, config);
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  warnOfIgnoredHooks(file);
  const { length } = write.mock.calls;
  write.mockRestore();
  expect(length).toBe(warnings);
});
