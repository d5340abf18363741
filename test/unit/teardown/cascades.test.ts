// What a delete sets off, through the garbage collector or a controller.
import * as fc from 'fast-check';
import { configMap, deployment, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { nextActions } from '../../../model/execution/next-actions.ts';
import { toSteps } from '../../../model/planning/graph.ts';
import { identify } from '../../../model/resource.ts';
import {
  disk,
  expectAsks,
  expectGoesAhead,
  judge,
  object,
  OURS,
  PROTECT,
  RETAIN,
  SELECTING,
} from '../../support/evidence.ts';
import { ago, answered, HELD, NOW, owner, situationOf, uidOf } from '../../support/planning.ts';

/** The options for a later listing, once an earlier one's plan has begun. */
function after({ situation: { plan, env } }) {
  const target = identify(plan.tasks[0].target);
  const acts = [{ id: `delete:${target.uid}`, type: 'delete', target }];
  return { scope: env.scope, journal: [{ at: NOW, seen: plan.toDelete.map(identify), acts }] };
}

/** The same listing, once its question has been approved. */
const approved = (manifests) =>
  judge(manifests, { asked: [answered(judge(manifests).asks[0], 'approved')] });

describe('an HNC anchor', () => {
  const anchor = (path) =>
    object('hnc.x-k8s.io/v1', 'SubnamespaceAnchor', path, { finalizers: ['hnc.x-k8s.io'] });
  const sub = (name, parent, metadata = {}) =>
    namespace(name, { annotations: { 'hnc.x-k8s.io/subnamespace-of': parent }, ...metadata });
  const family = [anchor('pr-1/child'), sub('child', 'pr-1'), configMap('child/a')];

  test('asks about its namespace, which the plan shows with all that is in it', () => {
    const result = judge([...family, ...disk('child/data')]);
    expectAsks(
      result,
      'delete-shared',
      'Namespace child is deleted with SubnamespaceAnchor pr-1/child',
    );
    expect(approved([...family, ...disk('child/data')]).toDelete).toEqual(
      expect.arrayContaining([
        'Namespace child',
        'ConfigMap child/a',
        'PersistentVolume pv-child-data',
      ]),
    );
    expect(toSteps(result.situation.plan.tasks)[0]).toMatchObject({
      approval: 'delete-shared',
      alsoDeletes: [{ name: 'child' }, { name: 'pv-child-data' }],
    });
  });

  test.each([
    ['the child is protected', [anchor('pr-1/child'), sub('child', 'pr-1', PROTECT)]],
    ['something in the child is retained', [...family, configMap('child/b', RETAIN)]],
    ['a grandchild is protected', [...family, anchor('child/leaf'), sub('leaf', 'child', PROTECT)]],
    ['the child is a system namespace', [anchor('pr-1/kube-x'), sub('kube-x', 'pr-1')]],
  ])('refuses when %s', (_, manifests) => expect(judge(manifests).refusals).not.toEqual([]));

  test('reaches no namespace that does not name it back', () => {
    const result = judge([anchor('pr-1/shop'), anchor('pr-1/child'), sub('child', 'shop')]);
    expectGoesAhead(result);
    expect(result.toDelete.filter((name) => name.startsWith('Namespace'))).toEqual([
      'Namespace pr-1',
    ]);
  });

  test('needs nobody when the child is named too', () => {
    expectGoesAhead(judge(family, { spec: { namespaces: ['pr-1', 'child'] } }));
  });

  test('has its namespace finished like any other, once that is going', () => {
    const first = approved(family);
    expectGoesAhead(first);
    const going = { deletionTimestamp: ago(600) };
    const rest = [sub('child', 'pr-1', going), configMap('child/a', { ...HELD, ...going })];
    expect(judge(rest, after(first)).asks).toMatchObject([
      { kind: 'force-finalizer', targets: [{ namespace: 'child' }] },
    ]);
    expect(judge(rest).asks).toEqual([]);
  });
});

const REFLECTOR = 'reflector.v1.k8s.emberstack.com';
const plain = (path, metadata) => object('v1', 'Secret', path, metadata);

test.each([
  ['the namespace owns it', [], plain('shop/x', owner(namespace('pr-1')))],
  [
    'Reflector mirrors it',
    [plain('pr-1/x')],
    plain('shop/x', {
      annotations: { [`${REFLECTOR}/reflects`]: 'pr-1/x', [`${REFLECTOR}/auto-reflects`]: 'True' },
    }),
  ],
  [
    'kubernetes-replicator pushes it',
    [plain('pr-1/x', { annotations: { 'replicator.v1.mittwald.de/replicate-to': 'shop' } })],
    plain('shop/x', { annotations: { 'replicator.v1.mittwald.de/replicated-at': ago(9) } }),
  ],
  [
    'HNC propagates it',
    [plain('pr-1/x')],
    plain('shop/x', { labels: { 'hnc.x-k8s.io/inherited-from': 'pr-1' } }),
  ],
  [
    'Capsule replicates it',
    [
      object('capsule.clastix.io/v1', 'TenantResource', 'pr-1/copies', HELD, {
        status: { processedItems: [{ kind: 'Secret', namespace: 'shop', name: 'x' }] },
      }),
    ],
    plain('shop/x'),
  ],
  [
    "Crossplane's provider-kubernetes applied it",
    [
      object('kubernetes.m.crossplane.io/v1', 'Object', 'pr-1/x', HELD, {
        spec: {
          forProvider: { manifest: { kind: 'Secret', metadata: { namespace: 'shop', name: 'x' } } },
        },
      }),
    ],
    plain('shop/x'),
  ],
  [
    'an unknown operator labels it with its owner',
    [object('example.com/v1', 'Project', 'pr-1/p', HELD)],
    plain('shop/x', {
      labels: { 'example.com/owner-namespace': 'pr-1', 'example.com/owner-name': 'p' },
    }),
  ],
  [
    "an unknown operator labels it with its owner's UID",
    [object('example.com/v1', 'Project', 'pr-1/p', HELD)],
    plain('shop/x', { labels: { 'example.com/owner-uid': 'Project pr-1/p' } }),
  ],
])("a neighbour's object is asked about when %s, and refused if protected", (_, ours, victim) => {
  const result = judge([...ours, victim, plain('shop/bystander')]);
  expectAsks(result, 'delete-shared', 'Secret shop/x is deleted with');
  const { toDelete } = approved([...ours, victim, plain('shop/bystander')]);
  expect(toDelete.filter((name) => name.includes('shop'))).toEqual(['Secret shop/x']);

  const { metadata } = victim;
  const guarded = {
    ...victim,
    metadata: { ...metadata, labels: { ...metadata.labels, ...PROTECT.labels } },
  };
  expect(judge([...ours, guarded]).refusals).toEqual([expect.stringContaining('unwind/protect')]);
});

describe("a snapshot's content", () => {
  const api = 'snapshot.storage.k8s.io/v1';
  const pair = (home, deletionPolicy, metadata = {}) => [
    object(api, 'VolumeSnapshot', `${home}/s`, HELD),
    object(
      api,
      'VolumeSnapshotContent',
      `of-${home}`,
      { ...HELD, ...metadata },
      {
        spec: { deletionPolicy, volumeSnapshotRef: { namespace: home, name: 's' } },
        status: { snapshotHandle: 'snap-1' },
      },
    ),
  ];
  const content = 'VolumeSnapshotContent of-pr-1';

  test('goes with it under Delete, with no step of its own, and is named under Retain', () => {
    const result = judge(pair('pr-1', 'Delete'));
    expect(result.writes).toEqual(['VolumeSnapshot pr-1/s']);
    expect(result.toDelete).toContain(content);
    const retained = judge(pair('pr-1', 'Retain'));
    expectGoesAhead(retained);
    expect(Object.keys(retained.kept)).toEqual([content]);
  });

  test('is checked like a member', () => {
    expect(judge(pair('pr-1', 'Delete', PROTECT)).refusals).toHaveLength(1);
    expect(judge(pair('pr-1', 'Delete', RETAIN)).kept).toHaveProperty(['VolumeSnapshot pr-1/s']);
    const imported = judge([...pair('pr-1', 'Delete'), ...pair('shop', 'Retain')]);
    expectAsks(imported, 'delete-shared', 'snapshot snap-1');
  });

  test('is named if its controller leaves it', () => {
    const [snapshot, left] = pair('pr-1', 'Delete');
    expect(judge([left], after(judge([snapshot, left]))).kept[content]).toContain(
      'has not deleted it',
    );
  });
});

test("a composite's resources and connection Secret go with the claim, and need nobody", () => {
  const claim = object('example.org/v1', 'Db', 'pr-1/db', HELD);
  const composite = object('example.org/v1', 'XDb', 'db-x', HELD, {
    spec: { claimRef: { kind: 'Db', namespace: 'pr-1', name: 'db' } },
  });
  const instance = object('rds.aws.upbound.io/v1', 'Instance', 'db-y', {
    ...HELD,
    ...owner(composite),
  });
  const result = judge([claim, composite, instance, plain('shop/conn', owner(instance))]);
  expect(result).toMatchObject({ asks: [], writes: ['Db pr-1/db'], kept: {} });
  expect(result.toDelete).toEqual(
    expect.arrayContaining(['XDb db-x', 'Instance db-y', 'Secret shop/conn']),
  );
});

describe('cluster-scoped objects that a Deployment owns', () => {
  const hook = deployment('pr-1/hook');
  const webhook = webhookConfiguration('inject', {
    clientConfig: { url: 'https://hook' },
    resources: ['pods'],
  });
  const owned = [
    rbac('ClusterRole', 'hook', { metadata: owner(hook) }),
    { ...webhook, metadata: { ...webhook.metadata, ...owner(hook) } },
  ];

  test('are removed, the webhook first, and the role even after its owner has gone', () => {
    const first = judge([hook, ...owned, object('v1', 'Pod', 'shop/app')]);
    expect(first.writes).toEqual(['ValidatingWebhookConfiguration inject']);
    expect(first.toDelete).toContain('ClusterRole hook');
    expect(judge([owned[0]], after(first)).toDelete).toContain('ClusterRole hook');
  });

  test("are left when their owner is a neighbour's, or is unknown", () => {
    expect(judge([deployment('shop/hook'), ...owned]).toDelete).toEqual(['Namespace pr-1']);
    expect(judge(owned).toDelete).toEqual(['Namespace pr-1']);
  });
});

test("OLM's roles are removed on their labels", () => {
  const role = (name, home) =>
    rbac('ClusterRole', name, {
      metadata: { labels: { 'olm.owner': 'op.v1', 'olm.owner.namespace': home } },
    });
  expect(judge([role('ours', 'pr-1'), role('theirs', 'shop')]).toDelete.sort()).toEqual([
    'ClusterRole ours',
    'Namespace pr-1',
  ]);
});

test('a selected extension stays while a neighbour has instances of its definition', () => {
  const extension = object('olm.operatorframework.io/v1', 'ClusterExtension', 'op', OURS);
  const crd = object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', {
    labels: {
      'olm.operatorframework.io/owner-kind': 'ClusterExtension',
      'olm.operatorframework.io/owner-name': 'op',
    },
  });
  const run = (home) =>
    judge([extension, crd, object('example.com/v1', 'Widget', `${home}/w`)], SELECTING);
  expect(run('shop').kept['ClusterExtension op']).toContain('Widget shop/w');
  expect(run('pr-1').toDelete).toContain('CustomResourceDefinition widgets.example.com');
});

test("a released volume with only an attacher's finalizer is left to its provisioner", () => {
  const writes = (finalizer) => {
    const [, volume] = disk('pr-1/data', 'Delete', 'vol-1', {
      annotations: { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' },
      finalizers: ['kubernetes.io/pv-protection', finalizer],
    });
    const released = { ...volume, status: { phase: 'Released', lastPhaseTransitionTime: ago(1) } };
    return nextActions(situationOf([released])).actions;
  };
  expect(writes('external-attacher/ebs-csi-aws-com')).toEqual([]);
  expect(writes('external-provisioner.volume.kubernetes.io/finalizer')).toHaveLength(1);
});

test('whatever the links, nothing outside goes before a person has been asked', async () => {
  const drafts = fc.array(
    fc.record({
      home: fc.constantFrom('pr-1', 'shop', 'child', undefined),
      link: fc.constantFrom('none', 'owner', 'label', 'namespace'),
      to: fc.nat(9),
      held: fc.boolean(),
    }),
    { maxLength: 10 },
  );
  await fc.assert(
    fc.property(drafts, (all) => {
      const uid = (n) => `o${n % all.length}`;
      const objects = all.map(({ home, link, to, held }, n) => {
        const sameScope = [undefined, home].includes(all[to % all.length].home);
        const tie = {
          owner: sameScope && { ownerReferences: [{ uid: uid(to) }] },
          label: { labels: { 'example.com/owner-uid': uid(to) } },
          namespace: owner(namespace('pr-1')),
        }[link];
        const [kind, path] = home ? ['Widget', `${home}/o${n}`] : ['Tenant', `o${n}`];
        return object('example.com/v1', kind, path, { uid: uid(n), ...(held && HELD), ...tie });
      });
      const { situation, writes } = judge([namespace('child'), ...objects]);

      // An independent walk: what the garbage collector and a labelling operator would delete.
      const steps = situation.plan.tasks.map(({ work }) => work);
      const dead = new Set(writes.length > 0 ? steps.map((work) => work.object.uid) : []);
      const released = new Set(steps.filter(({ orphan }) => orphan).map((work) => work.object.uid));
      for (const _ of objects) {
        for (const { metadata } of objects) {
          const [{ uid: parent } = {}] = metadata.ownerReferences ?? [];
          const source = objects.find(
            (each) => uidOf(each) === metadata.labels?.['example.com/owner-uid'],
          );
          if (
            (metadata.namespace === 'pr-1' && dead.has('Namespace/pr-1')) ||
            (dead.has(parent) && !released.has(parent)) ||
            (source?.metadata.finalizers && dead.has(uidOf(source)))
          )
            dead.add(metadata.uid);
        }
      }
      const outside = objects.filter(({ metadata }) =>
        ['shop', 'child'].includes(metadata.namespace),
      );
      expect(outside.map(uidOf).filter((each) => dead.has(each))).toEqual([]);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
