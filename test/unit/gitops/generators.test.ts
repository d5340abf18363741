// Generators: which are waited for, what is asked of them, and how the wait ends.
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { decideGeneratorWait } from '../../../model/execution/generator-wait.ts';
import { GENERATOR_WAIT, Ledger } from '../../../model/execution/ledger.ts';
import { hookTarget } from '../../../model/hooks/hook.ts';
import { keptByManagersNow } from '../../../model/planning/keeping.ts';
import { buildPlan } from '../../../model/planning/planner.ts';
import {
  application,
  applicationSet,
  flux,
  NEIGHBOUR,
  planWith,
  SETTINGS,
} from '../../support/gitops.ts';
import { ago, NOW, owner } from '../../support/planning.ts';

const SET = 'ApplicationSet argocd/previews';
const MINUTE = 60_000;
function generated(spec = {}, metadata = {}, status = {}) {
  const set = applicationSet('argocd/previews', spec, status);
  return [set, application('argocd/web', 'pr-1', [SETTINGS], { ...owner(set), ...metadata })];
}
const resourceSet = (items, metadata = {}, inputsFrom = [{ name: 'pulls' }]) =>
  flux('ResourceSet', 'flux-system/previews', { inputsFrom }, items, metadata);
const patches = ({ situation }) =>
  situation.plan.generators
    .flatMap(({ refreshes }) => refreshes)
    .map(({ target, work }) => [target.name, work.edit.patch.at(-1).value]);

test('an ApplicationSet is asked for a refresh, and its Application needs no approval', () => {
  const plan = planWith(generated(), { gitops: { namespaces: [], generatorTimeout: '45m' } });
  expect(plan).toMatchObject({
    steps: [`edit ${SET}`, 'delete Application argocd/web', 'delete Namespace pr-1'],
    awaited: [SET],
    refusals: [],
  });
  expect(patches(plan)).toEqual([
    ['previews', { 'argocd.argoproj.io/application-set-refresh': 'true' }],
  ]);
});

test('a refresh leaves the annotations that planning does not read', () => {
  const [set, app] = generated();
  set.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}' };
  expect(patches(planWith([set, app]))).toEqual([['previews', 'true']]);
});

test.each([
  [SET, generated()],
  ['ResourceSet flux-system/previews', [resourceSet([namespace('pr-1')])]],
  ['ResourceSet flux-system/previews', [resourceSet([SETTINGS], {}, [])]],
  [
    'ResourceSet flux-system/previews',
    [
      resourceSet(undefined),
      namespace('pr-1', {
        labels: {
          'resourceset.fluxcd.controlplane.io/name': 'previews',
          'resourceset.fluxcd.controlplane.io/namespace': 'flux-system',
        },
      }),
    ],
  ],
])('%s is waited for with generatorTimeout, and refuses without (%#)', (name, manifests) => {
  expect(planWith(manifests)).toMatchObject({ awaited: [name], refusals: [] });
  expect(planWith(manifests, { gitops: null })).toMatchObject({
    awaited: [],
    refusals: [expect.stringMatching(`^${name} must stay`)],
  });
});

test('an app of apps that has other children is waited for, until the child has left its source', () => {
  const [web, other] = [
    application('argocd/web', 'pr-1', [SETTINGS]),
    application('argocd/other', 'pr-12', [NEIGHBOUR]),
  ];
  const root = (requiresPruning) =>
    application('argocd/root', 'argocd', [{ ...web, requiresPruning }, other]);
  expect(planWith([root(false), web, other]).awaited).toEqual(['Application argocd/root']);
  expect(planWith([root(true), web, other])).toMatchObject({
    awaited: [],
    steps: [
      'stop Application argocd/web',
      'delete Application argocd/web',
      'delete Namespace pr-1',
    ],
  });
});

test('a ResourceSet is refreshed with the providers that it names or selects, in its own namespace', () => {
  const provider = (path, labels = {}) =>
    flux('ResourceSetInputProvider', path, {}, undefined, { labels, uid: path });
  const release = flux('HelmRelease', 'flux-system/web', { targetNamespace: 'pr-1' });
  const plan = planWith([
    resourceSet([release, NEIGHBOUR], {}, [
      { name: 'pulls' },
      { selector: { matchLabels: { app: 'shop' } } },
    ]),
    release,
    provider('flux-system/pulls'),
    provider('flux-system/tags', { app: 'shop' }),
    provider('flux-system/others'),
    provider('pr-12/pulls', { app: 'shop' }),
  ]);
  const value = { 'reconcile.fluxcd.io/requestedAt': ago(0) };
  expect(patches(plan)).toEqual(['previews', 'pulls', 'tags'].map((name) => [name, value]));
});

test.each([
  ['its Application is being deleted', generated({}, { deletionTimestamp: ago(1) })],
  ['its inventory has only others', [resourceSet([NEIGHBOUR])]],
  [
    'it is disabled',
    [resourceSet([SETTINGS], { annotations: { 'fluxcd.controlplane.io/reconcile': 'Disabled' } })],
  ],
])('there is no wait once %s', (_, manifests) => {
  expect(planWith(manifests)).toMatchObject({ awaited: [], refusals: [] });
});

test('the plan expects no approval for an Application that its generator has dropped', () => {
  expect(planWith(generated({}, { deletionTimestamp: ago(1) })).steps).toEqual([
    'delete Application argocd/web',
    'delete Namespace pr-1',
  ]);
});

test('the plan says that the generator deletes ahead of the hooks that expect to find things', () => {
  const hooks = ['before', 'drained', 'after'].map((when) => ({
    when,
    target: hookTarget('Hook', when, when),
  }));
  const caveats = (manifests) =>
    buildPlan(planWith(manifests).situation.env, new Map(), [], undefined, hooks).caveats;
  expect(caveats(generated())).toEqual([
    expect.stringMatching(`Hook before and Hook drained .*${SET}`),
  ]);
  expect(caveats([])).toEqual([]);
});

const retained = configMap('pr-1/settings', { labels: { 'unwind/retain': 'true' } });
test.each([
  ['create-only', generated({ syncPolicy: { applicationsSync: 'create-only' } })],
  ['create-update', generated({ syncPolicy: { applicationsSync: 'create-update' } })],
  ['would delete ConfigMap pr-1/settings', [...generated(), retained]],
  ['would delete Namespace pr-1', [resourceSet([namespace('pr-1')]), retained]],
])('it is refused at once, and nothing is refreshed: %s', (cause, manifests) => {
  expect(planWith(manifests)).toMatchObject({
    awaited: [],
    refusals: [expect.stringContaining(cause)],
  });
});

test('what preserveResourcesOnDeletion keeps is still kept once the Application has been dropped', () => {
  const before = planWith(
    generated({ syncPolicy: { preserveResourcesOnDeletion: true } }, { finalizers: [] }),
  );
  const { env } = before.situation;
  const after = planWith([], { scope: { ...env.scope, kept: keptByManagersNow(env) } });
  expect(before.awaited).toEqual([SET]);
  expect(after).toMatchObject({ steps: [], kept: ['ConfigMap pr-1/settings', 'Namespace pr-1'] });
});

describe('the wait', () => {
  const refresh = {
    id: 'refresh:ApplicationSet/previews',
    type: 'edit',
    target: { uid: 'ApplicationSet/previews' },
  };
  /** `refreshes` are in milliseconds from the start of the wait. */
  function decideAfter(
    ms,
    { refreshes = [0], inSweep = false, manifests = generated(), results = [] } = {},
  ) {
    const journal = [
      { at: NOW, noticed: [GENERATOR_WAIT] },
      ...refreshes.map((at) => ({ at: NOW + at, acts: [refresh], results })),
    ];
    return decideGeneratorWait(
      { ...planWith(manifests, { journal }).situation, clock: NOW + ms },
      inSweep,
    );
  }

  test('ends at the timeout, and sooner in a sweep', () => {
    expect(decideAfter(45 * MINUTE - 500)).toMatchObject({
      waitMs: 500,
      message: expect.stringContaining(`up to 45m for ${SET}`),
    });
    expect(decideAfter(45 * MINUTE).refusals[0].reason).toContain('Unwind waited 45m');
    expect(decideAfter(2 * MINUTE, { inSweep: true }).refusals[0].reason).toContain(
      'Unwind waited 2m',
    );
  });

  test('asks again ever more rarely', () => {
    const asks = (ms, refreshes) => decideAfter(ms, { refreshes }).refreshes.length;
    expect([asks(0, []), asks(2000, [0]), asks(3000, [0])]).toEqual([1, 0, 1]);
    expect([asks(59_000, [0, 30_000]), asks(MINUTE, [0, 30_000])]).toEqual([0, 1]);
    expect(asks(22 * MINUTE, [0, 20 * MINUTE])).toBe(1);
  });

  test("quotes the generator's error, and a refresh that was denied", () => {
    const conditions = [{ type: 'ErrorOccurred', status: 'True', message: '401 Bad credentials' }];
    const results = [{ id: refresh.id, outcome: 'rejected', message: 'patch is forbidden' }];
    const options = { manifests: generated({}, {}, { conditions }), results };
    const both = /401 Bad credentials.*could not be refreshed: patch is forbidden/;
    expect(decideAfter(1000, options).message).toMatch(both);
    expect(decideAfter(45 * MINUTE, options).refusals[0].reason).toMatch(both);
  });

  test('counts neither as a change nor toward giveUpAfter', () => {
    const ledger = new Ledger([
      { at: NOW, noticed: [GENERATOR_WAIT], acts: [refresh] },
      { at: NOW + MINUTE, passed: [GENERATOR_WAIT] },
    ]);
    expect([ledger.hasActed, ledger.lastProgressAt]).toEqual([false, NOW + MINUTE]);
  });
});
