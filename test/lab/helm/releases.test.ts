// Releases that the real Helm installed, torn down beside a twin that it uninstalls.
import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { exitOfCommand, runJobPods } from '../../../infra/lab/kubelet.ts';
import { configMap, manifest, namespace, rbac } from '../../../infra/lab/manifests.ts';
import { eventually, tool } from '../../../infra/lab/process.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { expectCompleted, names, useWorld } from '../../support/world.ts';

const CHART = 'test/fixtures/preview-chart';
const world = useWorld(() => ({ config: { snapshots: { encryptionKey: 'k'.repeat(32) } } }));

/** For each hook's pod, by `namespace/name`: whether the release's objects stood while it ran. */
const stood = new Map();
let kubelet;
beforeAll(async () => {
  await world.environment('first');
  // Helm makes the CRD in crds/ once, and installs at the same moment would race for it.
  await install('first');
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

function install(name, values = 'greeting=hello', driver?) {
  const args = ['upgrade', '--install', 'shop', CHART, '-n', name, '--set', values];
  return helm([...args, '--disable-openapi-validation'], driver);
}

/** Which of the chart's objects are there. */
async function remaining(name) {
  const crd = (full) => manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', full);
  const objects = [
    manifest('apps/v1', 'Deployment', `${name}/app`),
    configMap(`${name}/kept`),
    configMap(`${name}2/dashboard`),
    manifest('apps/v1', 'Deployment', `${name}2/exporter`),
    rbac('ClusterRole', name, {}),
    rbac('ClusterRole', `${name}-kept`, {}),
    rbac('ClusterRoleBinding', name, {}),
    rbac('RoleBinding', `kube-system/${name}`, {}),
    manifest('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name),
    crd(`things.${name}.example.com`),
    crd('gadgets.preview.example.com'),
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

const record = (name, revision = 1) =>
  manifest('v1', 'Secret', `${name}/sh.helm.release.v1.shop.v${revision}`);

const GADGETS = 'CustomResourceDefinition gadgets.preview.example.com';

test.concurrent.each([
  [
    'wide',
    'with objects all over the cluster',
    [GADGETS],
    (name) => install(name, 'beyond=true,definition=true'),
  ],
  [
    'keeper',
    'that keeps some objects',
    ['ConfigMap kept', 'ClusterRole NAME-kept', GADGETS],
    (name) => install(name, 'beyond=true,keep=true'),
  ],
  [
    'failed',
    'whose second revision failed, recorded in ConfigMaps',
    [GADGETS],
    async (name) => {
      await install(name, 'greeting=hello', 'configmap');
      await expect(install(name, 'beyond=true,broken=true', 'configmap')).rejects.toThrow(/FAILED/);
    },
  ],
])('%s: it leaves what helm uninstall leaves of a release %s', async (name, _, left, deploy) => {
  const twin = `${name}-twin`;
  await Promise.all([name, twin].map((each) => world.environment(each).then(() => deploy(each))));
  const before = await remaining(twin);
  expect(before).toContain('ClusterRole NAME');

  const run = await world.run(name);

  expectCompleted(run);
  await world.expectBystander(name);
  expect(await remaining(twin)).toEqual(before);
  expect(await world.admin.get(record(name))).toBeUndefined();
  expect(await world.admin.list('v1', 'Pod', `${name}2`)).toEqual([]);
  await helm(['uninstall', 'shop', '-n', twin], name === 'failed' ? 'configmap' : 'secret');
  expect([await remaining(name), await remaining(twin)]).toEqual([left, left]);
});

test.concurrent('hooks run as Helm runs them, and a restore brings the release back', async () => {
  const [name, twin] = ['hooked', 'hooked-twin'];
  for (const each of [name, twin]) await world.environment(each);
  await Promise.all([name, twin].map((each) => install(each, 'hooks=true,beyond=true')));
  const installed = hookWrites(name).length;
  const plan = await world.plan(name);
  expect(plan.releases).toMatchObject([{ name: 'shop', chart: 'preview-1.2.0', revision: 1 }]);
  expect(names(plan.releases[0].objects)).toContain('ClusterRole/hooked');

  const [run] = await Promise.all([
    world.run(name, { planId: plan.id }),
    helm(['uninstall', 'shop', '-n', twin]),
  ]);

  await world.expectGone(run);
  expect(hookWrites(name).slice(installed)).toEqual(hookWrites(twin, true).slice(installed));
  expect(hookWrites(name)).toEqual(expect.arrayContaining(['create jobs', 'delete rolebindings']));
  expect([stood.get('hooked/a-cleanup'), stood.get('hooked/farewell')]).toEqual([
    [true, true],
    [false, false],
  ]);
  const { hooks } = await world.requester.receipt(run.id);
  expect(hooks.map(({ state }) => state)).toEqual(Array(6).fill('succeeded'));

  const { stdout } = await world.server.cli(['restore', run.id, '-o', 'json'], LAB_TOKENS.approver);
  const { report } = JSON.parse(stdout);
  expect(report).toMatchObject({ failed: [], warnings: [] });
  expect(names(report.restored)).not.toContain('Pod/farewell');
  const listed = JSON.parse((await helm(['list', '-n', name, '-o', 'json'])).stdout);
  expect(listed).toMatchObject([{ name: 'shop', status: 'deployed' }]);
});

test.concurrent('a failed hook shows its cause but not its Secret, and asks', async () => {
  await world.environment('failing');
  await install('failing', 'hooks=true,command=echo sesame-open was refused; exit 3');
  const id = await world.begin('failing');

  const [approval, ...others] = await world.asked(id);

  expect([approval.kind, others]).toEqual(['skip-hook', []]);
  expect(approval.reason).toMatch(/BackoffLimitExceeded[^]*code 3. Error: \*\*\* was refused/);
  expect(await remaining('failing')).toContain('Deployment app');
  expect(await world.admin.list('batch/v1', 'Job', 'failing')).toEqual([]);
  await world.decide(id, approval);
  const run = await world.ended(id);
  await world.expectGone(run);
  expect(stood.has('failing/farewell')).toBe(true);
  expect(JSON.stringify(await world.requester.receipt(id))).not.toContain('sesame-open');
});

test.concurrent('hooks that reach outside ask once, and are never created', async () => {
  await world.environment('unsafe');
  await install('unsafe', 'unsafeHooks=true');
  const before = world.writes('unsafe');
  const id = await world.begin('unsafe');

  const [approval, ...others] = await world.asked(id);

  expect([names(approval.targets), others]).toEqual([
    ['ClusterRoleBinding hook/unsafe-admin', 'ConfigMap hook/settings'],
    [],
  ]);
  expect(world.writes('unsafe')).toEqual(before);
  await world.decide(id, approval);
  await world.expectGone(await world.ended(id));
  expect([world.writes('unsafe-admin'), world.writes('unsafe2')]).toEqual([[], []]);
  expect(world.writes('unsafe')).toContain('create configmaps/harmless');
});

test.concurrent("a copy of a neighbour's record reaches nothing of the neighbour's", async () => {
  await Promise.all(['copy', 'victim'].map((name) => world.environment(name)));
  await install('victim', 'beyond=true,hooks=true');
  const before = await remaining('victim');
  const { metadata, ...stolen } = await world.admin.get(record('victim'));
  await world.admin.create({
    ...stolen,
    metadata: { ...record('copy').metadata, labels: metadata.labels },
  });

  const run = await world.run('copy');

  await world.expectGone(run);
  expect([await remaining('victim'), hookWrites('copy')]).toEqual([before, []]);
  expect((await world.requester.receipt(run.id)).notChecked).toContainEqual(
    expect.stringContaining('may be a copy'),
  );

  const args = ['down', 'victim', '--cluster', 'preview', '--yes', '--no-helm-hooks'];
  expect(await world.server.cli(args)).toMatchObject({ code: 0 });
  expect([await remaining('victim'), stood.has('victim/a-cleanup')]).toEqual([[GADGETS], false]);
  expect(await world.admin.get(namespace('victim'))).toBeUndefined();
});

test.concurrent('a cancelled teardown stops the Job of its hook', async () => {
  await world.environment('slow');
  await install('slow', 'hooks=true,command=sleep 1000');
  const id = await world.begin('slow');
  await eventually('the hook to start', () => stood.has('slow/a-cleanup'), 60_000);

  await world.requester.cancel(id);

  expect((await world.ended(id)).state).toBe('cancelled');
  expect(await world.admin.intact(manifest('batch/v1', 'Job', 'slow/a-cleanup'))).toBe(false);
  expect(await remaining('slow')).toContain('Deployment app');
});
