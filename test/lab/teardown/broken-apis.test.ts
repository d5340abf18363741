// Each of these breaks discovery or listing for the whole cluster, so they run one at a time.
import { configMap, manifest, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { useWorld } from '../../support/world.ts';

const world = useWorld(() => ({
  async config(cluster) {
    await cluster.admin.create(
      manifest('v1', 'ServiceAccount', 'default/limited'),
      rbac('ClusterRoleBinding', 'limited', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
        subjects: [{ kind: 'ServiceAccount', namespace: 'default', name: 'limited' }],
      }),
    );
    const kubeconfig = cluster.writeKubeconfig(
      'limited',
      await cluster.admin.serviceAccountToken('default', 'limited'),
    );
    return { clusters: { limited: { kubeconfig, context: 'lab' } } };
  },
}));

async function staleApi(group, labels?) {
  const spec = {
    group,
    version: 'v1',
    groupPriorityMinimum: 100,
    versionPriority: 100,
    insecureSkipTLSVerify: true,
    service: { namespace: 'uninstalled', name: 'api' },
  };
  const api = await world.admin.create(
    manifest('apiregistration.k8s.io/v1', 'APIService', `v1.${group}`, {
      metadata: { labels },
      spec,
    }),
  );
  await eventually('it to be found dead', async () =>
    JSON.stringify(await world.admin.get(api)).includes('ServiceNotFound'),
  );
  return api;
}

test('a stale APIService outside is removed only with approval, once for all, and a restore brings it back', async () => {
  await Promise.all([world.environment('first'), world.environment('second')]);
  const api = await staleApi('metrics.example.com');
  const [first, second] = [await world.begin('first'), await world.begin('second')];

  const [[approval], [twin]] = [await world.asked(first), await world.asked(second)];
  expect(approval).toMatchObject({
    kind: 'remove-blocker',
    cause: twin.cause,
    targets: [{ kind: 'APIService', uid: api.metadata.uid }],
  });
  expect(await world.admin.intact(api)).toBe(true);
  await world.decide(first, approval);

  await world.expectGone(await world.ended(first));
  await world.expectGone(await world.ended(second));
  await world.ended((await world.approver.restore(first)).id);
  expect((await world.admin.get(api)).spec).toEqual(api.spec);
  await world.admin.delete(api);
});

test("the environment's own stale APIService goes before its namespace, with no approval", async () => {
  await world.environment('mine', { labels: { env: 'mine' } });
  const api = await staleApi('mine.example.com', { env: 'mine' });

  await world.expectGone(await world.run('mine', { selector: 'env=mine' }));

  expect(await world.admin.get(api)).toBeUndefined();
});

test('a kind that may not be listed is never taken for empty, and lost credentials never for gone', async () => {
  await world.environment('hidden');

  await world.expectRefused(
    await world.run('hidden', { cluster: 'limited' }),
    /Secret cannot be listed/,
  );

  await world.admin.delete(manifest('v1', 'ServiceAccount', 'default/limited'));
  await eventually('the token to lapse', () =>
    world.plan('hidden', { cluster: 'limited' }).then(
      () => false,
      () => true,
    ),
  );
  const id = await world.begin('hidden', { cluster: 'limited' });
  expect((await world.until(id, ({ message }) => message.includes('rejects'))).state).toBe(
    'running',
  );
  await world.requester.cancel(id);
  expect((await world.ended(id)).state).toBe('cancelled');
  expect(await world.admin.intact(configMap('hidden/settings'))).toBe(true);
});

test('a dead conversion webhook is switched off with approval, and on again at the end', async () => {
  await world.environment('convert');
  const version = (name, storage) => ({
    name,
    served: true,
    storage,
    schema: { openAPIV3Schema: { type: 'object' } },
  });
  const crd = await world.admin.create(
    manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'things.convert.example.com', {
      spec: {
        group: 'convert.example.com',
        scope: 'Namespaced',
        names: { kind: 'Thing', plural: 'things' },
        versions: [version('v1', true), version('v2', false)],
      },
    }),
  );
  const thing = (path) => manifest('convert.example.com/v1', 'Thing', path);
  await world.admin.create(thing('convert/a'), thing('convert2/a'));
  const webhook = {
    conversionReviewVersions: ['v1'],
    clientConfig: { service: { namespace: 'uninstalled', name: 'convert' } },
  };
  const { spec } = await world.admin.patch(crd, {
    spec: { conversion: { strategy: 'Webhook', webhook } },
  });
  await eventually('conversion to break', () =>
    world.admin.request('GET', '/apis/convert.example.com/v2/namespaces/convert/things/a').then(
      () => false,
      (error) => /conversion webhook/.test(error.message),
    ),
  );

  const id = await world.begin('convert');
  const [approval] = await world.asked(id);
  expect(approval).toMatchObject({
    kind: 'remove-blocker',
    targets: [{ kind: 'CustomResourceDefinition' }],
  });
  expect(await world.admin.intact(namespace('convert'))).toBe(true);
  await world.decide(id, approval);

  await world.expectGone(await world.ended(id));
  expect((await world.admin.get(crd)).spec.conversion).toEqual(spec.conversion);
  expect(await world.admin.intact(thing('convert2/a'))).toBe(true);
});
