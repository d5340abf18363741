import * as fc from 'fast-check';
import { scaleBack, startController } from '../../../activities/kubernetes/scale-controller.ts';
import { KubeError } from '../../../activities/kubernetes/api.ts';
import { configMap, deployment, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { finishedStarts } from '../../../model/execution/controller-start.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { ago, answered, custom, NOW, objectOf, situationOf } from '../../support/planning.ts';

const FINALIZER = 'example.com/cleanup';
const widget = (name = 'w', finalizer = FINALIZER) =>
  custom('Widget', `pr-1/${name}`, { finalizers: [finalizer], deletionTimestamp: ago(400) });

function workload(path, { replicas = 0, ready = 0, startedAgo } = {}) {
  const annotations =
    startedAgo === undefined
      ? {}
      : { 'unwind/started-for': 'td-1', 'unwind/started-at': ago(startedAgo) };
  const plain = deployment(path, { annotations }, { serviceAccountName: path.split('/')[1] });
  return { ...plain, spec: { ...plain.spec, replicas }, status: { readyReplicas: ready } };
}

/** For the whole cluster, or only `within` a namespace. */
function grant(path, { within = '', group = 'example.com', resource = 'widgets', subject } = {}) {
  const [home, name] = path.split('/');
  const [kind, at] = within ? ['Role', `${within}/${name}`] : ['ClusterRole', name];
  const rules = [{ apiGroups: [group], resources: [resource], verbs: ['patch'] }];
  const subjects = [subject ?? { kind: 'ServiceAccount', namespace: home, name }];
  return [
    rbac(kind, at, { rules }),
    rbac(`${kind}Binding`, at, { roleRef: { kind, name }, subjects }),
  ];
}

const installed = (options?) => [workload('ops/keeper', options), ...grant('ops/keeper')];
const situation = (manifests, options?) =>
  situationOf([namespace('pr-1'), namespace('ops'), ...manifests], options);
const next = (manifests, options?) => nextActions(situation(manifests, options));
const kinds = ({ asks }) => asks.map(({ kind }) => kind);
const ids = ({ actions }) => actions.map(({ id }) => id);
const START = 'start:Deployment/keeper';
const FORCE = `force:Widget/w:${FINALIZER}`;

function decided(force, start) {
  const { asks } = next([widget(), ...installed()]);
  return [answered(asks[0], force, 'ap-1'), answered(asks[1], start, 'ap-2')];
}
const startedInJournal = [
  {
    at: NOW,
    acts: [
      {
        id: START,
        type: 'edit',
        target: { uid: 'Deployment/keeper' },
        undo: { type: 'scale-back' },
      },
    ],
    results: [{ id: START, outcome: 'done' }],
  },
];

describe('the offer', () => {
  test('comes once for each controller, after the offer to force', () => {
    expect(next([widget('a'), widget('b'), ...installed()])).toMatchObject({
      actions: [],
      asks: [
        { kind: 'force-finalizer', reason: expect.stringContaining('start-controller') },
        { kind: 'start-controller', targets: [{ namespace: 'ops', name: 'keeper' }] },
      ],
    });
  });

  test('needs only a Role for a controller inside the environment', () => {
    const own = [workload('pr-1/keeper'), ...grant('pr-1/keeper', { within: 'pr-1' })];
    expect(kinds(next([widget(), ...own]))).toContain('start-controller');
  });

  test('is made for an operator that is named for the kind, even if it may change anything', () => {
    const admin = grant('ops/widget-operator', { group: '*', resource: '*' });
    expect(kinds(next([widget(), workload('ops/widget-operator'), ...admin]))).toContain(
      'start-controller',
    );
  });

  test("is not made for a neighbour's operator of that name, to which a tenant has bound a Role", () => {
    const forged = grant('ops/widget-operator', { within: 'pr-1' });
    expect(kinds(next([widget(), workload('ops/widget-operator'), ...forged]))).toEqual([
      'force-finalizer',
    ]);
  });

  const everyone = { kind: 'Group', name: 'system:serviceaccounts' };
  const heldMap = configMap('pr-1/w', {
    finalizers: ['a.io/payroll'],
    deletionTimestamp: ago(400),
  });
  test.each([
    ['a tenant has bound a Role to', [widget(), ...grant('ops/payroll', { within: 'pr-1' })]],
    ['a finalizer only names', [widget('w', 'a.io/payroll')]],
    [
      'may change anything',
      [widget('w', 'a.io/payroll'), ...grant('ops/payroll', { group: '*', resource: '*' })],
    ],
    [
      'shares a grant with every account',
      [widget(), ...grant('ops/payroll', { subject: everyone })],
    ],
    [
      'may change a built-in kind',
      [heldMap, ...grant('ops/payroll', { group: '', resource: 'configmaps' })],
    ],
    ['is one of two that could be meant', [widget(), ...grant('ops/payroll'), ...installed()]],
  ])('is not made for a workload outside that %s', (_, manifests) => {
    expect(kinds(next([workload('ops/payroll'), ...manifests]))).toEqual(['force-finalizer']);
  });

  test('is not made for a controller that is crashing, held, or in a Terminating namespace', () => {
    const dying = namespace('dying', { deletionTimestamp: ago(5) });
    const held = situation([widget(), ...installed()]);
    for (const result of [
      next([widget(), ...installed({ replicas: 1 })]),
      next([widget(), dying, workload('dying/keeper'), ...grant('dying/keeper')]),
      nextActions({ ...held, stoppedByHolds: new Set(['Deployment/keeper']) }),
    ])
      expect(kinds(result)).toEqual(['force-finalizer']);
  });
});

test.each([
  ['pending', 'approved', [START], ['force-finalizer']],
  ['approved', 'approved', [START], []],
  ['denied', 'approved', [START], []],
  ['approved', 'pending', [FORCE], []],
  ['denied', 'pending', [], ['start-controller']],
  ['pending', 'denied', [], ['force-finalizer']],
  ['denied', 'denied', [], []],
])('with forcing %s and starting %s, it does %j and asks %j', (force, start, does, asks) => {
  const result = next([widget(), ...installed()], { asked: decided(force, start) });
  expect([ids(result), kinds(result)]).toEqual([does, asks]);
});

describe('once it is started', () => {
  const after = (options, force = 'approved') =>
    next([widget(), ...installed({ replicas: 1, ...options })], {
      asked: decided(force, 'approved'),
      journal: startedInJournal,
    });
  const problem = (result) => result.pendingFinalizers[0].start.problem;

  test('approved forcing waits for finalizerTimeout, and no longer', () => {
    expect(after({ startedAgo: 299 })).toMatchObject({ actions: [], wakeInMs: 1000 });
    expect(ids(after({ startedAgo: 300 }))).toEqual([FORCE]);
  });

  test('a short finalizerTimeout still leaves it time to start', () => {
    const starting = [widget(), ...installed({ replicas: 1, startedAgo: 5 })];
    const options = { spec: { finalizerTimeout: '1s' }, asked: decided('approved', 'approved') };
    expect(next(starting, { ...options, journal: startedInJournal })).toMatchObject({
      actions: [],
      wakeInMs: 15_000,
    });
  });

  test('a start that is stamped in the future holds nothing up', () => {
    expect(ids(after({ startedAgo: -3600 }))).toEqual([FORCE]);
  });

  test('nor does a stamp that is renewed for ever', () => {
    const renewed = situation([widget(), ...installed({ replicas: 1, startedAgo: 1 })], {
      asked: decided('approved', 'pending'),
    });
    expect(ids(nextActions(renewed))).toEqual([]);
    expect(ids(nextActions({ ...renewed, clock: NOW + 600_000 }))).toEqual([FORCE]);
  });

  test('the wait says why that has not helped', () => {
    expect(problem(after({ startedAgo: 400 }, 'pending'))).toMatch(/but has no ready pod/);
    expect(problem(after({ startedAgo: 400, ready: 1 }, 'pending'))).toMatch(/has not removed/);
  });

  test('it is not started again after someone has scaled it back', () => {
    const result = after({ startedAgo: 5, replicas: 0 }, 'pending');
    expect([ids(result), kinds(result)]).toEqual([[], ['force-finalizer']]);
    expect(problem(result)).toMatch(/scaled to zero again/);
  });

  test('it is needed until the last object that it serves has gone', () => {
    const running = installed({ replicas: 1, startedAgo: 5 });
    const finished = (objects) =>
      finishedStarts(situation([...objects, ...running], { journal: startedInJournal }));
    expect(finished([custom('Widget', 'pr-1/later', { finalizers: [FINALIZER] })])).toEqual([]);
    expect(finished([])).toMatchObject([{ id: START }]);
  });
});

describe('scaling', () => {
  /** One Deployment behind an API that tracks who set its replicas. */
  function served() {
    const live = workload('ops/keeper');
    Object.assign(live.metadata, { uid: 'keeper-1', resourceVersion: '1' });
    const scale = (replicas, manager) => {
      live.spec.replicas = replicas;
      live.metadata.managedFields = [{ manager, fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
      live.metadata.resourceVersion += '+';
    };
    const call = async (_, { method, body } = {}) => {
      if (method !== 'PATCH') return structuredClone(live);
      for (const { op, path, value } of body) {
        const key = path.split('/').at(-1).replace('~1', '/');
        if (op === 'test' && live.metadata[key] !== value) throw new KubeError(409, 'It changed');
        if (op === 'test') continue;
        if (key === 'replicas') scale(value, 'unwind');
        else if (op === 'remove') delete live.metadata.annotations[key];
        else live.metadata.annotations[key] = value;
      }
      live.metadata.resourceVersion += '+';
      return structuredClone(live);
    };
    return { live, scale, api: { now: NOW, call }, target: objectOf(structuredClone(live)) };
  }

  test('it runs exactly while some teardown needs it, in any order and with any repeats', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.constantFrom('a', 'b', 'c'), fc.boolean())),
        async (calls) => {
          const { live, api, target } = served();
          const needing = new Set();
          for (const [id, starts] of calls) {
            await (starts ? startController : scaleBack)(api, target, id);
            needing[starts ? 'add' : 'delete'](id);
            expect(live.spec.replicas).toBe(Math.min(1, needing.size));
            expect(Object.keys(live.metadata.annotations)).toHaveLength(needing.size ? 2 : 0);
          }
        },
      ),
      { seed: 1 },
    ));

  test.each([
    ['kubectl', 3, 3],
    ['kubectl', 1, 1],
    ['argocd-controller', 0, 0],
    ['kube-controller-manager', 2, 0],
  ])('after %s scales it to %d, it is left at %d', async (manager, replicas, left) => {
    const { live, scale, api, target } = served();
    await startController(api, target, 'a');
    scale(replicas, manager);

    await scaleBack(api, target, 'a');

    expect([live.spec.replicas, live.metadata.annotations]).toEqual([left, {}]);
  });

  test('one replica that someone has applied server-side meanwhile stays', async () => {
    const { live, api, target } = served();
    await startController(api, target, 'a');
    const [own] = live.metadata.managedFields;
    live.metadata.managedFields.push({ ...own, manager: 'argocd-controller' });

    await scaleBack(api, target, 'a');

    expect([live.spec.replicas, live.metadata.annotations]).toEqual([1, {}]);
  });

  test('an annotation left by an earlier start does not keep it running', async () => {
    const { live, api, target } = served();
    live.metadata.annotations['unwind/started-for'] = 'td-long-gone';

    await startController(api, target, 'a');
    await scaleBack(api, target, 'a');

    expect([live.spec.replicas, live.metadata.annotations]).toEqual([0, {}]);
  });

  test('one that someone has just scaled up, or replaced, is not touched', async () => {
    const { live, scale, api, target } = served();
    scale(2, 'kubectl');
    await expect(startController(api, target, 'a')).rejects.toThrow('scaled it to 2');
    scale(0, 'kubectl');
    live.metadata.uid = 'keeper-2';

    expect(await startController(api, target, 'a')).toBe('stale');
    expect([live.spec.replicas, live.metadata.annotations]).toEqual([0, {}]);
  });
});
