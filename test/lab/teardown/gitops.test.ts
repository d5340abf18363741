// Argo CD and Flux are stand-ins here, written from their documented behaviour.
import { configMap, defineKind, namespace, ownedBy, rbac } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { DEAD, names, useWorld } from '../../support/world.ts';

const world = useWorld();
const ARGO = 'resources-finalizer.argocd.argoproj.io';
const FLUX = 'finalizers.fluxcd.io';
let application, applicationSet, kustomization, helmRelease;
/** What each stand-in deploys, by its object's name, and the objects whose cascade has run. */
const sources = new Map();
const cascaded = [];

beforeAll(async () => {
  [application, applicationSet, kustomization, helmRelease] = await Promise.all([
    defineKind(world.admin, 'Application', 'argoproj.io', { version: 'v1alpha1' }),
    defineKind(world.admin, 'ApplicationSet', 'argoproj.io', { version: 'v1alpha1' }),
    defineKind(world.admin, 'Kustomization', 'kustomize.toolkit.fluxcd.io'),
    defineKind(world.admin, 'HelmRelease', 'helm.toolkit.fluxcd.io', { version: 'v2' }),
  ]);
  await world.admin.create(namespace('gitops'));
  const each = ({ metadata }, act) =>
    Promise.allSettled((sources.get(metadata.name) ?? []).map(act));
  const heal = (object) => each(object, (item) => world.admin.create(item));
  const cascade = (object) => (
    cascaded.push(object.metadata.name),
    each(object, (item) => world.admin.delete(item))
  );
  await world.operator({
    path: 'gitops/argocd-application-controller',
    kinds: [application],
    finalizer: ARGO,
    clusterWide: true,
    reconcile: (object) => object.spec.syncPolicy?.automated && heal(object),
    finalize: cascade,
  });
  for (const [name, kind] of Object.entries({ kustomize: kustomization, helm: helmRelease })) {
    await world.operator({
      path: `gitops/${name}-controller`,
      kinds: [kind],
      finalizer: FLUX,
      clusterWide: true,
      reconcile: (object) => !object.spec.suspend && heal(object),
      finalize: (object) => !object.spec.suspend && cascade(object),
    });
  }
});

function argoApp(
  path,
  target,
  items,
  metadata = {},
  destination = { server: 'https://kubernetes.default.svc' },
) {
  sources.set(path.split('/')[1], items);
  const resources = items.map(({ apiVersion, kind, metadata: { name, namespace: home } }) => ({
    group: apiVersion.replace(/\/?[^/]*$/, ''),
    kind,
    name,
    namespace: home,
  }));
  const spec = {
    destination: { ...destination, namespace: target },
    syncPolicy: { automated: { selfHeal: true } },
  };
  return world.admin.create(
    application(path, {
      metadata: { finalizers: [ARGO], ...metadata },
      spec,
      status: { resources },
    }),
  );
}

test.concurrent(
  'an Application outside is stopped and removed after one approval, with no cascade',
  async () => {
    await world.environment('argo');
    const role = rbac('ClusterRole', 'argo-shared', {});
    const app = await argoApp('gitops/argo', 'argo', [
      namespace('argo'),
      configMap('argo/settings'),
      role,
    ]);
    const elsewhere = await argoApp(
      'gitops/argo-remote',
      'argo',
      [],
      {},
      { server: 'https://other.invalid' },
    );
    await eventually('the first sync', () => world.admin.get(role));

    const id = await world.begin('argo');
    const approvals = await world.asked(id);
    expect(approvals).toMatchObject([
      { kind: 'remove-blocker', leaks: [expect.stringContaining('argo-shared')] },
    ]);
    expect((await world.admin.get(app)).spec).toEqual(app.spec);
    await world.decide(id, approvals[0]);

    await world.expectGone(await world.ended(id));
    expect(await world.admin.get(app)).toBeUndefined();
    expect(cascaded).not.toContain('argo');
    expect([await world.admin.intact(role), await world.admin.intact(elsewhere)]).toEqual([
      true,
      true,
    ]);
  },
);

test.concurrent(
  'an Application inside is stopped first, and needs nobody when its cascade stays inside',
  async () => {
    await world.environment('within');
    await argoApp('within/within', 'within', [configMap('within/settings')]);

    await world.expectGone(await world.run('within'));

    expect(world.writes('within')).toEqual([
      'patch applications/within',
      'delete applications/within',
      'delete namespaces/within',
    ]);
  },
);

test.concurrent(
  "an Application inside whose cascade would reach a neighbour's object is asked about",
  async () => {
    await world.environment('reach');
    await argoApp('reach/reach', 'reach', [
      configMap('reach/settings'),
      configMap('reach2/settings'),
    ]);

    const id = await world.begin('reach');
    const [approval] = await world.asked(id);
    expect(approval).toMatchObject({
      kind: 'force-finalizer',
      reason: expect.stringContaining('ConfigMap reach2/settings'),
      targets: [{ finalizer: ARGO }],
    });
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    expect(names((await world.requester.receipt(id)).forced)).toEqual(['Application/reach']);
  },
);

test.concurrent('an ApplicationSet whose pull request is open refuses it, by name', async () => {
  await world.environment('open');
  const set = await world.admin.create(
    applicationSet('gitops/previews', { spec: { generators: [{ pullRequest: {} }] } }),
  );
  await argoApp('gitops/open', 'open', [configMap('open/settings')], ownedBy(set));

  await world.expectRefused(
    await world.run('open'),
    /ApplicationSet gitops\/previews .*would generate the environment again/,
  );
});

test.concurrent(
  'an ApplicationSet that serves this environment alone goes first, and does not take its Application',
  async () => {
    await world.environment('solo');
    const set = await world.admin.create(
      applicationSet('solo/solo-set', { spec: { generators: [{ list: {} }] } }),
    );
    await argoApp('solo/solo', 'solo', [configMap('solo/settings')], ownedBy(set));

    await world.expectGone(await world.run('solo'));

    expect(world.writes('solo').slice(0, 4)).toEqual([
      'patch applications/solo',
      'delete applicationsets/solo-set',
      'patch applications/solo',
      'delete applications/solo',
    ]);
  },
);

test.concurrent('a Kustomization that also deploys a neighbour refuses it', async () => {
  await world.environment('fleet');
  const entries = ['fleet', 'fleet2'].map((name) => ({
    id: `${name}_settings__ConfigMap`,
    v: 'v1',
  }));
  await world.admin.create(
    kustomization('gitops/fleet', { spec: { prune: true }, status: { inventory: { entries } } }),
  );

  await world.expectRefused(await world.run('fleet'), /Kustomization gitops\/fleet/);
});

async function release(name, items) {
  await world.environment(name);
  const labels = { 'helm.toolkit.fluxcd.io/name': name, 'helm.toolkit.fluxcd.io/namespace': name };
  const installed = items.map((path) => configMap(path, { labels }));
  sources.set(name, installed);
  await world.admin.create(
    ...installed,
    helmRelease(`${name}/${name}`, { metadata: { finalizers: [FLUX] }, spec: {} }),
  );
  return installed;
}

test.concurrent(
  'a HelmRelease is suspended first, and resumed for its deletion so that it uninstalls',
  async () => {
    await release('flux', ['flux/installed']);

    await world.expectGone(await world.run('flux'));

    expect(cascaded).toContain('flux');
    expect(world.writes('flux')[0]).toBe('patch helmreleases/flux');
  },
);

test.concurrent(
  "a HelmRelease that installed something in a neighbour's namespace does not uninstall, and that is reported",
  async () => {
    const [, theirs] = await release('spill', ['spill/installed', 'spill2/installed']);

    const run = await world.run('spill');

    await world.expectGone(run);
    expect(await world.admin.intact(theirs)).toBe(true);
    expect((await world.requester.receipt(run.id)).kept).toMatchObject([
      { namespace: 'spill2', name: 'installed' },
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
    await world.operator({
      path: 'fight/keeper',
      kinds: [{ apiVersion: 'v1', kind: 'ConfigMap', plural: 'configmaps' }],
      finalizer: DEAD,
      finalize: () => world.admin.patch(again, { metadata: { finalizers: null } }).then(revive),
    });

    const run = await world.run('fight');

    expect(run).toMatchObject({
      state: 'incomplete',
      message: expect.stringContaining('phoenix-sync'),
    });
    expect(world.writes('fight')).toEqual(Array(3).fill('delete configmaps/phoenix'));
    await world.expectBystander('fight');
  },
);
