import * as fc from 'fast-check';
import { layOut, MOST_NODES_IN_STAGE, NODE_HEIGHT } from '../../../api/web/graph/layout.ts';
import { byCause, distinct } from '../../../api/web/inbox/grouping.ts';

const drafts = fc.array(
  fc.record({ stage: fc.integer({ min: 1, max: 4 }), kind: fc.nat(20), after: fc.nat(80) }),
  { maxLength: 80, size: 'max' },
);

test('every step is in one node, nodes fit and never overlap, and every edge is drawn downward', async () => {
  const holds = (all, width: number): void => {
    const steps = all.map(({ stage, kind, after }, n) => ({
      id: `s${n}`,
      stage,
      action: 'delete',
      target: { kind: `K${kind}` },
      after: all[after]?.stage < stage ? [{ step: `s${after}` }] : [],
    }));
    const { nodes, edges, nodeWidth } = layOut(steps, width);
    const nodeOf = (id) => nodes.find((node) => node.steps.some((step) => step.id === id));
    const overlap = (a, b) =>
      a !== b && Math.abs(a.x - b.x) < nodeWidth && Math.abs(a.y - b.y) < NODE_HEIGHT;

    expect(nodes.flatMap((node) => node.steps.map(({ id }) => id)).sort()).toEqual(
      steps.map(({ id }) => id).sort(),
    );
    expect(nodes.length).toBeLessThanOrEqual(4 * MOST_NODES_IN_STAGE);
    expect(
      nodes.filter((a) => a.x < 0 || a.x + nodeWidth > width || nodes.some((b) => overlap(a, b))),
    ).toEqual([]);
    for (const { id, after } of steps.filter((step) => step.after.length > 0)) {
      const edge = edges.find(
        ({ from, to }) => from === nodeOf(after[0].step) && to === nodeOf(id),
      );
      expect(edge.from.y).toBeLessThan(edge.to.y);
    }
  };
  await fc.assert(fc.property(drafts, fc.integer({ min: 280, max: 1400 }), holds), { seed: 1 });
});

test('a group shares its cluster, kind and cause', () => {
  const one = { cluster: 'a', kind: 'force-delete', cause: 'x' };
  const others = [{ cluster: 'b' }, { kind: 'remove-blocker' }, { cause: 'y' }].map((change) => ({
    ...one,
    ...change,
  }));
  expect([...byCause([one, ...others, one]).values()].map(({ length }) => length)).toEqual([
    2, 1, 1, 1,
  ]);
});

test('a leak that only one of a group has comes first', () => {
  const approvals = [
    { name: 'a', leaks: ['common'] },
    { name: 'b', leaks: ['common', 'rare'] },
  ];
  expect(distinct(approvals, ({ leaks }) => leaks)).toEqual([
    { text: 'rare', names: ['b'] },
    { text: 'common', names: ['a', 'b'] },
  ]);
});
