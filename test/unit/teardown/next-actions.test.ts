import * as fc from 'fast-check';
import {
  configMap,
  deployment,
  ingress,
  manifest,
  namespace,
} from '../../../infra/lab/manifests.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { journalChanges } from '../../../model/execution/observation.ts';
import { decideOutcome } from '../../../model/execution/outcome.ts';
import { ago, answered, NOW, situationOf } from '../../support/planning.ts';

const DEAD = 'example.com/cleanup';
const ALB = 'ingress.k8s.aws/resources';
const held = (name, seconds?, more = {}) =>
  configMap(`pr-1/${name}`, {
    finalizers: [DEAD],
    deletionTimestamp: seconds && ago(seconds),
    ...more,
  });
const web = ingress('pr-1/web', 'web.example.com', {
  finalizers: [ALB],
  deletionTimestamp: ago(0),
});
const actionsFor = (manifests, options?) =>
  nextActions(situationOf([namespace('pr-1'), ...manifests], options));
const ids = ({ actions }) => actions.map(({ id }) => id);

const finding = (kind, after = []) => ({
  resource: { system: 'aws', kind, name: kind, uid: kind },
  decision: 'delete',
  reason: 'Tagged.',
  owners: [{ kind: 'Ingress', namespace: 'pr-1', name: 'web' }],
  after: after.map((uid) => ({ uid, reason: 'First.' })),
});
const attempts = (kind, outcome, ...secondsAgo) =>
  secondsAgo.map((seconds) => ({
    at: NOW - seconds * 1000,
    findings: [finding(kind)],
    acts: [{ id: `delete:${kind}`, type: 'delete', target: finding(kind).resource }],
    results: [{ id: `delete:${kind}`, outcome, message: 'AccessDenied' }],
  }));

test('a controller that may be alive gets its whole timeout, and no more', () => {
  expect(actionsFor([held('a', 300)])).toMatchObject({ asks: [], actions: [], wakeInMs: 1000 });
  expect(actionsFor([held('a', 301)])).toMatchObject({
    asks: [{ kind: 'force-finalizer' }],
    actions: [],
  });
});

test('objects that were deleted a moment apart still share one question', () => {
  expect(actionsFor([held('a', 301), held('b', 300)]).asks).toEqual([]);
  expect(actionsFor([held('a', 302), held('b', 301)]).asks).toMatchObject([
    { targets: [{ name: 'a' }, { name: 'b' }] },
  ]);
});

test('an approval covers the UID that it named, and not a replacement', () => {
  const asked = [answered(actionsFor([held('a', 400)]).asks[0], 'approved')];

  expect(ids(actionsFor([held('a', 400)], { asked }))).toEqual([`force:ConfigMap/a:${DEAD}`]);
  expect(actionsFor([held('a', 400, { uid: 'newer' })], { asked })).toMatchObject({
    actions: [],
    asks: [{ targets: [{ uid: 'newer' }] }],
  });
});

test('a missing controller that was approved for, and has come back, gets its chance first', () => {
  const asked = [answered(actionsFor([web]).asks[0], 'approved')];

  expect(
    actionsFor([web, deployment('kube-system/aws-load-balancer-controller')], { asked }).actions,
  ).toEqual([]);
});

test("cloud work is left to a controller that may be alive, and done in a missing one's place before anyone is asked", () => {
  const findings = [finding('DnsRecord'), finding('LoadBalancer', ['DnsRecord'])];

  expect(
    actionsFor([web, deployment('kube-system/aws-load-balancer-controller')], { findings }).actions,
  ).toEqual([]);
  expect(actionsFor([web], { findings })).toMatchObject({
    actions: [{ id: 'delete:DnsRecord' }],
    asks: [],
  });
});

test('a record that is published again is not fought over, and its ownership record waits with it', () => {
  const findings = [
    finding('DnsRecord'),
    finding('DnsOwnershipRecord', ['DnsRecord']),
    finding('LoadBalancer', ['DnsRecord']),
  ];
  const journal = attempts('DnsRecord', 'done', 60);

  expect(ids(actionsFor([web], { findings, journal }))).toEqual(['delete:LoadBalancer']);
  expect(ids(actionsFor([], { findings: findings.slice(0, 2), journal }))).toContain(
    'delete:DnsRecord',
  );
});

test('what the cloud will not let go of is listed as a leak in the question', () => {
  const journal = attempts('LoadBalancer', 'rejected', 60, 40, 20);

  const [ask] = actionsFor([web], {
    findings: [finding('LoadBalancer')],
    journal,
    cluster: { cloud: {}, dns: {} },
  }).asks;

  expect(ask.leaks).toEqual(['LoadBalancer LoadBalancer could not be removed.']);
  expect(ask.reason).not.toContain('clean');
});

test("a missing controller's finalizers are all raised together, whatever their phases", () => {
  const binding = (deletionTimestamp?) =>
    manifest('elbv2.k8s.aws/v1beta1', 'TargetGroupBinding', 'pr-1/web', {
      metadata: { finalizers: ['elbv2.k8s.aws/resources'], deletionTimestamp },
    });

  expect(ids(actionsFor([web, binding()]))).toEqual(['delete:TargetGroupBinding/web']);
  expect(actionsFor([web, binding(ago(0))]).asks).toHaveLength(2);
});

test('only an approved pair of UID and finalizer is ever forced, and it is never completed with anything left', async () => {
  const object = fc.record({
    finalizers: fc.subarray([DEAD, ALB, 'kubernetes.io/pvc-protection']),
    seconds: fc.constantFrom(undefined, 1, 400),
    state: fc.constantFrom('pending', 'approved', 'denied', 'void'),
  });
  await fc.assert(
    fc.property(fc.array(object, { maxLength: 6 }), (drafts) => {
      const objects = drafts.map(({ finalizers, seconds }, n) =>
        held(`o${n}`, seconds, { finalizers }),
      );
      const asked = drafts.map(({ state }, n) =>
        answered(
          {
            kind: 'force-finalizer',
            cause: `c${n}`,
            leaks: [],
            targets: [
              { uid: `ConfigMap/o${n}`, kind: 'ConfigMap', name: `o${n}`, finalizer: DEAD },
            ],
          },
          state,
          `ap-${n}`,
        ),
      );
      const situation = situationOf([namespace('pr-1'), ...objects], { asked });

      const next = nextActions(situation);

      const allowed = drafts.flatMap(({ state, seconds }, n) =>
        state === 'approved' && seconds ? `force:ConfigMap/o${n}:${DEAD}` : [],
      );
      expect(ids(next).filter((id) => id.startsWith('force') && !allowed.includes(id))).toEqual([]);
      expect(decideOutcome(situation, next, { results: [], pending: [] }).ending).not.toBe(
        'completed',
      );
    }),
    { seed: 2, numRuns: 500 },
  );
});

test('an approval does not cover the same deletion once it has come to cost more', () => {
  const costing = (cause) => [
    {
      ...finding('Cluster'),
      owners: [],
      needs: { kind: 'delete-unproven', cause, reason: cause, leaks: [] },
    },
  ];
  const asked = [answered(actionsFor([], { findings: costing('a disk') }).asks[0], 'approved')];

  expect(ids(actionsFor([], { findings: costing('a disk'), asked }))).toContain('delete:Cluster');
  const later = actionsFor([], { findings: costing('a disk and a database'), asked });
  expect([ids(later).includes('delete:Cluster'), later.asks.length]).toEqual([false, 1]);
});

test("an Ingress is not deleted while a person is asked about someone else's name for its balancer", () => {
  const needs = { kind: 'delete-unproven', cause: 'dangling', reason: '', leaks: [], gate: true };
  const live = ingress('pr-1/web', 'web.example.com', { finalizers: [ALB] });

  expect(actionsFor([live], { findings: [{ ...finding('LoadBalancer'), needs }] })).toMatchObject({
    actions: [],
    asks: [{ cause: 'dangling' }],
  });
});

test('a record that was only pointed elsewhere is kept, and is not reported as deleted', () => {
  const { resource } = finding('DnsRecord');
  const { env, plan, ledger } = situationOf([], { journal: [{ at: NOW, seen: [resource] }] });
  const seeing = (answers) => {
    const nothing = { findings: [], volumes: [], alive: new Set(), absent: new Set() };
    return journalChanges({ env, plan, assumed: false, ...nothing, ...answers }, ledger, NOW);
  };
  const it = new Set([resource.uid]);

  expect(seeing({ alive: it })).toMatchObject({ gone: [], spared: [resource] });
  expect(seeing({ absent: it })).toMatchObject({ gone: [resource.uid], spared: [] });
  expect(seeing({})).toBeUndefined();
});

test.each([
  ['pending', 'awaiting-approval', []],
  ['denied', 'incomplete', []],
  ['approved', 'running', [`force:ConfigMap/a:${DEAD}`]],
])('an approved force obeys a question about a shared thing that is %s', (answer, state, sent) => {
  const gated = (asked) => {
    const situation = situationOf([namespace('pr-1'), held('a', 400)], { asked });
    const last = situation.plan.tasks.at(-1);
    last.gates = [{ kind: 'delete-shared', target: last.target, reason: 'Another team uses it.' }];
    return situation;
  };
  const [shared, force] = nextActions(gated([])).asks;
  const situation = gated([answered(shared, answer), answered(force, 'approved', 'ap-2')]);

  const next = nextActions(situation);

  expect(ids(next)).toEqual(sent);
  const pending = answer === 'pending' ? ['Namespace pr-1'] : [];
  const outcome = decideOutcome(situation, next, { results: [], pending });
  expect(outcome.ending ?? outcome.state).toBe(state);
});
