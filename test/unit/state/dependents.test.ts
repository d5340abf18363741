import { addressesOf, findDependents } from '../../../model/state/dependents.ts';
import { drawMermaid } from '../../../model/state/mermaid.ts';
import { pruned, read, short } from '../../support/state/prune.ts';
import { exportOf, on, resource, via } from '../../support/state/pulumi.ts';
import { after, aliased, block, stateOf } from '../../support/state/terraform.ts';

const listed = (text: string, address: string) =>
  addressesOf(findDependents(read(text), address)).map(short);
const thing = (name: string, more = {}) => resource('aws:x/y:Thing', name, more);

test('every kind of Pulumi link counts, and the resource itself comes last', () => {
  const aws = resource('pulumi:providers:aws', 'aws');
  const to = (name: string) => thing(name).urn;
  const input = exportOf([
    aws,
    thing('a', via(aws)),
    thing('b', { parent: to('a') }),
    thing('c', { dependencies: [to('b')] }),
    thing('bystander'),
    thing('d', { propertyDependencies: { x: [to('c')], y: null } }),
    thing('e', { deletedWith: to('d') }),
    thing('f', { replaceWith: [to('e')] }),
    thing('g::h', { viewOf: to('f') }),
  ]);
  expect(listed(input, 'aws')).toEqual(['g::h', 'f', 'e', 'd', 'c', 'b', 'a', 'aws']);
  expect(listed(input, via(aws).provider)).toHaveLength(8);
  expect(listed(input, 'g::h')).toEqual(['g::h']);
});

const terraform = stateOf([
  block('aws_route53_record.web', after('module.app.helm_release.web')),
  aliased('blue', block('module.app[0].helm_release.web', { index_key: 'a' }, { index_key: 'b' })),
  block('helm_release.bystander'),
]);

test("Terraform's instances are listed by provider alias, whatever the file's order", () => {
  expect(listed(terraform, 'helm.blue')).toEqual([
    'aws_route53_record.web',
    'module.app[0].helm_release.web["b"]',
    'module.app[0].helm_release.web["a"]',
    'provider.helm.blue',
  ]);
});

test('an ambiguous or unknown name lists the candidates', () => {
  expect(() => listed(terraform, 'web')).toThrow(/ambiguous[^]*web\["a"\][^]*record\.web/);
  expect(() => listed(terraform, 'helm_release.web[a]')).toThrow(/not in the state[^]*web\["a"\]/);
});

test('a name cannot break out of a Mermaid label', () => {
  const first = thing('a"]\n<b>');
  const state = read(exportOf([first, thing('b', { ...on(first), parent: first.urn })]));
  expect(drawMermaid(findDependents(state, first.urn)).split('\n')).toEqual([
    'flowchart LR',
    '  n0["aws:x/y:Thing::b"]',
    '  n1["aws:x/y:Thing::a#34;]#10;#60;b#62;"]',
    '  n0 -->|parent| n1',
  ]);
});

test('a chain deeper than the call stack is walked and repaired', () => {
  const chain = Array.from({ length: 20_000 }, (_, n) =>
    block(`helm_release.r${n}`, after(n < 19_999 ? `helm_release.r${n + 1}` : 'aws_vpc.v')),
  );
  const input = stateOf([
    block('aws_eip.e', after('helm_release.r0')),
    ...chain,
    block('aws_vpc.v'),
  ]);
  expect(listed(input, 'aws_vpc.v')).toHaveLength(20_002);
  expect(listed(pruned(input, 'helm').text, 'aws_vpc.v')).toEqual(['aws_eip.e', 'aws_vpc.v']);
});
