import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startAws } from '../../../infra/lab/aws/index.ts';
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
import { DEAD, names, useWorld, World } from '../../support/world.ts';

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
