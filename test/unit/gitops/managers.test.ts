// Which Argo CD and Flux objects are the environment's, and how far their deletion may reach.
import { configMap, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { identify } from '../../../model/resource.ts';
import {
  application,
  applicationSet,
  CASCADE,
  flux,
  NEIGHBOUR,
  planWith,
  SETTINGS,
  trackedBy,
} from '../../support/gitops.ts';
import { ago, custom, NOW, objectOf, owner } from '../../support/planning.ts';

const NAMESPACE = 'delete Namespace pr-1';
const unasked = (it) => [`stop ${it}`, `delete ${it}`, NAMESPACE];
const web = (items = [SETTINGS], metadata = {}, spec = {}) =>
  application('argocd/web', 'pr-1', items, metadata, spec);
const WEB = 'Application argocd/web';
/** It is stopped, and deleted without its cascade, once a person has agreed. */
const ASKED = [
  ...['stop', 'edit', 'delete'].map((verb) => `${verb} ${WEB} (remove-blocker)`),
  NAMESPACE,
];
const role = rbac('ClusterRole', 'reader', {});

describe('gitops.namespaces', () => {
  test.each([
    [WEB, web([namespace('pr-1'), SETTINGS])],
    [WEB, web([])],
    [WEB, web([SETTINGS], {}, { destination: { name: 'in-cluster' } })],
    ['Kustomization flux-system/web', flux('Kustomization', 'flux-system/web', {}, [SETTINGS])],
    [
      'HelmRelease flux-system/web',
      flux('HelmRelease', 'flux-system/web', { targetNamespace: 'pr-1' }),
    ],
    ['ResourceSet flux-system/pr-1', flux('ResourceSet', 'flux-system/pr-1', {}, [SETTINGS])],
  ])('takes in %s, which deploys only into the environment (%#)', (it, manager) => {
    expect(planWith([manager]).steps).toEqual(unasked(it));
    expect(planWith([manager], { gitops: { namespaces: ['other'] } }).steps[0]).toBe(
      `stop ${it} (remove-blocker)`,
    );
  });

  const elsewhere = { destination: { server: 'https://other.invalid', namespace: 'pr-1' } };
  test.each([
    ['deploys a cluster-scoped object', [web([SETTINGS, role]), role]],
    [
      'has a leftover in another namespace',
      [web([SETTINGS, { ...NEIGHBOUR, requiresPruning: true }])],
    ],
    ['is aimed at another namespace', [application('argocd/web', 'pr-12', [SETTINGS])]],
    [
      'is local only by an annotation',
      [web([SETTINGS], {}, elsewhere), configMap('pr-1/settings', trackedBy('web', SETTINGS))],
    ],
    [
      'has a keep setting',
      [web([SETTINGS], { annotations: { 'argocd.argoproj.io/sync-options': 'Delete=false' } })],
    ],
    ['has an owner of another sort', [web([SETTINGS], owner(custom('Stage', 'argocd/stage')))]],
  ])('still asks about an Application that %s', (_, manifests) => {
    expect(planWith(manifests).steps).toEqual(ASKED);
  });

  test('asks about one that was created after the request', () => {
    const scope = {
      namespaces: [{ name: 'pr-1', uid: 'Namespace/pr-1' }],
      objects: [],
      deployed: { at: NOW - 60_000, images: {} },
    };
    const old = [namespace('pr-1'), SETTINGS];
    const created = (seconds) =>
      planWith([...old, web([SETTINGS], { creationTimestamp: ago(seconds) })], { scope }).steps;
    expect([created(61), created(5)]).toEqual([unasked(WEB), ASKED]);
  });

  test('takes in one whose cluster-scoped object the selector matches', () => {
    const selected = rbac('ClusterRole', 'reader', { metadata: { labels: { env: 'pr-1' } } });
    const { steps } = planWith([web([SETTINGS, role]), selected], {
      spec: { namespaces: ['pr-1'], selector: 'env=pr-1' },
    });
    expect(steps).toEqual([...unasked(WEB), 'delete ClusterRole reader']);
  });

  test('leaves one that deploys to a namespace of that name in another cluster', () => {
    expect(planWith([web([SETTINGS], {}, elsewhere)]).steps).toEqual([NAMESPACE]);
  });

  test.each([
    ['Application', web([SETTINGS, NEIGHBOUR])],
    ['Kustomization', flux('Kustomization', 'flux-system/web', {}, [SETTINGS, NEIGHBOUR])],
    ['Application', web([SETTINGS], { labels: { 'unwind/retain': 'true' } })],
    ['Application', web([SETTINGS], { labels: { 'unwind/protect': 'true' } })],
  ])('refuses at once for a shared, retained or protected %s (%#)', (kind, manager) => {
    expect(planWith([manager])).toMatchObject({
      refusals: [expect.stringMatching(`^${kind} .*/web`)],
      awaited: [],
    });
  });

  test('a drain stops it, and does not delete it', () => {
    expect(planWith([web()], { spec: { mode: 'drain' } }).steps).toEqual([`stop ${WEB}`]);
  });
});

describe('a cascade needs a person to disarm it', () => {
  const retained = configMap('pr-1/settings', { labels: { 'unwind/retain': 'true' } });
  test.each([
    ['a retained object', [web(), retained], 'ConfigMap pr-1/settings'],
    [
      'a neighbour, from inside',
      [application('pr-1/web', 'pr-1', [NEIGHBOUR])],
      'ConfigMap pr-12/settings',
    ],
    [
      'what it tracks outside before it has a status',
      [web([]), configMap('pr-12/settings', trackedBy('web', NEIGHBOUR))],
      'ConfigMap pr-12/settings',
    ],
  ])('when it would reach %s', (_, manifests, reached) => {
    const needs = planWith(manifests).situation.plan.tasks.flatMap((task) => task.needs ?? []);
    expect(needs).toMatchObject([
      { kind: 'force-finalizer', finalizer: CASCADE, reason: expect.stringContaining(reached) },
    ]);
  });

  test('but not when it stays inside', () => {
    expect(planWith([application('pr-1/web', 'pr-1', [SETTINGS])]).steps).toEqual(
      unasked('Application pr-1/web'),
    );
  });
});

describe('an app of apps', () => {
  const parent = (name, children = [web()]) => application(`argocd/${name}`, 'argocd', children);
  const ROOT = 'Application argocd/pr-1-root';

  test('is stopped before its children, and deleted after them', () => {
    expect(planWith([parent('pr-1-root'), web()]).steps).toEqual([
      `stop ${ROOT}`,
      `stop ${WEB}`,
      `delete ${WEB}`,
      `delete ${ROOT}`,
      NAMESPACE,
    ]);
  });

  test('is still deleted once its last child has been', () => {
    const journal = [{ at: NOW, seen: [identify(objectOf(web()))] }];
    expect(planWith([parent('pr-1-root')], { journal }).steps).toEqual(unasked(ROOT));
  });

  test.each(['previews', 'pr-12'])(
    'named %s may be meant for others, and is asked about',
    (name) => {
      expect(planWith([parent(name), web()]).steps).toContain(
        `delete Application argocd/${name} (remove-blocker)`,
      );
    },
  );

  test('is not taken in by a spec that borrows its name', () => {
    const spec = { name: 'previews', namespaces: ['pr-1'] };
    expect(planWith([parent('previews'), web()], { spec }).steps).toContain(
      'delete Application argocd/previews (remove-blocker)',
    );
  });

  test.each([
    ['a label', { labels: { environment: 'pr-1' } }, {}],
    ['its path', {}, { source: { path: 'envs/pr-1/apps' } }],
    ['the path of one of its sources', {}, { sources: [{ chart: 'shop' }, { path: 'pr-1' }] }],
  ])('of any name is taken in if %s names the environment', (_, metadata, spec) => {
    const steps = (to) => {
      const [labels, source] = JSON.parse(JSON.stringify([metadata, spec]).replace('pr-1', to));
      return planWith([application('argocd/apps', 'argocd', [web()], labels, source), web()]).steps;
    };
    expect(steps('pr-1')).toContain('delete Application argocd/apps');
    expect(steps('pr-12')).toContain('delete Application argocd/apps (remove-blocker)');
  });

  test('that also makes the namespace may still be meant for others', () => {
    const root = application('argocd/previews', undefined, [namespace('pr-1'), web()]);
    expect(planWith([root, web()]).steps).toContain(
      'delete Application argocd/previews (remove-blocker)',
    );
  });

  test("does not take along a neighbour's Application that has a copy of its annotation", () => {
    const shop = application('argocd/shop', 'pr-12', [NEIGHBOUR], trackedBy('pr-1-root', web()));
    expect(planWith([parent('pr-1-root'), web(), shop]).steps).toContain(
      `edit ${ROOT} (force-finalizer)`,
    );
  });

  test('is asked about if its child is', () => {
    expect(planWith([parent('pr-1-root'), web([SETTINGS, role]), role]).steps).toContain(
      `delete ${ROOT} (remove-blocker)`,
    );
  });

  test('does not take along a child whose settings keep something', () => {
    const keeper = web([SETTINGS], {}, { syncPolicy: { syncOptions: ['Delete=false'] } });
    const { steps } = planWith([parent('pr-1-root'), keeper]);
    expect(steps).toEqual([`stop ${ROOT}`, `edit ${ROOT} (force-finalizer)`, `delete ${ROOT}`]);
  });
});

test('an ApplicationSet with a fixed list goes first, unasked only if it is named for the environment', () => {
  const first = (name) => {
    const set = applicationSet(`argocd/${name}`, { generators: [{ list: {} }] });
    return planWith([set, web([SETTINGS], owner(set))]).steps[0];
  };
  expect([first('shop-pr-1'), first('previews')]).toEqual([
    'delete ApplicationSet argocd/shop-pr-1',
    'delete ApplicationSet argocd/previews (remove-blocker)',
  ]);
});

describe("a tenant's labels and annotations neither pull in another's manager nor stall", () => {
  const labelled = (prefix) =>
    configMap('pr-1/settings', {
      labels: { [`${prefix}/name`]: 'shop', [`${prefix}/namespace`]: 'flux-system' },
    });
  const shop = (items) => application('argocd/shop', 'pr-12', items);
  const leftover = { ...SETTINGS, requiresPruning: true };
  test.each([
    ['on an object', [shop([NEIGHBOUR]), configMap('pr-1/settings', trackedBy('shop', SETTINGS))]],
    ['on the namespace', [shop([]), namespace('pr-1', trackedBy('shop', namespace('pr-1')))]],
    ['that Argo CD has listed as left over', [shop([role, leftover]), role]],
    [
      'for a ResourceSet',
      [
        flux('ResourceSet', 'flux-system/shop', {}, [NEIGHBOUR]),
        labelled('resourceset.fluxcd.controlplane.io'),
      ],
    ],
    [
      'for an empty Kustomization',
      [flux('Kustomization', 'flux-system/shop', {}, []), labelled('kustomize.toolkit.fluxcd.io')],
    ],
  ])('%s', (_, manifests) => {
    expect(planWith(manifests)).toMatchObject({ steps: [NAMESPACE], refusals: [], awaited: [] });
  });

  test('a label alone never spares a manager its approval', () => {
    const { steps } = planWith([
      flux('Kustomization', 'flux-system/shop'),
      labelled('kustomize.toolkit.fluxcd.io'),
    ]);
    expect(steps[0]).toBe('stop Kustomization flux-system/shop (remove-blocker)');
  });
});

describe('a copy of a tracking annotation', () => {
  const copy = configMap('pr-12/settings', trackedBy('web', SETTINGS));

  test('in a neighbour keeps the cascade from running, whether or not Argo CD has listed it', () => {
    expect(planWith([web([SETTINGS, { ...copy, syncStatus: undefined }]), copy]).steps).toEqual(
      ASKED,
    );
    expect(planWith([web(), copy]).steps).toContain(`edit ${WEB} (force-finalizer)`);
  });

  test('is found although a tenant has left it out of the status', () => {
    const inside = application('pr-1/web', 'pr-1', [SETTINGS]);
    const steps = (name) =>
      planWith([inside, configMap('pr-12/settings', trackedBy(name, NEIGHBOUR))]).steps;
    expect(steps('pr-1_web')).toContain('edit Application pr-1/web (force-finalizer)');
    for (const namesake of ['pr-12_web', 'web'])
      expect(steps(namesake)).toEqual(unasked('Application pr-1/web'));
  });

  test.each([[[]], [[role]], [[NEIGHBOUR]]])(
    "in the environment does not pull in another's Application (%#)",
    (items) => {
      const shop = application('argocd/shop', undefined, [
        ...items,
        { ...SETTINGS, syncStatus: undefined },
      ]);
      expect(planWith([shop, role])).toMatchObject({ steps: [NAMESPACE], refusals: [] });
    },
  );
});

test('an owner reference from another namespace does not pull in an ApplicationSet', () => {
  const set = applicationSet('argocd/shop-pr-1', { generators: [{ list: {} }] });
  expect(planWith([set, configMap('pr-1/settings', owner(set))]).steps).toEqual([NAMESPACE]);
});

test('a shared Application that cannot read its source still refuses', () => {
  const unknown = [SETTINGS, NEIGHBOUR].map((item) => ({
    ...item,
    requiresPruning: true,
    syncStatus: 'Unknown',
  }));
  expect(planWith([web(unknown)]).refusals).toEqual([expect.stringContaining('must stay')]);
});

test('the approval says why gitops.namespaces does not apply', () => {
  const reason = (...args) => planWith(...args).situation.plan.tasks[0].needs.reason;
  expect(reason([web([SETTINGS, role]), role])).toContain(
    'because it also manages ClusterRole reader',
  );
  expect(reason([web()], { gitops: null })).toContain('because the namespace argocd is not listed');
});

test.each([null, 7, 'text', [], {}, { id: 7, kind: {}, name: [], namespace: 7, type: 7 }])(
  'a status that a tenant has filled with %j reaches nothing outside',
  (junk) => {
    const managers = [application('pr-1/web', 'pr-1', []), flux('ResourceSet', 'pr-1/set')];
    for (const value of [junk, [junk]]) {
      const status = { resources: value, conditions: value, inventory: { entries: value } };
      const { steps } = planWith(managers.map((each) => ({ ...each, status })));
      expect(steps.filter((step) => !/ pr-1\b/.test(step))).toEqual([]);
    }
  },
);
