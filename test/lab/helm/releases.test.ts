// Releases that the real Helm installed, torn down beside a twin that it uninstalls.
import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { exitOfCommand, runJobPods } from '../../../infra/lab/kubelet.ts';
import { configMap, manifest, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { eventually, tool } from '../../../infra/lab/process.ts';
import { expectCompleted, names, useWorld } from '../../support/world.ts';

const world = useWorld(() => ({ config: { snapshots: { encryptionKey: 'k'.repeat(32) } } }));

/** For each hook's pod, by `namespace/name`: whether the release's objects stood while it ran. */
const stood = new Map();
let kubelet;
beforeAll(() => {
  kubelet = runJobPods(world.admin, async (pod) => {
    const { namespace: home, name, labels = {} } = pod.metadata;
    const objects = [configMap(`${home}/app`), rbac('ClusterRole', home, {})];
    const intact = await Promise.all(objects.map((object) => world.admin.intact(object)));
    stood.set(`${home}/${labels['job-name'] ?? name}`, intact);
    return exitOfCommand(pod);
  });
});
afterAll(() => kubelet.stop());

function helm(args, driver = 'secret') {
  const { kubeconfig } = world.cluster;
  const env = { HOME: dirname(kubeconfig), KUBECONFIG: kubeconfig, HELM_DRIVER: driver };
  return promisify(execFile)(tool('helm'), args, { env });
}

function install(name, values, chart = 'preview', driver?) {
  const args = ['upgrade', '--install', 'shop', `test/fixtures/${chart}-chart`, '-n', name];
  return helm([...args, `--set=${values}`, '--disable-openapi-validation'], driver);
}

/** Which of the two charts' objects are there. */
async function remaining(name) {
  const objects = [
    manifest('apps/v1', 'Deployment', `${name}/app`),
    configMap(`${name}/kept`),
    configMap(`${name}2/dashboard`),
    manifest('apps/v1', 'Deployment', `${name}2/exporter`),
    rbac('ClusterRole', name, {}),
    rbac('ClusterRole', `${name}-kept`, {}),
    rbac('ClusterRoleBinding', name, {}),
    rbac('Role', `kube-system/${name}`, {}),
    rbac('RoleBinding', `kube-system/${name}`, {}),
    manifest('v1', 'Service', `kube-system/${name}`),
    manifest('networking.k8s.io/v1', 'IngressClass', name),
    manifest('scheduling.k8s.io/v1', 'PriorityClass', name),
    manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name),
    manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `things.${name}.example.com`),
  ];
  const intact = await Promise.all(objects.map((object) => world.admin.intact(object)));
  return objects
    .filter((_, index) => intact[index])
    .map(({ kind, metadata }) => `${kind} ${metadata.name.replace(name, 'NAME')}`);
}

/** The hooks' objects that a user created or deleted, in order. */
const hookWrites = (name, isHelms = false) =>
  world.cluster
    .writesBy('unwind')
    .filter((write) => write.namespace === name && !write.dryRun && write.code < 300)
    .filter((write) => /cleanup|farewell/.test(write.name ?? ''))
    .map(({ verb, resource }) => `${isHelms && verb === 'patch' ? 'create' : verb} ${resource}`);

const record = (name) => manifest('v1', 'Secret', `${name}/sh.helm.release.v1.shop.v1`);

test.concurrent('hooks run as Helm runs them, and a restored release can be upgraded', async () => {
  const [name, twin] = ['hooked', 'hooked-twin'];
  const values = 'hooks=true,beyond=true';
  await Promise.all(
    [name, twin].map((each) => world.environment(each).then(() => install(each, values))),
  );
  const before = await remaining(name);
  expect(before).toHaveLength(7);
  const installed = hookWrites(name).length;
  const plan = await world.plan(name);
  expect(plan.releases).toMatchObject([{ name: 'shop', chart: 'preview-1.2.0', revision: 1 }]);
  expect(names(plan.releases[0].objects)).toContain('ClusterRole/hooked');

  const [run] = await Promise.all([
    world.run(name, { planId: plan.id }),
    helm(['uninstall', 'shop', '-n', twin]),
  ]);

  await world.expectGone(run);
  expect([await remaining(name), await remaining(twin)]).toEqual([[], []]);
  expect(await world.admin.list('v1', 'Pod', `${name}2`)).toEqual([]);
  expect(hookWrites(name).slice(installed)).toEqual(hookWrites(twin, true).slice(installed));
  expect(hookWrites(name)).toEqual(expect.arrayContaining(['create jobs', 'delete rolebindings']));
  expect([stood.get('hooked/a-cleanup'), stood.get('hooked/farewell')]).toEqual([
    [true, true],
    [false, false],
  ]);
  const { hooks } = await world.requester.receipt(run.id);
  expect(hooks.map(({ state }) => state)).toEqual(Array(6).fill('succeeded'));

  const { report } = await world.ended((await world.approver.restore(run.id)).id);
  expect(report).toMatchObject({ failed: [], warnings: [] });
  expect(names(report.restored)).not.toContain('Pod/farewell');
  expect(await remaining(name)).toEqual(before);
  const listed = JSON.parse((await helm(['list', '-n', name, '-o', 'json'])).stdout);
  expect(listed).toMatchObject([{ name: 'shop', status: 'deployed' }]);
  expect((await install(name, `${values},greeting=again`)).stdout).toContain('REVISION: 2');
});

test.concurrent(
  "a copy of a neighbour's record reaches nothing, and a cancellation stops a hook",
  async () => {
    await Promise.all(['copy', 'slow'].map((name) => world.environment(name)));
    await install('slow', 'beyond=true,hooks=true,command=sleep 1000');
    const before = await remaining('slow');
    const { metadata, ...stolen } = await world.admin.get(record('slow'));
    await world.admin.create({
      ...stolen,
      metadata: { ...record('copy').metadata, labels: metadata.labels },
    });

    const [run, id] = await Promise.all([world.run('copy'), world.begin('slow')]);

    await world.expectGone(run);
    expect(hookWrites('copy')).toEqual([]);
    expect((await world.requester.receipt(run.id)).notChecked).toContainEqual(
      expect.stringContaining('may be a copy'),
    );

    await eventually('the hook to start', () => stood.has('slow/a-cleanup'), 60_000);
    await world.requester.cancel(id);

    expect((await world.ended(id)).state).toBe('cancelled');
    expect(await world.admin.intact(manifest('batch/v1', 'Job', 'slow/a-cleanup'))).toBe(false);
    expect(await remaining('slow')).toEqual(before);

    const args = ['down', 'slow', '--cluster', 'preview', '--yes', '--no-helm-hooks'];
    expect(await world.server.cli(args)).toMatchObject({ code: 0 });
    expect([await remaining('slow'), stood.has('slow/farewell')]).toEqual([[], false]);
    expect(await world.admin.get(namespace('slow'))).toBeUndefined();
  },
);

test.concurrent(
  'unsafe hooks ask once and are never created, and a failed one shows its cause',
  async () => {
    await world.environment('unsafe');
    await install(
      'unsafe',
      'unsafeHooks=true,hooks=true,command=echo sesame-open was refused; exit 3',
    );
    const before = world.writes('unsafe');
    const id = await world.begin('unsafe');

    const [unsafe, ...others] = await world.asked(id);

    expect([names(unsafe.targets), others]).toEqual([
      ['ClusterRoleBinding hook/unsafe-admin', 'ConfigMap hook/settings'],
      [],
    ]);
    expect(world.writes('unsafe')).toEqual(before);
    await world.decide(id, unsafe);

    const { approvals } = await world.until(id, (run) => run.approvals.length > 1);
    const failed = approvals.find(({ state }) => state === 'pending');

    expect(failed.kind).toBe('skip-hook');
    expect(failed.reason).toMatch(/BackoffLimitExceeded[^]*code 3. Error: \*\*\* was refused/);
    expect(await remaining('unsafe')).toContain('Deployment app');
    expect(await world.admin.list('batch/v1', 'Job', 'unsafe')).toEqual([]);
    await world.decide(id, failed);
    await world.expectGone(await world.ended(id));
    expect([world.writes('unsafe-admin'), world.writes('unsafe2')]).toEqual([[], []]);
    expect(world.writes('unsafe')).toContain('create configmaps/harmless');
    expect(stood.has('unsafe/farewell')).toBe(true);
    expect(JSON.stringify(await world.requester.receipt(id))).not.toContain('sesame-open');
  },
);

test.concurrent(
  'of a failed release that is recorded in ConfigMaps, it leaves what Helm leaves',
  async () => {
    const [name, twin] = ['failed', 'failed-twin'];
    await Promise.all([world.environment(name), world.admin.create(namespace(twin))]);
    for (const each of [name, twin])
      await expect(install(each, '', 'umbrella', 'configmap')).rejects.toThrow(
        /"broken" is invalid/,
      );
    const before = await remaining(twin);
    expect(before).toHaveLength(8);

    expectCompleted(await world.run(name));

    await world.expectBystander(name);
    expect(await remaining(twin)).toEqual(before);
    expect(await world.admin.get(configMap(`${name}/sh.helm.release.v1.shop.v1`))).toBeUndefined();
    await helm(['uninstall', 'shop', '-n', twin], 'configmap');
    const left = ['ConfigMap kept', 'ClusterRole NAME-kept'];
    expect([await remaining(name), await remaining(twin)]).toEqual([left, left]);
  },
);
