import * as fc from 'fast-check';
import { Journal } from '../../../activities/runs/journal.ts';
import { seal, unseal } from '../../../activities/snapshot/parts.ts';
import { parseExactJson } from '../../../model/exact-json.ts';
import { toCreatable } from '../../../model/snapshot/restorable.ts';
import { parseExact } from '../../../model/state/json.ts';
import { memoryArchive } from '../../support/memory-archive.ts';

const digits = fc.oneof(
  fc.bigInt(-(2n ** 63n), 2n ** 64n).map(String),
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => JSON.stringify(number)),
  fc.stringMatching(/^-?(0|[1-9]\d{0,20})(\.\d{1,20})?([eE][-+]?\d{1,3})?$/),
);
const spec = '{"big":9007199254740993,"list":[-9223372036854775808,1.0],"text":"9007199254740993"}';
const widget = { system: 'kubernetes', kind: 'Widget', apiVersion: 'a.io/v1', name: 'w', uid: 'u' };

test('any number is written back as it was read, from a manifest or a state file', async () => {
  const property = fc.property(digits, (number) => {
    const state = parseExact(`[${number}]`);
    for (const text of [`{"a":${number}}`, `[${number},1]`, `[1,${number}]`])
      expect(JSON.stringify(parseExactJson(text))).toBe(text);
    expect(state.print(state.value)).toBe(`[\n  ${number}\n]\n`);
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('a number that JavaScript can hold stays a number', () => {
  expect(parseExactJson('{"replicas":3,"ratio":0.5}')).toEqual({ replicas: 3, ratio: 0.5 });
});

test('numbers pass unchanged through sealing and into the manifest that is created', () => {
  const manifest = parseExactJson(`{"metadata":{"name":"w"},"spec":${spec}}`);
  const opened = unseal(seal(manifest, 'u', 'key'), 'u', 'key');
  expect(JSON.stringify(toCreatable(widget, opened, () => undefined).spec)).toBe(spec);
});

test("numbers pass unchanged through an edit's undo patch in the journal", async () => {
  const archive = memoryArchive();
  const undo = {
    type: 'patch',
    patch: [{ op: 'add', path: '/spec', value: parseExactJson(spec) }],
  };
  const journal = await Journal.open(archive, 'td-1');
  await journal.append({ acts: [{ id: 'stop', type: 'edit', target: widget, undo }] });

  const [{ act }] = (await Journal.open(archive, 'td-1')).ledger.applied();

  expect(JSON.stringify(act.undo.patch[0].value)).toBe(spec);
});
