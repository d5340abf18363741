// The guard, run by `unwind serve` behind a real API server that fails without its answer.
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { parse } from 'yaml';
import { clientOf, prepareGuard, reviewOfDeleting, STRICTLY } from '../../../infra/lab/guard.ts';
import {
  defineKind,
  deployment,
  makeReady,
  manifest,
  namespace,
  ownedBy,
  rbac,
  secret,
  configMap,
} from '../../../infra/lab/manifests.ts';
import { eventually, projectRoot, startProgram, tool } from '../../../infra/lab/process.ts';
import { cliPath, labEnv } from '../../../infra/lab/unwind.ts';
import { helm, preparePod } from '../../support/installation.ts';
import { DEAD, expectCompleted, useWorld } from '../../support/world.ts';

const guard = await prepareGuard();
const world = useWorld(() => ({
  config: {
    guard: guard.settings,
    controllers: [{ name: 'held-operator', finalizers: ['held.example.com/cleanup'] }],
  },
}));
beforeAll(() => guard.register(world.admin, { ...STRICTLY, timeoutSeconds: 30 }));

const kubectl = (...args) =>
  promisify(execFile)(tool('kubectl'), ['--kubeconfig', world.cluster.kubeconfig, ...args], {
    env: labEnv({ HOME: guard.folder }),
  });
const gone = (object) =>
  eventually(`${object.kind} to go`, async () => !(await world.admin.get(object)));
const allowedBy = async (call, object) =>
  JSON.parse(
    (await call('/validate', JSON.stringify(reviewOfDeleting(object, { dryRun: true })))).body,
  ).response.allowed;
const inUse = (object) =>
  eventually('the guard to see it in use', async () => !(await allowedBy(guard.call, object)));

/** An operator in the namespace `name`, and an object in `where`. It runs only if that is beside it. */
async function operatorInUse(name, where = `${name}2`, operatorName = 'keeper') {
  await world.environment(name);
  const widget = await defineKind(world.admin, 'Widget', `${name}.example.com`);
  const finalizer = `${name}.example.com/cleanup`;
  const operator = await world.operator({
    path: `${name}/${operatorName}`,
    kinds: [widget],
    finalizer,
    clusterWide: true,
  });
  if (where !== name) await operator.stop();
  const object = await world.admin.create(
    widget(`${where}/main`, { metadata: { finalizers: [finalizer] } }),
  );
  await inUse(operator.deployment);
  return { widget, operator, object };
}

test.concurrent('helm uninstall is stopped, and succeeds once the objects are gone', async () => {
  await world.environment('chart');
  const widget = await defineKind(world.admin, 'Widget', 'chart.example.com');
  const release = (...args) => world.helm(...args, '-n', 'chart');
  const status = async () =>
    JSON.parse((await release('status', 'app', '-o', 'json')).stdout).info.status;
  await release('install', 'app', 'test/fixtures/widget-chart');
  const finalizer = 'chart.example.com/cleanup';
  const operator = await world.operator({
    path: 'chart/keeper',
    kinds: [widget],
    finalizer,
    installed: true,
  });
  await world.admin.create(widget('chart/mine', { metadata: { finalizers: [finalizer] } }));
  const parts = [
    operator.deployment,
    operator.binding,
    rbac('Role', 'chart/keeper', {}),
    manifest('v1', 'ServiceAccount', 'chart/keeper'),
  ];
  const standing = (objects) => Promise.all(objects.map((part) => world.admin.intact(part)));
  await inUse(operator.deployment);

  const { stderr } = await release('uninstall', 'app').catch((error) => error);

  expect(stderr).toMatch(/failed to delete release/);
  expect(stderr).toMatch(/Deployment chart\/keeper is still in use.*Widget chart\/mine/s);
  expect(await standing(parts)).toEqual([true, true, true, true]);
  // Helm goes on past a refusal, so what is not guarded is deleted.
  expect(await status()).toBe('uninstalling');
  expect(await standing([secret('chart/keeper'), widget('chart/main')])).toEqual([false, false]);

  await expect(release('upgrade', 'app', 'test/fixtures/widget-chart')).rejects.toThrow(
    'no deployed releases',
  );
  await release('rollback', 'app', '1');
  expect(await status()).toBe('deployed');
  await kubectl('delete', 'widgets.chart.example.com', '--all', '-n', 'chart');
  await release('uninstall', 'app');
  await operator.stop();

  expect(new Set(operator.cleaned)).toEqual(new Set(['Widget/main', 'Widget/mine']));
  expect(await standing(parts)).toEqual([false, false, false, false]);
  await expect(status()).rejects.toThrow(/not found/);
  await world.expectBystander('chart');
});

test.concurrent('an object that was changed before it went protects nothing any more', async () => {
  const { operator, object } = await operatorInUse('changed', 'changed');

  await world.admin.patch(object, { metadata: { labels: { revision: '2' } } });
  await world.admin.delete(object);
  await gone(object);

  await eventually('the guard to let go', () => allowedBy(guard.call, operator.deployment), 20_000);
  await kubectl('delete', 'deployment', 'keeper', '-n', 'changed');
  expect(await world.admin.get(operator.deployment)).toBeUndefined();
  await world.expectBystander('changed');
});

test.concurrent('a teardown removes in order what kubectl may not', async () => {
  const { operator } = await operatorInUse('ordered', 'ordered');
  await expect(world.admin.delete(namespace('ordered'))).rejects.toThrow(/still in use/);

  await world.expectGone(await world.run('ordered'));
  await operator.stop();

  expect(operator.cleaned).toEqual(['Widget/main']);
  expect(world.writes('ordered')).not.toContain('patch namespaces/ordered');
});

test.concurrent(
  "a teardown gets past the guard where an object's turn comes after its controller's",
  async () => {
    await world.environment('late');
    const finalizer = 'late.example.com/late-keeper';
    const { crd } = await defineKind(world.admin, 'Widget', 'late.example.com', {
      metadata: { labels: { env: 'late' }, finalizers: [finalizer] },
    });
    const kinds = [{ ...crd, plural: 'customresourcedefinitions' }];
    const operator = await world.operator({
      path: 'late/late-keeper',
      kinds,
      finalizer,
      clusterWide: true,
    });
    await operator.stop();
    // This keeps the namespace Terminating, so that there is an annotation left to undo.
    await world.admin.patch(namespace('late'), { metadata: { finalizers: [DEAD] } });
    await inUse(namespace('late'));

    const id = await world.begin('late', { namespaces: ['late'], selector: 'env=late' });

    await eventually(
      'the namespace to be deleted',
      async () => !(await world.admin.intact(namespace('late'))),
    );
    await world.requester.cancel(id);
    await world.ended(id);

    expect((await world.requester.receipt(id)).changed).toMatchObject([
      { name: 'late', change: expect.stringMatching(/unwind\/allow-delete.*undone at the end/) },
    ]);
    expect((await world.admin.get(namespace('late'))).metadata.annotations).toBeUndefined();
    await world.expectBystander('late');
  },
);

test.concurrent(
  'a hold lets a controller be reinstalled, even with an object that is being deleted',
  async () => {
    const { operator, widget, object } = await operatorInUse('held', 'held2', 'held-operator');
    const { admin } = world;
    const { finalizers } = object.metadata;
    await admin.delete(await admin.create(widget('held2/going', { metadata: { finalizers } })));
    const { id } = await world.requester.hold({
      cluster: 'preview',
      controller: 'held-operator',
      duration: '1h',
    });
    await world.decide(id, (await world.asked(id))[0]);
    await world.until(id, ({ state }) => state === 'held');

    for (const part of [operator.binding, operator.deployment]) await admin.delete(part);
    await admin.create(operator.binding, operator.deployment);
    await world.approver.release(id);

    expectCompleted(await world.ended(id));
    expect((await admin.get(object)).metadata.finalizers).toEqual(finalizers);
    await expect(admin.delete(operator.deployment)).rejects.toThrow(/still in use/);
  },
);

test.concurrent('no way of deleting takes a part, while rollouts and scaling go on', async () => {
  const { widget, operator } = await operatorInUse('parts');
  const { admin } = world;
  const workload = operator.deployment;
  const parts = [
    workload,
    operator.binding,
    rbac('ClusterRole', 'parts-keeper', {}),
    manifest('v1', 'ServiceAccount', 'parts/keeper'),
    namespace('parts'),
    widget.crd,
  ];
  const refusal = /denied the request.*Widget parts2\/main.*unwind\/allow-delete=true/;
  for (const part of parts) await expect(admin.delete(part)).rejects.toThrow(refusal);
  await expect(
    admin.request('DELETE', '/apis/apps/v1/namespaces/parts/deployments'),
  ).rejects.toThrow(refusal);
  await expect(kubectl('delete', 'namespace', 'parts', '--dry-run=server')).rejects.toThrow(
    refusal,
  );
  await admin.delete(await admin.create(deployment('parts/web')));

  const [old] = (await admin.list('apps/v1', 'ReplicaSet', 'parts')).filter(({ metadata }) =>
    metadata.name.startsWith('keeper'),
  );
  await admin.patch(workload, {
    spec: {
      revisionHistoryLimit: 0,
      template: { metadata: { annotations: { restarted: 'now' } } },
    },
  });
  await eventually('the rollout to end', async () => {
    await makeReady(admin, workload);
    return !(await admin.get(old));
  });
  await admin.patch(workload, { spec: { replicas: 0 } }, 'scale');
  await expect(admin.delete(workload)).rejects.toThrow(refusal);
  for (const part of parts) expect(await admin.intact(part)).toBe(true);

  await admin.patch(workload, { metadata: { annotations: { 'unwind/allow-delete': 'true' } } });
  await admin.delete(workload);
  await admin.delete(operator.binding);
});

// The lab's controller manager signs in as `controller-manager`, which the guard does not know.
test.concurrent('the garbage collector and the namespace controller are not blocked', async () => {
  const { operator, object } = await operatorInUse('collected');
  const { admin } = world;
  const owner = await admin.create(configMap('collected/owner'));
  const account = await admin.patch(manifest('v1', 'ServiceAccount', 'collected/keeper'), {
    metadata: ownedBy(owner),
  });
  await expect(admin.delete(account)).rejects.toThrow(/still in use/);

  await admin.delete(owner);
  await gone(account);

  await admin.patch(namespace('collected'), {
    metadata: { annotations: { 'unwind/allow-delete': 'true' } },
  });
  await admin.delete(namespace('collected'));
  await gone(operator.deployment);
  expect(await admin.intact(object)).toBe(true);
});

test.concurrent(
  'the doctor finds the registration, and warns that this one fails closed',
  async () => {
    const { stdout } = await world.server.cli(['doctor', '--config', world.server.configFile]);
    expect(stdout).toMatch(/warning +guard: ValidatingWebhookConfiguration unwind-guard blocks/);
  },
);

test.concurrent(
  "the chart's guard runs alone, with the chart's rights and certificate",
  async () => {
    const { admin, cluster } = world;
    const example = parse(readFileSync(join(projectRoot, 'infra/examples/values.yaml'), 'utf8'));
    const values = { ...example, bindHost: '127.0.0.1', guard: { enabled: true } };
    const install = () =>
      helm(
        [
          'upgrade',
          '--install',
          'unwind',
          '--create-namespace',
          '--kubeconfig',
          cluster.kubeconfig,
        ],
        values,
      );
    const registered = async () =>
      (
        await admin.get(
          manifest(
            'admissionregistration.k8s.io/v1',
            'ValidatingWebhookConfiguration',
            'unwind-unwind-guard',
          ),
        )
      ).webhooks[0];
    const [{ operator }] = await Promise.all([operatorInUse('alone'), install()]);
    const { clientConfig } = await registered();
    await install();
    expect(await registered()).toMatchObject({ clientConfig, failurePolicy: 'Ignore' });

    const { folder, env, container, url } = await preparePod(cluster, 'guard');
    const { service, caBundle } = clientConfig;
    const call = clientOf(
      new URL(url).host,
      atob(caBundle),
      `${service.name}.${service.namespace}.svc`,
    );
    const pod = await startProgram(process.execPath, [cliPath(), ...container.args], {
      log: join(folder, 'log'),
      env: labEnv(env),
      ready: async () => (await call(container.readinessProbe.httpGet.path)).status === 200,
    });
    try {
      expect(await allowedBy(call, operator.deployment)).toBe(false);
      expect(await allowedBy(call, namespace('alone2'))).toBe(true);
    } finally {
      await pod.stop('SIGKILL');
    }
  },
);
