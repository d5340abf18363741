import * as fc from 'fast-check';
import { stringify } from 'yaml';
import { z } from 'zod';
import { BadInput } from '../../../model/errors.ts';
import { parseClusterLabel } from '../../../model/input/cluster-label.ts';
import { decodeText } from '../../../model/input/decode.ts';
import { readYaml } from '../../../model/input/yaml.ts';
import { clusterLabel, Spec } from '../../../model/spec.ts';

const Sample = z.strictObject({
  text: z.string().optional(),
  count: z.number().optional(),
  flag: z.boolean().optional(),
  list: z.array(z.strictObject({ text: z.string() })).optional(),
});

const read = (text: string, variables = {}, schema: z.ZodType = Sample) =>
  readYaml(schema, { name: 'f.yaml', bytes: Buffer.from(text), variables });

describe('decodeText', () => {
  const utf16 = (text: string) => Buffer.from(text, 'utf16le');
  const text = 'name: café\r\nb: 1\r\n';
  test.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a byte-order mark', Buffer.from(`\uFEFF${text}`)],
    ['UTF-16LE with a byte-order mark', utf16(`\uFEFF${text}`)],
    ['UTF-16BE with a byte-order mark', utf16(`\uFEFF${text}`).swap16()],
  ])('reads %s', (_, bytes) => {
    expect(decodeText(bytes)).toBe('name: café\nb: 1\n');
  });

  test.each([
    ['Latin-1', Buffer.from('café', 'latin1')],
    ['UTF-16 with no byte-order mark', utf16('name: a')],
    ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x61, 0, 0, 0])],
  ])('rejects %s rather than guess', (_, bytes) => {
    expect(() => decodeText(bytes)).toThrow(BadInput);
  });
});

describe('readYaml', () => {
  test.each(['012345678901', '1e3', '0x1f', '007', '1.10', 'true', 'no', '2026-01-31', '.inf'])(
    'keeps an unquoted %s as it was written',
    (value) => {
      expect(read(`text: ${value}`)).toEqual({ text: value });
    },
  );

  test('keeps numeric names, in unions, lists and keys too', () => {
    const spec = read('{ name: 007, cluster: 1.10, namespaces: [1e3] }', {}, Spec);
    expect(spec).toMatchObject({ name: '007', cluster: '1.10', namespaces: ['1e3'] });
    expect(read('007: a\n7: b', {}, z.record(z.string(), z.string()))).toEqual({
      '007': 'a',
      7: 'b',
    });
  });

  test('gives numbers and booleans where the schema wants them', () => {
    expect(read('count: 50\nflag: ${ON}', { ON: 'false' })).toEqual({ count: 50, flag: false });
  });

  test('follows anchors and merge keys', () => {
    expect(read('list:\n- &a { text: 007 }\n- <<: *a')).toEqual({
      list: [{ text: '007' }, { text: '007' }],
    });
  });

  test("takes a variable's value as text, whatever it holds", async () => {
    const value = fc.oneof(fc.string({ minLength: 1 }), fc.constant('x" }\nflag: true\n# ${V} $&'));
    await fc.assert(
      fc.property(value, (V) => {
        expect(read('text: ${V}\nlist: [{ text: "${V}" }]', { V })).toEqual({
          text: V,
          list: [{ text: V }],
        });
      }),
      { seed: 1 },
    );
  });

  test('leaves an escaped variable, and one in a comment, alone', () => {
    expect(read('text: $${A} # ${B}')).toEqual({ text: '${A}' });
  });

  test.each([
    ['text: a\ntext: b', 'line 2: text is given twice'],
    ['text: a\n---\ntext: b', 'line 2: starts a second document'],
    ['list: [{ text: a, txet: b }]', 'list[0].txet: is not a known field'],
    ['list: [{}]', 'list[0].text: is required'],
    ['text:', 'text: has no value'],
    ['flag: yes', 'flag: must be true or false'],
    ['count: 010', 'count: must be a number'],
    ['text: ${UNSET}', 'text: the variable UNSET is not set'],
    ['text: ${constructor}', 'text: the variable constructor is not set'],
    ['text: preview${EMPTY}', 'text: the variable EMPTY is empty'],
    ['text: ${A:-b}', 'text: has a "${" that is not ${NAME}'],
    ['list: [{ text: ${A} }]', 'write "${NAME}" in quotes'],
    ['list:\n\t- text: a', 'line 2: is indented with a tab'],
    ['list: [${A}]', 'write "${NAME}" in quotes'],
    ['text:\u00a0a\nflag: true', 'non-breaking space'],
    ['```yaml\ntext: a\n```', 'Markdown fence'],
    ['# nothing', 'is empty'],
    ['- a', 'must be a map of fields'],
    ['list: &a [*a]', 'has aliases that expand past the limit'],
  ])('rejects %j', (text, message) => {
    const attempt = () => read(text, { EMPTY: '' });
    expect(attempt).toThrow(BadInput);
    expect(attempt).toThrow(/^f\.yaml: /);
    expect(attempt).toThrow(message);
  });
});

describe('limits', () => {
  const doubling = (first, next) =>
    [
      `a0: &a0 ${first}`,
      ...Array.from({ length: 60 }, (_, n) => `a${n + 1}: &a${n + 1} ${next(`*a${n}`)}`),
    ].join('\n');
  test.each([
    ['a list of 10 MB', () => '- abcdefgh\n'.repeat(1e6), 'is larger than the limit of 1 MiB'],
    ['200 KB of brackets', () => `a: b\nc: ${'['.repeat(2e5)}`, 'line 2: is nested too deeply'],
    ['lists in lists', () => '- '.repeat(1e5), 'the limit is 32 levels'],
    ['a flood of commas', () => `[${','.repeat(5e5)}]`, 'limit of 50000 YAML tokens'],
    ['a flood of bad escapes', () => `a: "${'\\q'.repeat(4e5)}"`, 'limit of 50000 YAML tokens'],
    ['a flood of aliases', () => `[&a x${', *a'.repeat(1001)}]`, 'limit of 1000 aliases'],
    ['aliases that double', () => doubling('[]', (a) => `[${a}, ${a}]`), 'aliases that expand'],
    [
      'merges that double',
      () => doubling('{}', (a) => `{<<: [${a}, ${a}]}`),
      'aliases that expand',
    ],
    [
      'aliases of long text',
      () => `[&a ${'x'.repeat(9e5)}${', *a'.repeat(9)}]`,
      'aliases that expand',
    ],
    ['a very long key', () => `? ${'k'.repeat(2000)}\n: v`, 'field name of over 1024'],
    ['an alias before its anchor', () => '[*a, &a x]', 'unknown alias'],
  ])('%s is refused', (_, text, message) => expect(() => read(text())).toThrow(message));

  test('300 entries may share one anchor', () => {
    const { list } = read(`list:\n- &a { text: a }\n${'- <<: *a\n'.repeat(300)}`);
    expect(list).toEqual(Array.from({ length: 301 }, () => ({ text: 'a' })));
  });

  const outcomeOf = (text, schema?) => {
    try {
      return read(text, {}, schema);
    } catch (error) {
      if (error instanceof BadInput) return error.message;
      throw error;
    }
  };

  test('exactly 32 levels are read, whichever way they are written', async () => {
    const tooDeep = expect.stringContaining('nested too deeply');
    const nestings = fc.array(fc.boolean(), { minLength: 30, maxLength: 35 });
    await fc.assert(
      fc.property(nestings, fc.constantFrom('flow', 'block'), (isList, collectionStyle) => {
        const value = isList.reduce((inner, list) => (list ? [inner] : { a: inner }), 'x');
        const expected = isList.length > 32 ? tooDeep : value;
        expect(outcomeOf(stringify(value, { collectionStyle }), z.unknown())).toEqual(expected);
      }),
      { seed: 16, numRuns: 40 },
    );
  });

  test('any text is read, or refused as bad input', async () => {
    const piece = fc.constantFrom(
      ...'[ ] { } , : ? - a &a *a <<: " \' | # --- \\ !x ${A}'.split(' '),
      ' ',
      '\n',
      '\n  ',
    );
    await fc.assert(
      fc.property(fc.array(piece, { maxLength: 25 }), (pieces) => {
        expect(() => outcomeOf(pieces.join(''))).not.toThrow();
      }),
      { seed: 16, numRuns: 1000 },
    );
  });
});

test.each(['preview', 'dev:pr-1', 'az:group:pr-1'])('the cluster label %s reads back', (label) => {
  expect(clusterLabel(parseClusterLabel(label))).toBe(label);
});
