// Argo CD is real here. Flux and Flux Operator are stand-ins, written from their source.
import { setTimeout as sleep } from 'node:timers/promises';
import { RESOURCES_FINALIZER, startArgoCd } from '../../../infra/lab/argocd/index.ts';
import { startFluxOperator } from '../../../infra/lab/flux-operator.ts';
import { startGitHub } from '../../../infra/lab/github.ts';
import { runJobPods } from '../../../infra/lab/kubelet.ts';
import {
  configMap,
  defineKind,
  manifest,
  namespace,
  podSpec,
  rbac,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { DEAD, useWorld } from '../../support/world.ts';

const FLUX = 'finalizers.fluxcd.io';
let argo, github, fluxOperator, helmRelease, kubelet;
const world = useWorld(() => ({
  settings: { gitops: { namespaces: ['argocd'], generatorTimeout: '10m' } },
  config: ({ kubeconfig, context }) => ({
    clusters: { impatient: { kubeconfig, context, gitops: { generatorTimeout: '3s' } } },
  }),
}));
const fluxInputs = new Set(['rset', 'rset-open']);

beforeAll(async () => {
  await world.admin.create(namespace('flux-system'));
  // These kinds come first, because Argo CD reloads the cluster's schema for each new one.
  [github, fluxOperator, helmRelease] = await Promise.all([
    startGitHub({ publicRepositories: ['acme/shop'] }),
    startFluxOperator(world.admin, {
      poll: () => [...fluxInputs],
      render: (name) => [namespace(name), configMap(`${name}/settings`)],
    }),
    defineKind(world.admin, 'HelmRelease', 'helm.toolkit.fluxcd.io', { version: 'v2' }),
  ]);
  argo = await startArgoCd(world.cluster, { generators: true });

  for (const number of [1, 2]) {
    github.pullRequest('acme/shop', number, { branch: `change-${number}` });
    await world.environment(`pr-${number}`);
  }
  const generators = [
    { pullRequest: { github: { owner: 'acme', repo: 'shop', api: github.url } } },
  ];
  const template = {
    metadata: { name: 'shop-{{number}}' },
    spec: argo.specFor(await argo.commit('shop', [configMap('deployed')]), 'pr-{{number}}'),
  };
  // Otherwise Argo CD itself would delete whatever is forged to be theirs.
  template.spec.syncPolicy.automated.prune = false;
  await world.admin.create(
    argo.ApplicationSet('argocd/previews', { spec: { generators, template } }),
  );
});

afterAll(() => Promise.all([argo, github, fluxOperator, kubelet].map((each) => each?.stop())));

const application = (name) => argo.Application(`argocd/${name}`);
/** Argo CD keeps updating an Application's status, so a write may meet a conflict and be repeated. */
const writesTo = (name) => [
  ...new Set(world.writes('argocd').filter((write) => write.endsWith(`/${name}`))),
];
const hook = (when, restartPolicy = 'Never') =>
  manifest('batch/v1', 'Job', when.toLowerCase(), {
    metadata: { annotations: { 'argocd.argoproj.io/hook': when } },
    spec: { template: { spec: podSpec({ restartPolicy }) } },
  });
/** Argo CD adds the hooks' finalizers by a write of its own, which a sync does not wait for. */
async function deployWithHooks(name, hooks) {
  const app = await argo.deploy(name, name, [configMap('deployed'), ...hooks]);
  await eventually(
    'its finalizers',
    async () => (await world.admin.get(app)).metadata.finalizers.length === 1 + 2 * hooks.length,
  );
}

test.concurrent(
  'delete hooks run, PreDelete before anything goes and PostDelete before the namespace',
  async () => {
    await world.environment('hooked');
    const database = configMap('hooked/database', { finalizers: [DEAD] });
    await world.admin.create(database);
    const keeper = await world.operator({
      path: 'hooked/keeper',
      kinds: [{ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }],
      finalizer: DEAD,
    });
    await deployWithHooks('hooked', [hook('PreDelete'), hook('PostDelete')]);
    const stood = {};
    kubelet = runJobPods(world.admin, async ({ metadata }) => {
      const objects = [database, configMap('hooked/deployed'), namespace('hooked')];
      stood[metadata.labels['job-name']] = await Promise.all(
        objects.map((it) => world.admin.intact(it)),
      );
      return { exitCode: 0 };
    });

    const run = await world.run('hooked');
    await Promise.all([keeper.stop(), kubelet.stop()]);

    await world.expectGone(run);
    expect(stood).toEqual({
      predelete: [true, true, true],
      postdelete: [expect.any(Boolean), false, true],
    });
    expect((await world.requester.receipt(run.id)).forced).toEqual([]);
  },
);

test.concurrent(
  'a hook that keeps failing is named, and one approval goes on without it',
  async () => {
    await world.environment('failing');
    // The API server rejects this Job. One that runs and fails is retried in a loop that Argo CD can leave by itself.
    await deployWithHooks('failing', [hook('PreDelete', 'Always')]);

    const id = await world.begin('failing', { finalizerTimeout: '5s' });
    const approvals = await world.asked(id);
    expect(approvals).toMatchObject([
      {
        targets: [{ finalizer: 'pre-delete-finalizer.argocd.argoproj.io' }],
        diagnosis: { lastError: expect.stringContaining('"predelete" is invalid') },
      },
    ]);
    expect(await world.admin.intact(configMap('failing/deployed'))).toBe(true);
    await world.decide(id, approvals[0]);

    await world.expectGone(await world.ended(id));
  },
);

test.concurrent(
  'an app of apps that heals goes unasked, with its Application, its ApplicationSet and its own ClusterRole',
  async () => {
    await world.environment('tree');
    const role = rbac('ClusterRole', 'tree-reader', {});
    const binding = rbac('ClusterRoleBinding', 'tree-reader', {
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'tree-reader' },
      subjects: [{ kind: 'ServiceAccount', namespace: 'tree', name: 'default' }],
    });
    const web = await argo.application('web', 'tree', [configMap('web'), role, binding]);
    const set = argo.ApplicationSet('argocd/tree-set', {
      spec: {
        generators: [{ list: { elements: [{ name: 'api' }] } }],
        template: {
          metadata: { name: '{{name}}' },
          spec: argo.specFor(await argo.commit('api', [configMap('api')]), 'tree'),
        },
      },
    });
    const parent = await argo.deploy('tree-root', 'argocd', [web, set]);
    await Promise.all([web, application('api'), application('shop-2')].map(argo.synced));
    await world.admin.delete(configMap('tree/web'));
    await eventually('it to heal', () => world.admin.get(configMap('tree/web')));
    await argo.synced(web);
    // A tenant claims that the neighbour's Application deployed this.
    const annotations = { 'argocd.argoproj.io/tracking-id': 'shop-2:/ConfigMap:tree/settings' };
    await world.admin.patch(configMap('tree/settings'), { metadata: { annotations } });

    await world.expectGone(await world.run('tree'));

    for (const each of [parent, web, set, application('api'), role, binding])
      expect(await world.admin.get(each)).toBeUndefined();
    expect(writesTo('web')).toEqual(['patch applications/web', 'delete applications/web']);
    expect(writesTo('shop-2')).toEqual([]);
    expect(await world.admin.intact(configMap('pr-2/deployed'))).toBe(true);
  },
);

test.concurrent(
  "an Application that would take a ClusterRole and a neighbour's copy along is asked about",
  async () => {
    await world.environment('wide');
    const role = rbac('ClusterRole', 'wide-shared', {});
    const app = await argo.deploy('wide', 'wide', [configMap('deployed'), role]);
    const { annotations } = (await world.admin.get(configMap('wide/deployed'))).metadata;
    const copy = await world.admin.create(configMap('wide2/deployed', { annotations }));
    await eventually('Argo CD to list the copy', async () => {
      await world.admin.patch(app, {
        metadata: { annotations: { 'argocd.argoproj.io/refresh': 'normal' } },
      });
      await sleep(1000);
      return (await world.admin.get(app)).status.resources.length === 3;
    });

    const id = await world.begin('wide');
    const approvals = await world.asked(id);
    expect(approvals).toMatchObject([{ kind: 'remove-blocker' }]);
    expect(approvals[0].leaks.toSorted()).toEqual([
      'ClusterRole wide-shared stays, unmanaged.',
      'ConfigMap wide2/deployed stays, unmanaged.',
    ]);
    expect((await world.admin.get(app)).spec).toEqual(app.spec);
    await world.decide(id, approvals[0]);

    await world.expectGone(await world.ended(id));
    expect(await world.admin.get(app)).toBeUndefined();
    for (const each of [role, copy]) expect(await world.admin.intact(each)).toBe(true);
    expect((await world.requester.receipt(id)).forced).toMatchObject([
      { finalizer: RESOURCES_FINALIZER },
    ]);
  },
);

test.concurrent(
  '`unwind down` just after the pull request closes asks for a refresh, and goes on',
  async () => {
    await argo.synced(application('shop-1'));
    github.pullRequest('acme/shop', 1, { state: 'merged' });

    const { code, stdout, stderr } = await world.server.cli([
      'down',
      'pr-1',
      '--cluster',
      'preview',
      '--yes',
    ]);

    expect({ code, output: stdout + stderr }).toEqual({
      code: 0,
      output: expect.stringMatching(/Deleted \(\d+\)\n.*1 Application/),
    });
    expect(await world.admin.get(namespace('pr-1'))).toBeUndefined();
    expect(await world.admin.get(application('shop-1'))).toBeUndefined();
    expect(writesTo('shop-1')).toEqual([]);
    expect(await world.admin.intact(application('shop-2'))).toBe(true);
  },
);

test.concurrent('an open pull request ends it refused at the timeout', async () => {
  await eventually('it to deploy', () => world.admin.get(configMap('pr-2/deployed')));

  const run = await world.run('pr-2', { cluster: 'impatient' });
  await world.expectRefused(run, /ApplicationSet argocd\/previews .*Unwind waited 3s/);
  expect((await world.requester.receipt(run.id)).deleted).toEqual([]);
  expect(writesTo('shop-2')).toEqual([]);
});

test.concurrent('a ResourceSet is waited for until its provider has polled', async () => {
  await Promise.all([...fluxInputs].map((name) => world.environment(name)));
  const { ResourceSet, InputProvider } = fluxOperator;
  const set = await world.admin.create(
    InputProvider('flux-system/pulls'),
    ResourceSet('flux-system/previews', { spec: { inputsFrom: [{ name: 'pulls' }] } }),
  );
  await eventually('its inventory', async () => (await world.admin.get(set)).status);
  fluxInputs.delete('rset');

  await world.expectGone(await world.run('rset'));
  await fluxOperator.stop();

  expect(await world.admin.intact(namespace('rset-open'))).toBe(true);
});

test.concurrent(
  "a HelmRelease is suspended, and resumed to uninstall unless that would reach a neighbour's namespace",
  async () => {
    await world.environment('flux');
    const installedBy = (name, path) =>
      configMap(path, {
        labels: { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': 'flux' },
      });
    const installed = {
      neat: [installedBy('neat', 'flux/installed')],
      spill: [installedBy('spill', 'flux/spilled'), installedBy('spill', 'flux2/spilled')],
    };
    const each = ({ metadata }, act) => Promise.allSettled(installed[metadata.name].map(act));
    const uninstalled = new Set();
    await world.admin.create(
      ...Object.values(installed).flat(),
      ...Object.keys(installed).map((name) =>
        helmRelease(`flux/${name}`, { metadata: { finalizers: [FLUX] }, spec: {} }),
      ),
    );
    const controller = await world.operator({
      path: 'flux-system/helm-controller',
      kinds: [helmRelease],
      finalizer: FLUX,
      clusterWide: true,
      reconcile: (object) => !object.spec.suspend && each(object, (it) => world.admin.create(it)),
      finalize: (object) =>
        !object.spec.suspend &&
        uninstalled.add(object.metadata.name) &&
        each(object, (it) => world.admin.delete(it)),
    });

    const run = await world.run('flux');
    await controller.stop();

    await world.expectGone(run);
    expect([...uninstalled]).toEqual(['neat']);
    expect(world.writes('flux')[0]).toMatch(/^patch helmreleases/);
    expect(await world.admin.intact(configMap('flux2/spilled'))).toBe(true);
    expect((await world.requester.receipt(run.id)).kept).toMatchObject([
      { namespace: 'flux2', name: 'spilled' },
    ]);
  },
);

test.concurrent(
  'anything else that keeps coming back is reported by its manager, and not fought',
  async () => {
    await world.environment('fight');
    const again = configMap('fight/phoenix', { finalizers: [DEAD] });
    const revive = () =>
      world.admin.request(
        'POST',
        '/api/v1/namespaces/fight/configmaps?fieldManager=phoenix-sync',
        again,
      );
    await revive();
    const keeper = await world.operator({
      path: 'fight/keeper',
      kinds: [{ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }],
      finalizer: DEAD,
      finalize: () => world.admin.patch(again, { metadata: { finalizers: null } }).then(revive),
    });

    const run = await world.run('fight');
    await keeper.stop();

    expect(run).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('phoenix-sync'),
    });
    expect(world.writes('fight')).toEqual(Array(3).fill('delete configmaps/phoenix'));
    await world.expectBystander('fight');
  },
);
