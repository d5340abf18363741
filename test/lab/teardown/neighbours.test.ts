// Environments that share something with a neighbour, or whose deletion reaches into one.
import { DeleteVolumeCommand } from '@aws-sdk/client-ec2';
import { startAws } from '../../../infra/lab/aws/index.ts';
import {
  boundVolume,
  claim,
  configMap,
  defineKind,
  deployment,
  manifest,
  namespace,
  ownedBy,
  rbac,
  service,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { webhookConfiguration } from '../../../infra/lab/webhook.ts';
import { DEAD, expectCompleted, names, useWorld } from '../../support/world.ts';

const CHART = 'test/fixtures/shop-chart';
const PROVISIONED = { annotations: { 'pv.kubernetes.io/provisioned-by': 'ebs.csi.aws.com' } };
let aws, site, anchor, gateway, route;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  return { settings: site.settings, config: { accounts: { dev: aws.account } } };
});
afterAll(() => aws.stop());

beforeAll(async () => {
  const unapproved = { annotations: { 'api-approved.kubernetes.io': 'unapproved, for the lab' } };
  [anchor, gateway, route] = await Promise.all([
    defineKind(world.admin, 'SubnamespaceAnchor', 'hnc.x-k8s.io'),
    defineKind(world.admin, 'Gateway', 'gateway.networking.k8s.io', { metadata: unapproved }),
    defineKind(world.admin, 'HTTPRoute', 'gateway.networking.k8s.io', { metadata: unapproved }),
  ]);
  await world.admin.create(namespace('system'));
  await Promise.all([startDriver(), startHnc()]);
});

/** Like external-provisioner, it deletes the disk of a released volume that is not Terminating. */
function startDriver() {
  return world.operator({
    path: 'system/ebs-csi-controller',
    kinds: [{ apiVersion: 'v1', kind: 'PersistentVolume', plural: 'persistentvolumes' }],
    finalizer: 'external-attacher/ebs-csi-aws-com',
    clusterWide: true,
    async reconcile(volume, client) {
      const { spec, status, metadata } = volume;
      if (status.phase !== 'Released' || spec.persistentVolumeReclaimPolicy !== 'Delete') return;
      if (metadata.labels?.hold) return;
      await aws.clients.ec2.send(new DeleteVolumeCommand({ VolumeId: spec.csi.volumeHandle }));
      await client.delete(volume);
    },
  });
}

function startHnc() {
  return world.operator({
    path: 'system/hnc-controller-manager',
    kinds: [anchor],
    finalizer: 'hnc.x-k8s.io',
    clusterWide: true,
    async finalize({ metadata }) {
      if (await world.admin.intact(namespace(metadata.name)))
        await world.admin.delete(namespace(metadata.name));
    },
  });
}

async function mount(path, disk, metadata = {}, claimMetadata = {}) {
  const data = await world.admin.create(claim(path, claimMetadata));
  const volume = await world.admin.create(
    boundVolume(data, 'Delete', disk.id, { ...PROVISIONED, ...metadata }),
  );
  await eventually(
    'the claim to bind',
    async () => (await world.admin.get(data)).status.phase === 'Bound',
  );
  return { data, volume };
}

async function expectOnlyQuestion(id, kind, text) {
  const approvals = await world.asked(id);
  expect(approvals).toMatchObject([{ kind, reason: expect.stringContaining(text) }]);
  return approvals[0];
}

test.concurrent("a disk that a neighbour's volume also names survives a denial", async () => {
  await world.environment('clone');
  const disk = await site.volume('clone2', 'data', 'pv-clone2-data');
  await Promise.all([mount('clone2/data', disk), mount('clone/data', disk)]);

  const id = await world.begin('clone');
  await world.decide(
    id,
    await expectOnlyQuestion(id, 'delete-shared', 'claim clone2/data'),
    'deny',
  );

  expect(await world.ended(id)).toMatchObject({
    state: 'incomplete',
    message: expect.stringContaining(disk.id),
  });
  expect([await disk.exists(), world.writes('clone')]).toEqual([true, []]);
});

test.concurrent('a shared disk that is tagged unwind/retain refuses the teardown', async () => {
  await world.environment('copy');
  const disk = await site.volume('copy2', 'data', 'pv-copy2-data', { 'unwind/retain': 'true' });
  await Promise.all([mount('copy2/data', disk), mount('copy/data', disk)]);

  await world.expectRefused(await world.run('copy'), /unwind\/retain/);
  expect(await disk.exists()).toBe(true);
});

test.concurrent(
  "a volume with only an attacher's finalizer is left to its provisioner",
  async () => {
    await world.environment('attach');
    const disk = await site.volume('attach', 'data', 'pv-attach-data');
    const { volume } = await mount('attach/data', disk, {
      labels: { hold: 'true' },
      finalizers: ['external-attacher/ebs-csi-aws-com'],
    });

    const id = await world.begin('attach');
    await world.until(id, ({ message }) => message.includes('ebs.csi.aws.com to delete'));
    expect(await world.admin.intact(volume)).toBe(true);
    await world.admin.patch(volume, { metadata: { labels: null } });

    await world.expectGone(await world.ended(id));
    expect(await disk.exists()).toBe(false);
    expect(world.writes(volume.metadata.name)).toEqual([]);
  },
);

async function withSubnamespace(parent, labels = {}) {
  const name = `${parent}-child`;
  await world.environment(parent);
  await world.admin.create(
    namespace(name, { labels, annotations: { 'hnc.x-k8s.io/subnamespace-of': parent } }),
    configMap(`${name}/settings`),
    anchor(`${parent}/${name}`, { metadata: { finalizers: ['hnc.x-k8s.io'] } }),
  );
  return namespace(name);
}

test.concurrent('a protected subnamespace refuses the teardown of its parent', async () => {
  const child = await withSubnamespace('guarded', { 'unwind/protect': 'true' });

  await world.expectRefused(
    await world.run('guarded'),
    /Namespace guarded-child is marked unwind\/protect/,
  );
  expect(await world.admin.intact(child)).toBe(true);
});

test.concurrent(
  'any other subnamespace is in the plan, takes an approval, and is in the receipt',
  async () => {
    const child = await withSubnamespace('parent');
    const { stdout } = await world.server.cli(['plan', 'parent', '--cluster', 'preview']);
    expect(stdout.replace(/\s+/g, ' ')).toMatch(
      /needs approval: delete-shared.*also deletes Namespace parent-child/,
    );

    const id = await world.begin('parent');
    const approval = await expectOnlyQuestion(id, 'delete-shared', 'Namespace parent-child');
    expect(await world.admin.intact(child)).toBe(true);
    await world.decide(id, approval);

    await world.expectGone(await world.ended(id));
    expect(await world.admin.get(child)).toBeUndefined();
    const { deleted } = await world.requester.receipt(id);
    expect(names(deleted.filter((each) => each.namespace === 'parent-child'))).toContain(
      'ConfigMap/settings',
    );
    expect(deleted).toContainEqual(
      expect.objectContaining({ name: 'parent-child', by: 'controller' }),
    );
  },
);

test.concurrent(
  "a neighbour's object that the namespace owns is asked about, then reported",
  async () => {
    await world.environment('owns');
    const theirs = await world.admin.create(
      configMap('owns2/child', ownedBy(await world.admin.get(namespace('owns')))),
    );

    const id = await world.begin('owns');
    await world.decide(id, await expectOnlyQuestion(id, 'delete-shared', 'ConfigMap owns2/child'));

    await world.expectGone(await world.ended(id));
    expect(await world.admin.get(theirs)).toBeUndefined();
    expect(names((await world.requester.receipt(id)).deleted)).toContain('ConfigMap/child');
  },
);

test.concurrent("a Gateway's balancer stands while a neighbour's route is attached", async () => {
  await world.environment('edge');
  const cloud = await site.gateway('edge/public', 'edge2/web');
  const theirs = await world.admin.create(
    gateway('edge/public', { metadata: { finalizers: ['gateway.k8s.aws/alb'] } }),
    route('edge2/web', { spec: { parentRefs: [{ name: 'public', namespace: 'edge' }] } }),
  );

  const id = await world.begin('edge');
  await expectOnlyQuestion(id, 'delete-shared', 'HTTPRoute edge2/web uses Gateway edge/public');

  expect([await cloud.existing(), world.writes('edge')]).toEqual([cloud.all, []]);
  expect(await world.admin.intact(theirs)).toBe(true);
});

test.concurrent(
  "a selector takes a release's own roles, and not those of its namesake",
  async () => {
    await world.environment('pr-4');
    for (const home of ['pr-4', 'pr-42']) await world.helm('install', 'shop', CHART, '-n', home);
    await world.admin.create(
      route('pr-4/shop', { spec: { parentRefs: [{ name: 'shared', namespace: 'system' }] } }),
      rbac('RoleBinding', 'pr-42/guest', {
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
        subjects: [{ kind: 'ServiceAccount', namespace: 'pr-4', name: 'shop' }],
      }),
    );

    const run = await world.run('pr-4', {
      namespaces: ['pr-4'],
      selector: 'app.kubernetes.io/instance=shop',
    });

    await world.expectGone(run);
    expect(run.approvals).toEqual([]);
    for (const kind of ['ClusterRole', 'ClusterRoleBinding']) {
      expect(await world.admin.get(rbac(kind, 'shop-pr-4', {}))).toBeUndefined();
      expect(await world.admin.intact(rbac(kind, 'shop-pr-42', {}))).toBe(true);
    }
    expect(names((await world.requester.receipt(run.id)).kept)).toEqual(
      expect.arrayContaining([
        'ClusterRole/shop-pr-42',
        'ClusterRoleBinding/shop-pr-42',
        'RoleBinding/guest',
      ]),
    );
  },
);

test.concurrent(
  'a release that is deployed while a teardown waits takes an approval of its own',
  async () => {
    await world.environment('again');
    const held = await world.admin.create(configMap('again/held', { finalizers: [DEAD] }));
    const id = await world.begin('again', { finalizerTimeout: '1s' });
    await expectOnlyQuestion(id, 'force-finalizer', '');

    await world.helm('upgrade', '--install', 'web', CHART, '-n', 'again');
    await world.admin.patch(held, { metadata: { finalizers: null } });
    // A listing in the middle of the install asks about only a part of the release.
    const isNew = ({ kind, state }) => kind === 'delete-new' && state === 'pending';
    const { approvals } = await world.until(id, (run) =>
      run.approvals.some((each) => isNew(each) && each.reason.includes('Deployment again/shop')),
    );
    const asked = approvals.filter(isNew);

    expect(asked.map(({ reason }) => reason).join()).toContain(
      'Revision 1 of the Helm release again/web',
    );
    expect(await world.admin.intact(deployment('again/shop'))).toBe(true);
    for (const approval of asked) await world.decide(id, approval);
    await world.expectGone(await world.ended(id));
  },
);

test.concurrent(
  "a claim that Flux's label or an Application's default keeps stays with its disk",
  async () => {
    await world.environment('kept');
    const application = await defineKind(world.admin, 'Application', 'argoproj.io');
    const disks = await Promise.all(
      ['flux', 'argo'].map((name) => site.volume('kept', name, `pv-kept-${name}`)),
    );
    await mount(
      'kept/flux',
      disks[0],
      {},
      { labels: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
    );
    await mount('kept/argo', disks[1]);
    const app = await world.admin.create(
      application('system/kept', {
        spec: { destination: { namespace: 'kept' }, syncPolicy: { syncOptions: ['Delete=false'] } },
        status: { resources: [{ kind: 'PersistentVolumeClaim', namespace: 'kept', name: 'argo' }] },
      }),
    );

    expectCompleted(await world.run('kept'));

    expect(await Promise.all(disks.map((disk) => disk.exists()))).toEqual([true, true]);
    for (const object of [claim('kept/flux'), claim('kept/argo'), app])
      expect(await world.admin.intact(object)).toBe(true);
    expect(await world.admin.get(configMap('kept/settings'))).toBeUndefined();
    await world.expectBystander('kept');
  },
);

test.concurrent('the role and the webhook that a Deployment owns go with it', async () => {
  await world.environment('injector');
  const [ours, theirs] = await Promise.all(
    ['injector', 'injector2'].map(async (home) => {
      const owned = ownedBy(await world.admin.create(deployment(`${home}/hook`)));
      const hook = webhookConfiguration(home, {
        clientConfig: { url: 'https://127.0.0.1:1/' },
        resources: ['limitranges'],
      });
      const objects = [
        rbac('ClusterRole', home, { metadata: owned }),
        { ...hook, metadata: { ...hook.metadata, ...owned } },
      ];
      await world.admin.create(...objects);
      return objects;
    }),
  );

  const run = await world.run('injector');

  await world.expectGone(run);
  for (const object of ours) expect(await world.admin.get(object)).toBeUndefined();
  for (const object of theirs) expect(await world.admin.intact(object)).toBe(true);
  expect(names((await world.requester.receipt(run.id)).deleted)).toEqual(
    expect.arrayContaining(['ClusterRole/injector', 'ValidatingWebhookConfiguration/injector']),
  );
});

test.concurrent('a question about a user is void once that user has moved on', async () => {
  await world.environment('alias');
  const alias = manifest('v1', 'Service', 'alias2/db', {
    spec: { type: 'ExternalName', externalName: 'db.alias.svc.cluster.local' },
  });
  await world.admin.create(service('alias/db'), alias);
  const id = await world.begin('alias');
  await expectOnlyQuestion(id, 'delete-shared', 'Service alias2/db uses Service alias/db');

  await world.admin.patch(alias, { spec: { externalName: 'db.example.com' } });

  const run = await world.ended(id);
  await world.expectGone(run);
  expect(run.approvals).toMatchObject([{ state: 'void' }]);
  expect(await world.admin.intact(alias)).toBe(true);
});
