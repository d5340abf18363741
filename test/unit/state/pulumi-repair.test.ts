import { BadInput, Refused } from '../../../model/errors.ts';
import { pruned } from '../../support/state/prune.ts';
import {
  component,
  deploymentOf,
  ENCRYPTED,
  exportOf,
  integrityFaults,
  on,
  resource,
  resourcesIn,
  STACK,
  via,
} from '../../support/state/pulumi.ts';

const thing = (name: string, more = {}) => resource('aws:x/y:Thing', name, more);
const [gone, kept] = [thing('gone'), thing('kept')];

test('every kind of link is repaired, and the order through a removed entry holds', () => {
  const [vpc, group] = [thing('vpc'), component('my:index:Group', 'group')];
  const middle = thing('gone', { ...on(vpc), parent: group.urn });
  const user = thing('user', {
    ...on(middle, kept),
    parent: middle.urn,
    deletedWith: middle.urn,
    replaceWith: [middle.urn, kept.urn],
    propertyDependencies: { a: [middle.urn], b: null },
  });
  const { text, undecided } = pruned(exportOf([vpc, group, kept, middle, user]), 'gone');
  expect(resourcesIn(text).at(-1)).toStrictEqual(
    thing('user', {
      ...on(kept, vpc),
      parent: group.urn,
      replaceWith: [kept.urn],
      propertyDependencies: { a: [], b: null },
    }),
  );
  expect(undecided).toEqual(['user']);
});

test('secrets, unknown fields and numbers pass through as they were written', () => {
  const numbers = ['9007199254740993', '1.10', '1e400', '-0', '0.1234567890123456789012'];
  const odd = thing('odd', {
    ...on(gone),
    future: { password: ENCRYPTED, n: 'N', s: '~number:1' },
  });
  const input = exportOf([gone, odd], { later: 1 })
    .replace('"N"', `[${numbers.join(',')}], "__proto__": {"a": "12345678901234567890\\\\"}`)
    .replace('"version": 3', '"version": 4, "features": ["views"]');
  const { text } = pruned(input, 'gone');
  const compact = text.replace(/\s/g, '');
  expect(compact).toContain(`[${numbers.join(',')}],"__proto__":{"a":"12345678901234567890\\\\"}`);
  expect(JSON.parse(text)).toMatchObject({
    version: 4,
    features: ['views'],
    deployment: {
      later: 1,
      resources: [STACK, { future: { password: ENCRYPTED, s: '~number:1' } }],
    },
  });
});

test('a checkpoint comes out as an export', () => {
  const checkpoint = { stack: 'organization/shop/dev', latest: deploymentOf([gone, kept]) };
  const { text } = pruned(JSON.stringify({ version: 3, checkpoint }), 'gone');
  expect(JSON.parse(text)).toEqual({ version: 3, deployment: deploymentOf([kept]) });
});

test('a protected resource needs the flag, and a protected bystander does not', () => {
  const input = exportOf([thing('safe', { protect: true }), gone]);
  expect(() => pruned(input, 'safe')).toThrow(Refused);
  expect(pruned(input, { gone: ['safe'], allowProtected: true }).removed).toEqual(['safe']);
  expect(pruned(input, 'gone').removed).toEqual(['gone']);
});

test('each pending operation gets a warning, and none refers to what was removed', () => {
  const pending_operations = [
    { type: 'deleting', resource: gone },
    { type: 'creating', resource: thing('new', on(gone)) },
  ];
  const { text, report } = pruned(exportOf([gone], { pending_operations }), 'gone');
  expect(report.warnings).toEqual([
    expect.stringContaining(`deleting ${gone.urn}`),
    expect.stringContaining(`creating ${thing('new').urn}`),
  ]);
  expect(text).not.toContain(gone.urn);
  expect(text).toContain(thing('new').urn);
});

test('a superseded copy stays until it is named, and no link is left pointing forward to it', () => {
  const old = thing('gone', { id: 'older', delete: true });
  const input = exportOf([gone, thing('user', on(gone)), old]);
  const first = pruned(input, 'gone');
  expect(first).toMatchObject({ removed: ['gone'], undecided: ['gone (superseded)'] });
  expect(integrityFaults(first.text)).toEqual([]);
  const both = pruned(input, { gone: ['gone', `${old.urn} (superseded)`] });
  expect(both.removed).toEqual(['gone', 'gone (superseded)']);
});

test('a file that was edited by hand is put in order, and its dangling links are dropped', () => {
  const user = thing('user', { ...on(kept, thing('lost')), parent: thing('lost').urn });
  const { text } = pruned(exportOf([user, kept, gone]), 'gone');
  expect(resourcesIn(text)).toEqual([STACK, kept, { ...user, ...on(kept), parent: STACK.urn }]);
});

test('resources of a missing provider stop the repair until that provider is named', () => {
  const lost = resource('pulumi:providers:kubernetes', 'lost');
  const input = exportOf([gone, kept, thing('orphan', via(lost))]);
  expect(() => pruned(input, 'gone')).toThrow(/missing from the state[^]*::lost/);
  expect(resourcesIn(pruned(input, 'lost').text)).toEqual([STACK, gone, kept]);
});

test('faults that pruning cannot mend are named', () => {
  expect(() => pruned(exportOf([gone, kept, kept]), 'gone')).toThrow(/kept is a duplicate/);
  expect(() => pruned(exportOf([gone]), 'shop-dev')).toThrow(BadInput);
  const tampered = exportOf([gone], { manifest: { version: 'v3.1.0', magic: 'x' } });
  expect(pruned(tampered, 'gone').report.warnings).toEqual([expect.stringContaining('magic')]);
});
