import * as fc from 'fast-check';
import { configMap, ingress, manifest, namespace } from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { followStep, stepFor } from '../../../model/execution/next-step.ts';
import { decideOutcome } from '../../../model/execution/outcome.ts';
import { stepOf } from '../../../model/execution/step-names.ts';
import { nameOrCount } from '../../../model/execution/step-summary.ts';
import { ago, answered, HELD, NOW, situationOf } from '../../support/planning.ts';

const held = (name, seconds?) =>
  configMap(`pr-1/${name}`, { ...HELD, deletionTimestamp: seconds && ago(seconds) });
const inPr1 = (manifests, options?) => situationOf([namespace('pr-1'), ...manifests], options);
const disk = (name, more = {}) => ({
  resource: { system: 'aws', kind: 'Volume', name, uid: name },
  decision: 'delete',
  reason: 'Tagged.',
  owners: [],
  after: [],
  ...more,
});
const tried = (id, outcome, ...secondsAgo) =>
  secondsAgo.map((seconds) => ({
    at: NOW - seconds * 1000,
    acts: [{ id, type: 'delete', target: { uid: id.replace('delete:', '') } }],
    results: [{ id, outcome, message: 'AccessDenied' }],
  }));

/** Runs a step as its activity does, with every write answered by `outcome`. */
function run(step, situation, outcome = 'done') {
  const next = nextActions(situation);
  const own = next.actions.filter((action) => stepOf(action) === step);
  const results = own.map(({ id }) => ({ id, outcome }));
  const acts = own.map(({ id, task }) => ({ id, type: 'delete', target: task.target }));
  situation.ledger.apply({ at: situation.clock, acts, results });
  const pending = next.asks.map(({ cause }) => cause);
  const decided = decideOutcome(situation, next, { results, pending });
  return { wrote: own.map(({ id }) => id), ...followStep(step, situation, next, results, decided) };
}

test('an ordinary teardown is predicted to its end, and a slow namespace adds no other step', () => {
  const situation = inPr1([configMap('pr-1/settings')]);

  expect(stepFor(situation)).toEqual({
    name: 'deleteNamespaces',
    summary: 'Delete Namespace pr-1',
  });
  expect(run('deleteNamespaces', situation)).toMatchObject({
    next: { name: 'verifyGone' },
    ifStillThere: { name: 'verifyGone' },
  });
});

test('the namespace is named as next only if the finalized objects go in time', () => {
  expect(run('deleteFinalizedObjects', inPr1([held('a'), held('b')]))).toMatchObject({
    next: { name: 'deleteNamespaces' },
    ifStillThere: { name: 'deleteFinalizedObjects', summary: 'Check on 2 ConfigMaps' },
  });
});

test('a balancer is next when its controller is missing, and not when one may remove it', () => {
  const findings = [disk('lb', { owners: [{ kind: 'Ingress', namespace: 'pr-1', name: 'web' }] })];
  const after = (finalizer) =>
    run(
      'deleteFinalizedObjects',
      inPr1([ingress('pr-1/web', 'web.example.com', { finalizers: [finalizer] })], { findings }),
    ).next.name;

  expect(after('ingress.k8s.aws/resources')).toBe('deleteCloudResources');
  expect(after('example.com/cleanup')).toBe('deleteNamespaces');
});

test('a step that finds the state has moved on writes nothing, and names the right one', () => {
  expect(run('deleteNamespaces', inPr1([held('late')]))).toMatchObject({
    wrote: [],
    waitFor: { cause: 'nothing' },
    next: { name: 'deleteFinalizedObjects', summary: 'Delete ConfigMap pr-1/late' },
  });
});

test('only verifyGone completes a teardown', () => {
  const early = run('deleteNamespaces', situationOf([]));

  expect([early.ending, early.next.name]).toEqual([undefined, 'verifyGone']);
  expect(run('verifyGone', situationOf([])).ending).toBe('completed');
});

test('forceFinalizers is named only for when its approval is given', () => {
  const asked = [answered(nextActions(inPr1([held('a', 400)])).asks[0], 'pending')];

  expect(run('deleteFinalizedObjects', inPr1([held('a', 400)], { asked }))).toMatchObject({
    state: 'awaiting-approval',
    next: { name: 'deleteFinalizedObjects', summary: 'Check on ConfigMap pr-1/a (needs approval)' },
    ifApproved: { 'ap-1': { name: 'forceFinalizers' } },
  });
});

test('a deletion that waits for approval to begin does not lend its name to the polls', () => {
  const needs = { kind: 'delete-unproven', cause: 'disk', reason: 'Unproven.', leaks: [] };

  expect(stepFor(situationOf([], { findings: [disk('d', { needs })] }))).toEqual({
    name: 'verifyGone',
    summary: 'Check on volume d (needs approval)',
  });
});

test('a step whose write keeps failing gives way to one that has not been tried', () => {
  const journal = tried('delete:d', 'waiting', 60, 30);

  expect(
    run('deleteCloudResources', inPr1([held('a')], { findings: [disk('d')], journal }), 'waiting'),
  ).toMatchObject({ wrote: ['delete:d'], next: { name: 'deleteFinalizedObjects' } });
});

test('two blocked steps are each tried after the last change, and then the teardown ends', () => {
  const journal = ['delete:d', 'delete:ConfigMap/a'].flatMap((id) =>
    tried(id, 'rejected', 90, 60, 30),
  );
  const situation = inPr1([held('a')], { findings: [disk('d')], journal });
  const wrote: string[] = [];

  let result = { next: { name: 'verifyGone' } };
  // Each listing takes longer than the pause between retries, so both writes are always due.
  for (let n = 0; n < 10 && !result.ending; n++) {
    situation.clock += 20_000;
    result = run(result.next.name, situation, 'rejected');
    wrote.push(...result.wrote);
  }

  expect([result.ending, wrote.sort()]).toEqual(['incomplete', ['delete:ConfigMap/a', 'delete:d']]);
});

test('each write belongs to the step that is named for it', () => {
  const role = manifest('rbac.authorization.k8s.io/v1', 'ClusterRole', 'reader', {
    metadata: { labels: { env: 'pr-1' } },
  });
  const findings = [
    disk('d'),
    disk('eks', { phase: 'cluster' }),
    disk('left', { phase: 'leftovers' }),
  ];
  const spec = { namespaces: ['pr-1'], selector: 'env=pr-1' };
  const { tasks } = inPr1([held('a'), role], { findings, spec }).plan;

  expect(Object.fromEntries(tasks.map((task) => [task.target.name, stepOf({ task })]))).toEqual({
    a: 'deleteFinalizedObjects',
    d: 'deleteCloudResources',
    'pr-1': 'deleteNamespaces',
    reader: 'deleteObjects',
    eks: 'deleteCluster',
    left: 'deleteCloudResources',
  });
});

test('a summary names what is alone of its kind, counts the rest, and stays short', async () => {
  const of = (system, kind, n) =>
    Array.from({ length: n }, (_, i) => ({ system, kind, name: 'web', uid: `${kind}${i}` }));

  expect(nameOrCount([...of('aws', 'LoadBalancer', 1), ...of('aws', 'DnsRecord', 2)])).toBe(
    'load balancer web and 2 DNS records',
  );
  expect(nameOrCount([...of('kubernetes', 'Ingress', 2), ...of('kubernetes', 'Policy', 3)])).toBe(
    '2 Ingresses and 3 Policies',
  );
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 300 }), { maxLength: 40 }), (counts) => {
      const resources = counts.flatMap((n, kind) => of('kubernetes', `Kind${kind}`, n));
      expect(nameOrCount(resources).length).toBeLessThan(70);
    }),
    { seed: 1 },
  );
});
