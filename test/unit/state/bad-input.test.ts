import { BadInput } from '../../../model/errors.ts';
import { read } from '../../support/state/prune.ts';
import { exportOf, on, resource } from '../../support/state/pulumi.ts';
import { after, block, stateOf } from '../../support/state/terraform.ts';

const thing = (name: string, more = {}) => resource('aws:x/y:Thing', name, more);
const good = exportOf([thing('a', { outputs: { password: 'hunter2', n: -1.5, ok: true } })]);

function complaint(text: string): string {
  try {
    read(text);
  } catch (error) {
    if (error instanceof BadInput) return error.message;
    throw error;
  }
  throw new Error('The state was accepted');
}

test.each([
  ['empty', ' \n'],
  ['not JSON', 'hunter2'],
  ['not valid JSON', good.replace('"hunter2"', 'hunter2')],
  ['not valid JSON (line ', good.replace('"hunter2",', '"hunter2"')],
  ['not a state file', '["hunter2"]'],
  ['encrypted', '{"serial":1,"lineage":"l","meta":{},"encrypted_data":"hunter2"}'],
  ['show -json', '{"format_version":"1.0","terraform_version":"1.9.0","values":{}}'],
  ['backend settings', '{"version":3,"terraform_version":"1.9.0","backend":{}}'],
  ['version 5', good.replace('"version": 3', '"version": 5')],
  ['not a plain integer', good.replace('"version": 3', '"version": "hunter2"')],
  ['version 3', stateOf([], { version: 3 })],
  ['resources[0].mode', stateOf([{ ...block('x.a'), mode: 'Managed' }])],
  ['serial', stateOf([], { serial: 'hunter2' })],
  ['resources is not a list', stateOf([], { resources: 'hunter2' })],
  ['resources[1].dependencies', exportOf([thing('a', { dependencies: 'hunter2' })])],
  ['resources[1].protect', exportOf([thing('a', { protect: 'hunter2' })])],
  ['cycle', exportOf([thing('a', on(thing('b'))), thing('b', on(thing('a')))])],
  ['x.a -> x.b -> x.a', stateOf([block('x.a', after('x.b')), block('x.b', after('x.a'))])],
])('the message says "%s" and quotes no value', (cause, text) => {
  expect(complaint(text)).toContain(cause);
  expect(complaint(text)).not.toContain('hunter');
});

test('a file cut at any point is called truncated', () => {
  const said = Array.from({ length: good.length - 1 }, (_, at) => complaint(good.slice(0, at + 1)));
  expect([...new Set(said)]).toEqual([expect.stringContaining('truncated')]);
});
