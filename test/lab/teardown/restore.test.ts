import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { recordSets } from '../../../infra/lab/aws/strict-route53.ts';
import {
  claim,
  configMap,
  defineKind,
  deployment,
  ingress,
  manifest,
  namespace,
  ownedBy,
  secret,
  service,
} from '../../../infra/lab/manifests.ts';
import { eventually } from '../../../infra/lab/process.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { DEAD, expectCompleted, names, useWorld, World } from '../../support/world.ts';

let aws, site;
const world = useWorld(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  return {
    settings: site.settings,
    config: { accounts: { dev: aws.account }, snapshots: { encryptionKey: 'k'.repeat(32) } },
  };
});
afterAll(() => aws.stop());

/** Another server on the same control plane. */
async function withServer(config, body) {
  const other = new World();
  other.cluster = world.cluster;
  await other.start({ config });
  await body(other).finally(() => other.server.stop());
}

const snapshotFolder = ({ server }, id) => join(server.dataDir, 'archive/snapshots', id);

test.concurrent(
  'a restore brings back what was deleted, overwrites nothing, and says what it cannot',
  async () => {
    const metadata = { labels: { env: 'back' } };
    await world.environment('back', metadata);
    const widget = await defineKind(world.admin, 'Widget', 'back.example.com', { metadata });
    const parent = await world.admin.create(widget('back/parent', { spec: { size: 3 } }));
    const cloud = await site.ingress('back', 'web');
    const [record] = await site.zone.publish(
      `docs.back.${site.zone.name}`,
      'cdn.example.com',
      'ingress/back/docs',
    );
    await world.admin.create(
      secret('back/login', ownedBy(parent), 'sesame-open'),
      manifest('v1', 'ServiceAccount', 'back/web'),
      deployment('back/web', undefined, { serviceAccountName: 'web' }),
      service('back/web'),
      claim('back/data'),
      ingress('back/web', cloud.hosts[0]),
    );
    const run = await world.run('back', { selector: 'env=back' });
    await world.expectGone(run);
    expect(await record.exists()).toBe(false);
    const folder = snapshotFolder(world, run.id);
    const stored = readdirSync(folder)
      .map((name) => readFileSync(join(folder, name), 'utf8'))
      .join();
    expect(stored).toContain('sealed');
    expect(stored).not.toContain(btoa('sesame-open'));
    await world.admin.create(namespace('back'), {
      ...configMap('back/settings'),
      data: { greeting: 'newer' },
    });
    await expect(world.requester.restore(run.id)).rejects.toMatchObject({ status: 403 });

    const { code, stdout } = await world.server.cli(
      ['restore', run.id, '-o', 'json'],
      LAB_TOKENS.approver,
    );

    const { report } = JSON.parse(stdout);
    expect([code, report.failed]).toEqual([0, []]);
    const restored = await world.admin.get(parent);
    expect(restored.spec).toEqual({ size: 3 });
    expect(await world.admin.get(secret('back/login'))).toMatchObject({
      data: { password: btoa('sesame-open') },
      metadata: ownedBy(restored),
    });
    expect((await world.admin.get(configMap('back/settings'))).data).toEqual({ greeting: 'newer' });
    expect(names(report.restored)).toEqual(
      expect.arrayContaining([
        'Deployment/web',
        'Service/web',
        'Ingress/web',
        'PersistentVolumeClaim/data',
      ]),
    );
    expect(await record.exists()).toBe(true);
    expect(await cloud.existing()).toEqual([]);
    expect(report.cannotRestore.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['PersistentVolumeClaim', 'LoadBalancer', 'DnsRecord']),
    );
  },
);

test.concurrent(
  'a restore publishes no record for an address that was let go, and warns of an expiry',
  async () => {
    await world.environment('let-go', { annotations: { 'unwind/expires': '2020-01-31' } });
    const host = `web.let-go.${site.zone.name}`;
    const [record] = await site.zone.publish(host, 'lb-7.example.net', 'ingress/let-go/web');
    const web = await world.admin.create(ingress('let-go/web', host));
    const status = { loadBalancer: { ingress: [{ hostname: 'lb-7.example.net' }] } };
    await world.admin.patch(web, { status }, 'status');
    const run = await world.run('let-go');
    await world.expectGone(run);

    const { report, message } = await world.ended((await world.approver.restore(run.id)).id);

    expect(await record.exists()).toBe(false);
    expect(report.cannotRestore).toMatchObject([{ kind: 'DnsRecord' }]);
    expect(message).toContain('unwind extend');
  },
);

test.concurrent('a restore that is run again gives the rest their owners', async () => {
  await world.environment('twice');
  const parent = await world.admin.create(configMap('twice/parent'));
  const child = await world.admin.create(configMap('twice/child', ownedBy(parent)));
  const run = await world.run('twice');
  await world.ended((await world.approver.restore(run.id)).id);
  await world.admin.delete(child);

  const { report } = await world.ended((await world.approver.restore(run.id)).id);

  expect(names(report.restored)).toEqual(['ConfigMap/child']);
  expect((await world.admin.get(child)).metadata).toMatchObject(
    ownedBy(await world.admin.get(parent)),
  );
});

const restore = async (id) => world.ended((await world.approver.restore(id)).id);

/** A teardown that has deleted `NAME/held`, and waits for a person to force its finalizer. */
async function waiting(name) {
  await world.admin.create(configMap(`${name}/held`, { finalizers: [DEAD] }));
  const id = await world.begin(name, { finalizerTimeout: '1s' });
  const [approval] = await world.asked(id);
  const finish = async () => {
    await world.decide(id, approval);
    await world.expectGone(await world.ended(id));
  };
  return { id, finish };
}

test.concurrent('large objects are saved in parts of a few MiB, and come back whole', async () => {
  await world.environment('bulky');
  const filled = (n) => ({ data: { text: btoa(`${n}`.repeat(600_000)) } });
  const objects = Array.from({ length: 10 }, (_, n) => (n % 2 ? secret : configMap)(`bulky/b${n}`));
  for (const [n, object] of objects.entries())
    await world.admin.create({ ...object, stringData: undefined, ...filled(n) });
  const { id, finish } = await waiting('bulky');
  await world.admin.patch(objects[1], { metadata: { labels: { edited: 'yes' } } });
  await finish();

  const folder = snapshotFolder(world, id);
  const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
  expect(Math.max(...sizes)).toBeLessThan(6 * 2 ** 20);
  expect((await restore(id)).report.failed).toEqual([]);
  const restored = await Promise.all(objects.map((object) => world.admin.get(object)));
  expect(restored.filter(({ data }, n) => data?.text !== filled(n).data.text).length).toBe(0);
  expect(restored[1].metadata.labels).toEqual({ edited: 'yes' });
});

const reconcileNow = (name) => world.begin(name, { finalizerTimeout: '1s' });

test.concurrent(
  'what is edited or replaced during a wait comes back as it was deleted',
  async () => {
    await world.environment('edited');
    const host = `docs.edited.${site.zone.name}`;
    await site.zone.publish(host, 'old.example.com', 'ingress/edited/docs');
    const swapped = await world.admin.create(secret('edited/login'), configMap('edited/swapped'));
    await world.admin.create(ingress('edited/docs', host));
    const { id, finish } = await waiting('edited');
    const greeting = (text) => ({ data: { greeting: text } });
    await world.admin.patch(configMap('edited/settings'), greeting('edited'));
    await world.admin.patch(configMap('edited/held'), greeting('edited while terminating'));
    await world.admin.patch(secret('edited/login'), { stringData: { password: 'rotated' } });
    await world.admin.delete(swapped);
    await world.admin.create({ ...configMap('edited/swapped'), ...greeting('replaced') });
    const status = { loadBalancer: { ingress: [{ hostname: 'new.example.com' }] } };
    // A record comes back only if its address still serves the cluster, here for a neighbour.
    const neighbour = await world.admin.create(ingress('edited2/docs', `other.${site.zone.name}`));
    for (const served of [ingress('edited/docs', host), neighbour])
      await world.admin.patch(served, { status }, 'status');
    await site.zone.publish(host, 'new.example.com', 'ingress/edited/docs');
    await finish();

    const { report } = await restore(id);

    const restored = await Promise.all(
      ['settings', 'held', 'swapped'].map((name) => world.admin.get(configMap(`edited/${name}`))),
    );
    expect(restored.map(({ data }) => data.greeting)).toEqual([
      'edited',
      'edited while terminating',
      'replaced',
    ]);
    expect(restored[1].metadata.finalizers).toBeUndefined();
    expect((await world.admin.get(secret('edited/login'))).data.password).toBe(btoa('rotated'));
    const records = await recordSets(aws.clients.route53, site.zone.id);
    expect(records.find(({ Name }) => Name.startsWith(host)).AliasTarget.DNSName).toMatch(/^new\./);
    expect(report).toMatchObject({ failed: [], warnings: [] });
  },
);

test.concurrent('updates of a status add nothing to the snapshot or the journal', async () => {
  await world.environment('churn');
  const gauge = await defineKind(world.admin, 'Gauge', 'churn.example.com');
  const object = await world.admin.create(gauge('churn/one', { spec: { size: 1 } }));
  const { id, finish } = await waiting('churn');
  const folders = [
    snapshotFolder(world, id),
    join(world.server.dataDir, `archive/runs/${id}/journal`),
  ];
  const stored = () => folders.map((folder) => readdirSync(folder));
  await reconcileNow('churn');
  const before = stored();

  for (const beat of [1, 2, 3]) {
    await world.admin.patch(object, { status: { beat } });
    await reconcileNow('churn');
  }
  expect(stored()).toEqual(before);

  for (const size of [2, 3, 4]) {
    await world.admin.patch(object, { spec: { size } });
    await reconcileNow('churn');
  }
  expect(stored()[0]).toHaveLength(before[0].length + 1);
  await finish();
  await restore(id);
  expect((await world.admin.get(object)).spec).toEqual({ size: 4 });
});

test.concurrent(
  'an Application comes back with its finalizer, its sync and every number',
  async () => {
    await world.environment('exact');
    const ARGO = 'resources-finalizer.argocd.argoproj.io/background';
    const application = await defineKind(world.admin, 'Application', 'argoproj.io');
    const numbers = '"big":9007199254740993,"least":-9223372036854775808,"ratio":0.1';
    const spec = {
      destination: { server: 'https://kubernetes.default.svc', namespace: 'exact' },
      syncPolicy: { automated: { selfHeal: true } },
      values: {
        big: JSON.rawJSON('9007199254740993'),
        least: JSON.rawJSON('-9223372036854775808'),
        ratio: 0.1,
      },
    };
    const app = await world.admin.create(
      application('exact/app', { metadata: { finalizers: [ARGO] }, spec }),
    );
    const id = await world.begin('exact', { finalizerTimeout: '1s' });
    await world.decide(id, (await world.asked(id))[0]);
    await world.expectGone(await world.ended(id));

    expectCompleted(await restore(id));

    const { metadata, spec: restored } = await world.admin.get(app);
    expect(metadata.finalizers).toEqual([ARGO]);
    expect(restored.syncPolicy).toEqual(spec.syncPolicy);
    const path = '/apis/argoproj.io/v1/namespaces/exact/applications/app';
    expect(await world.admin.text('GET', path)).toContain(numbers);
  },
);

test.concurrent(
  'by name, a receipt and a restore use the teardown that deleted something',
  async () => {
    await world.environment('again');
    const first = await world.run('again');
    const second = await world.run('again');

    const receipt = await world.server.cli(['receipt', 'again', '-o', 'json']);
    await expect(world.approver.restore(second.id)).rejects.toThrow(first.id);
    const restored = await world.server.cli(['restore', 'again'], LAB_TOKENS.approver);

    expect(JSON.parse(receipt.stdout).id).toBe(first.id);
    expect(receipt.stderr).toContain(`${second.id}, deleted nothing`);
    expect(restored.code).toBe(0);
    expect(await world.admin.intact(configMap('again/settings'))).toBe(true);
  },
);

test.concurrent(
  'a restore is refused under a running teardown, and warns of a new deployment',
  async () => {
    await world.environment('reused');
    const first = await world.run('reused');
    await world.admin.create(namespace('reused'), deployment('reused/newer'));
    const { id } = await waiting('reused');

    expect(await restore(first.id)).toMatchObject({
      state: 'refused',
      message: expect.stringContaining(`${id} (reused) already covers the namespace reused`),
    });
    expect(await world.admin.get(configMap('reused/settings'))).toBeUndefined();

    await world.requester.cancel(id);
    await world.ended(id);
    const { stdout } = await world.server.cli(['restore', first.id], LAB_TOKENS.approver);
    const [{ report, message }] = (await world.approver.list('restore', { name: 'reused' })).items;
    expect(report.warnings).toEqual([
      expect.stringMatching(/deployed again.*Deployment reused\/newer/),
    ]);
    expect(message).toContain('deployed again');
    expect(stdout).toMatch(/Warnings\s+. The namespace reused was deployed again/);
  },
);

test.concurrent('with no key, Secrets are left out, and listed as such', () =>
  withServer({}, async (plain) => {
    await plain.environment('nokey');
    await plain.admin.create(secret('nokey/login'));
    const run = await plain.run('nokey');
    const { report } = await plain.ended((await plain.approver.restore(run.id)).id);
    expect(report.cannotRestore).toMatchObject([
      { kind: 'Secret', name: 'login', reason: expect.stringContaining('encryptionKey') },
    ]);
    expect(await plain.admin.intact(configMap('nokey/settings'))).toBe(true);
    expect(await plain.admin.get(secret('nokey/login'))).toBeUndefined();
  }),
);

test.concurrent('if the snapshot cannot be stored, nothing is deleted', () =>
  withServer({}, async (broken) => {
    mkdirSync(join(broken.server.dataDir, 'archive'), { recursive: true });
    writeFileSync(
      join(broken.server.dataDir, 'archive/snapshots'),
      'a file where the folder belongs',
    );
    await broken.environment('unsaved');
    await broken.admin.create(configMap('unsaved/held', { finalizers: [DEAD] }));

    expect(await broken.run('unsaved')).toMatchObject({
      state: 'failed',
      message: expect.stringContaining('snapshot'),
    });
    expect(broken.writes('unsaved')).toEqual([]);
  }),
);

test.concurrent('a snapshot expires once its teardown has ended, and its receipt stays', () =>
  withServer({ snapshots: { retention: '2s' } }, async (brief) => {
    await brief.environment('brief');
    await brief.environment('waits');
    await brief.admin.create(configMap('waits/held', { finalizers: [DEAD] }));
    const open = await brief.run('waits', { finalizerTimeout: '1s' });
    const run = await brief.run('brief');
    const folder = snapshotFolder(brief, run.id);

    await eventually(
      'the snapshot to go',
      () => existsSync(folder) && readdirSync(folder).length === 0,
    );

    expect(readdirSync(snapshotFolder(brief, open.id))).not.toEqual([]);
    await expect(brief.approver.restore(run.id)).rejects.toMatchObject({ status: 409 });
    expect((await brief.requester.receipt(run.id)).state).toBe('completed');
  }),
);
