import * as fc from 'fast-check';
import { addressesOf, findDependents } from '../../../model/state/dependents.ts';
import { pruned, read } from '../../support/state/prune.ts';
import * as pulumi from '../../support/state/pulumi.ts';
import { aliased, block, blocksIn, stateOf } from '../../support/state/terraform.ts';

const SETTINGS = { seed: 5, numRuns: 200 };
const KINDS = ['parent', 'deletedWith', 'dependencies', 'replaceWith', 'property'] as const;

/** Each node has a home (0 and 1 are clusters, 2 is the cloud) and links to earlier nodes. */
const graphs = fc
  .array(
    fc.record({
      home: fc.nat(2),
      links: fc.array(fc.record({ to: fc.nat(), kind: fc.constantFrom(...KINDS) }), {
        maxLength: 4,
      }),
    }),
    { minLength: 1, maxLength: 30, size: 'max' },
  )
  .map((nodes) =>
    nodes.map(({ home, links }, at) => ({
      home,
      links: at === 0 ? [] : links.map(({ to, kind }) => ({ to: to % at, kind })),
    })),
  );
type Graph = typeof graphs extends fc.Arbitrary<infer T> ? T : never;

function stackOf(graph: Graph) {
  const urnOf = (at: number) => pulumi.resource('x:y:Z', `n${at}`).urn;
  const clusters = ['c0', 'c1'].map((name) => pulumi.eksCluster(name));
  const providers = ['c0', 'c1'].map((name) =>
    pulumi.kubeProvider(`k${name}`, pulumi.kubeconfig(name)),
  );
  const nodes = graph.map(({ home, links }, at) => {
    const of = (kind: string) =>
      links.filter((one) => one.kind === kind).map(({ to }) => urnOf(to));
    const provider = providers[home];
    return pulumi.resource('x:y:Z', `n${at}`, {
      ...(provider && pulumi.via(provider)),
      outputs: { at },
      parent: of('parent')[0],
      deletedWith: of('deletedWith')[0],
      dependencies: of('dependencies'),
      replaceWith: of('replaceWith'),
      propertyDependencies: { input: of('property') },
    });
  });
  return { nodes, text: pulumi.exportOf([...clusters, ...providers, ...nodes]) };
}

test('Pulumi: exactly the residents go, nothing dangles, and untouched entries are unchanged', async () => {
  await fc.assert(
    fc.property(graphs, (graph) => {
      const { text, nodes } = stackOf(graph);
      const result = pruned(text, 'c0').text;
      const staying = nodes.filter((_, at) => graph[at]?.home !== 0);
      const left = pulumi.resourcesIn(result).slice(3);
      expect(pulumi.integrityFaults(result)).toEqual([]);
      expect(left.map(({ outputs }) => outputs)).toEqual(staying.map(({ outputs }) => outputs));
      const stays = (urn: string) => staying.some((one) => one.urn === urn);
      const untouched = staying.filter((one) => pulumi.linkedUrns(one).every(stays));
      expect(left).toEqual(expect.arrayContaining(untouched));
    }),
    SETTINGS,
  );
});

test('Pulumi: the dependents are all that reach the target, each before what it needs', async () => {
  await fc.assert(
    fc.property(graphs, (graph) => {
      const { text, nodes } = stackOf(graph);
      const order = addressesOf(findDependents(read(text), 'n0'));
      expect(order.at(-1)).toBe(nodes[0]?.urn);
      for (const node of nodes.slice(1)) {
        const needed = pulumi.linkedUrns(node).filter((urn) => order.includes(urn));
        expect(order.includes(node.urn)).toBe(needed.length > 0);
        expect(needed.filter((urn) => order.indexOf(urn) < order.indexOf(node.urn))).toEqual([]);
      }
    }),
    SETTINGS,
  );
});

test("Terraform: exactly a provider's resources go, and the rest keep their order", async () => {
  await fc.assert(
    fc.property(graphs, (graph) => {
      const blocks = graph.map(({ home, links }, at) => {
        const dependencies = links.map(({ to }) => `x_y.n${to}`);
        const instances = [0, 1].map((index_key) => ({ index_key, dependencies }));
        return aliased(`h${home}`, block(`x_y.n${at}`, ...instances));
      });
      const input = stateOf([aliased('h0', block('x_y.always')), ...blocks.toReversed()]);
      const { text } = pruned(input, 'x.h0');
      const staying = blocks.filter((_, at) => graph[at]?.home !== 0).map(({ name }) => name);
      const left = blocksIn(text).reverse();
      expect(left.map(({ name }) => name)).toEqual(staying);
      const stays = (address: string) => staying.includes(/n\d+/.exec(address)?.[0] ?? '');
      const links = left.flatMap(({ instances }) =>
        instances.flatMap((one) => one.dependencies ?? []),
      );
      expect(links.filter((address) => !stays(address))).toEqual([]);
      const [before, now] = [read(input), read(text)];
      for (const name of staying) {
        const expected = addressesOf(findDependents(before, `x_y.${name}`)).filter(stays);
        expect(addressesOf(findDependents(now, `x_y.${name}`)).sort()).toEqual(expected.sort());
      }
    }),
    SETTINGS,
  );
});
