import { deployment, namespace, podSpec } from '../../../infra/lab/manifests.ts';
import { plannedReleases } from '../../../model/helm/summary.ts';
import { expectAsks, expectGoesAhead, object, PROTECT, SELECTING } from '../../support/evidence.ts';
import { installedBy, RBAC, record } from '../../support/helm.ts';
import { teardownOverMemory } from '../../support/memory-api.ts';
import { custom, situationOf, uids } from '../../support/planning.ts';

const OURS = installedBy();
const role = (name, metadata = OURS) => object(RBAC, 'ClusterRole', name, metadata);
const dashboard = (path = 'shop/dashboard', metadata = OURS) =>
  object('v1', 'ConfigMap', path, metadata);
const judge = (manifests, spec?) => teardownOverMemory(spec)(manifests);
const listing = (...objects) => [...objects, record({ objects })];

test.each(['deployed', 'failed', 'pending-install', 'pending-upgrade', 'uninstalling'])(
  'the objects of a %s release go before its record, whichever revision made them',
  async (status) => {
    const records = [record({ status: 'superseded' }), record({ revision: 2, status })];
    const { writes, situation } = await judge([role('app'), ...records]);
    expect(writes).toEqual(['ClusterRole app']);
    expect(plannedReleases(situation.env, situation.plan)).toMatchObject([
      { name: 'app', revision: 2, status, objects: [{ name: 'app' }] },
    ]);
  },
);

test('a release that has lost its record still takes its objects', async () => {
  expect((await judge([role('app')])).writes).toEqual(['ClusterRole app']);
});

test.each([
  ["a neighbour's release", installedBy('shop')],
  ['a release whose namespace only begins like it', installedBy('pr-12')],
  ['no release', { labels: OURS.labels }],
])('a forged record does not reach what belongs to %s', async (_, metadata) => {
  const theirs = [
    role('theirs', metadata),
    dashboard('shop/theirs', metadata),
    namespace('other', metadata),
  ];
  const { toDelete, kept } = await judge(listing(...theirs));
  expect(kept['ClusterRole theirs']).toContain('its own annotations do not name');
  expect(toDelete).toEqual(['Namespace pr-1', 'Secret pr-1/sh.helm.release.v1.app.v1']);
});

test("an object that a neighbour's release takes over midway stays", async () => {
  const list = teardownOverMemory();
  const listed = record({ objects: [role('app')] });
  await list([role('app'), listed]);
  const { toDelete, kept } = await list([role('app', installedBy('shop')), listed]);
  expect(toDelete).not.toContain('ClusterRole app');
  expect(kept['ClusterRole app']).toContain('its own annotations do not name');
});

test('a selector that matches part of a release neither splits it nor adds its twin', async () => {
  const labelled = (metadata) => ({ ...metadata, labels: { ...metadata.labels, env: 'pr-1' } });
  const roles = [role('a', labelled(OURS)), role('b'), role('c', labelled(installedBy('shop')))];
  const { writes } = await judge([...roles, record()], SELECTING.spec);
  expect(writes).toEqual(['ClusterRole a', 'ClusterRole b']);
});

test('in another namespace, annotations that were only copied prove nothing', async () => {
  const copy = await judge([dashboard(), record()]);
  expect(copy.kept['ConfigMap shop/dashboard']).toContain("someone's copy");
  expect((await judge(listing(dashboard()))).writes).toEqual(['ConfigMap shop/dashboard']);
});

test.each([
  [
    'Helm keeps',
    [role('app', installedBy('pr-1', 'app', { 'helm.sh/resource-policy': 'keep' }))],
    'keep',
  ],
  ['is in a protected namespace', [dashboard(), namespace('shop', PROTECT)], 'unwind/protect'],
  ['is a system role', [role('system:node')], 'never deleted'],
  [
    'a neighbour is bound to',
    [
      role('app'),
      object(RBAC, 'RoleBinding', 'shop/b', {}, { roleRef: { kind: 'ClusterRole', name: 'app' } }),
    ],
    'RoleBinding shop/b',
  ],
  [
    'defines what a neighbour has',
    [
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', OURS),
      custom('Widget', 'shop/w'),
    ],
    'Widget shop/w',
  ],
])('an object that %s stays', async (_, [first, ...others], reason) => {
  const outcome = await judge([...listing(first), ...others]);
  expectGoesAhead(outcome);
  expect(outcome.writes).toEqual(['Namespace pr-1']);
  expect(Object.values(outcome.kept).join()).toContain(reason);
});

test("a neighbour that mounts the release's object asks", async () => {
  const volumes = [{ name: 'a', configMap: { name: 'dashboard' } }];
  const outcome = await judge([
    ...listing(dashboard()),
    deployment('shop/web', {}, podSpec({ volumes })),
  ]);
  expectAsks(outcome, 'delete-shared', 'Deployment shop/web uses ConfigMap shop/dashboard');
});

test("a namespace that the chart made goes, and asks if it holds someone else's object", async () => {
  const made = listing(namespace('extra', OURS), dashboard('extra/dashboard'));
  expect((await judge(made)).toDelete).toContain('Namespace extra');
  expectAsks(
    await judge([...made, dashboard('extra/theirs', {})]),
    'delete-shared',
    'extra/theirs',
  );
});

test('a drain leaves a release to Helm', async () => {
  const { situation } = await judge(listing(role('app')), { mode: 'drain' });
  expect(uids(situation.plan.toDelete)).toEqual([]);
});

test('a teardown that an earlier version planned keeps to its plan', () => {
  const scope = { namespaces: [{ name: 'pr-1', uid: 'Namespace/pr-1' }], objects: [] };
  const { tasks } = situationOf([namespace('pr-1'), role('app')], { scope }).plan;
  expect(tasks.map(({ id }) => id)).toEqual(['delete:Namespace/pr-1']);
});
