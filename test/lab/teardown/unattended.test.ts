// Namespaces that someone else deleted: `why -A`, `down --stuck`, and `watch`.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UnwindClient } from '../../../api/client.ts';
import { startAws } from '../../../infra/lab/aws/index.ts';
import { boundVolume, claim, configMap, ingress, namespace } from '../../../infra/lab/manifests.ts';
import { answers, eventually, freePort, startProgram } from '../../../infra/lab/process.ts';
import { cliPath, LAB_AUTH, labEnv, runCli } from '../../../infra/lab/unwind.ts';
import { DEAD, expectCompleted, names, World } from '../../support/world.ts';

const ALB = 'ingress.k8s.aws/resources';
const WATCHED = { labels: { tier: 'preview' } };
const TEAM = {
  name: 'team',
  roles: ['requester'],
  token: 'lab-team-token-1',
  namespaces: ['old-*'],
};
const world = new World();
let aws, site, worker, workerUrl;

beforeAll(async () => {
  aws = await startAws();
  site = await aws.site('preview');
  const nowhere = `https://127.0.0.1:${await freePort()}`;
  await world.start({
    cluster: { tokens: { reader: 'lab-reader-token' } },
    settings: site.settings,
    config: (cluster) => ({
      accounts: { dev: aws.account },
      clusters: {
        away: { kubeconfig: cluster.writeKubeconfig('away', 'none', nowhere), context: 'lab' },
      },
      auth: { tokens: [...LAB_AUTH.tokens, { ...TEAM, clusters: ['preview'] }] },
      protectedNamespaces: ['*-prod'],
      watch: {
        clusters: ['preview'],
        selector: 'tier=preview',
        after: '8s',
        finalizerTimeout: '1s',
      },
    }),
  });
  const { folder, configFile, dataDir } = world.server;
  const { address, namespace: temporalNamespace, taskQueue } = world.server.temporal();
  const workerListen = `127.0.0.1:${await freePort()}`;
  workerUrl = `http://${workerListen}`;
  const config = {
    ...JSON.parse(readFileSync(configFile, 'utf8')),
    temporal: { address, namespace: temporalNamespace, taskQueue },
    archive: join(dataDir, 'archive'),
    workerListen,
  };
  writeFileSync(join(folder, 'worker.yaml'), JSON.stringify(config));
  worker = await startProgram(process.execPath, [cliPath(), 'worker', '--config', 'worker.yaml'], {
    log: join(folder, 'worker.log'),
    env: labEnv(),
    cwd: folder,
    ready: () => answers(`${workerUrl}/readyz`),
  });
});
afterAll(async () => {
  await worker?.stop();
  await Promise.all([world.stop(), aws.stop()]);
});

const soon = (what, check) => eventually(what, check, 60_000);
const gone = (name) => soon(`${name} to go`, async () => !(await world.admin.get(namespace(name))));
const teardownsOf = async (name) => (await world.requester.list('teardown', { name })).items;
const isArchived = (key) => existsSync(join(world.server.dataDir, `archive/${key}.json`));
const hasRecord = (uid) => isArchived(`terminating/preview/${uid}`);

/** It polls the archive first, since each listing through the API costs a query to Temporal. */
async function adopted(name, uid) {
  await soon(`${name} to be adopted`, () => isArchived(`adoptions/${uid}.1`));
  return (await soon('its teardown', async () => (await teardownsOf(name))[0])).id;
}

/** Deletes a new namespace that holds an object with this finalizer, and returns its UID. */
async function strand(name, finalizer, metadata?) {
  const {
    metadata: { uid },
  } = await world.admin.create(namespace(name, metadata));
  const held = { finalizers: [finalizer] };
  await world.admin.create(
    finalizer === ALB
      ? ingress(`${name}/web`, `${name}.example.com`, held)
      : configMap(`${name}/held`, held),
  );
  await world.admin.delete(namespace(name));
  return uid;
}

async function whyAll() {
  const before = world.cluster.reads().length;
  const kubeconfig = world.cluster.writeKubeconfig('reader', 'lab-reader-token');
  const { stdout, stderr } = await runCli(['why', '-A', '--kubeconfig', kubeconfig, '-o', 'json']);
  expect(stderr).toBe('');
  const paths = world.cluster
    .reads()
    .slice(before)
    .map((uri) => uri.split('?')[0]);
  return { report: JSON.parse(stdout), paths };
}

const held = ({ causes }, finalizer) =>
  causes
    .find(({ cause }) => cause.includes(finalizer))
    ?.namespaces.filter((name) => name.startsWith('old-'))
    .sort();

test.concurrent(
  'a backlog is listed by cause with one listing of each kind, and adopted with one approval for each cause',
  async () => {
    await world.environment('old-live');
    for (const name of ['old-a', 'old-b']) await strand(name, ALB);
    for (const name of ['old-d', 'old-e', 'old-prod']) await strand(name, DEAD);
    await strand('old-marked', ALB, { labels: { 'unwind/protect': 'true' } });
    await strand('theirs', ALB);

    const { report, paths } = await whyAll();
    expect(held(report, ALB)).toEqual(['old-a', 'old-b', 'old-marked']);
    expect(held(report, DEAD)).toEqual(['old-d', 'old-e', 'old-prod']);
    expect(paths).toContain('/apis/networking.k8s.io/v1/ingresses');
    expect(paths.filter((path) => path.includes('/namespaces/'))).toEqual([]);
    expect(paths).toEqual([...new Set(paths)]);

    const team = new UnwindClient({ url: world.server.url, token: TEAM.token });
    const [ours, all] = await Promise.all([team.stuck(), world.approver.stuck()]);
    expect(JSON.stringify(ours)).not.toMatch(/theirs|away/);
    expect(held(ours, ALB)).toEqual(held(report, ALB));
    expect(all.namespaces.map(({ name }) => name)).toContain('theirs');
    expect(all.unreachable).toEqual([
      { cluster: 'away', message: expect.stringContaining('does not answer') },
    ]);
    await expect(team.stuck({ cluster: 'away' })).rejects.toMatchObject({ status: 403 });
    const metrics = await (await fetch(`${workerUrl}/metrics`)).text();
    expect(metrics).toMatch(/^unwind_stuck_namespaces{cluster="preview"} ([7-9]|\d\d)$/m);
    expect(metrics.match(/^.*cluster="away".*$/gm)).toEqual([
      'unwind_cluster_up{cluster="away"} 0',
    ]);

    const args = [
      'down',
      '--stuck',
      '--yes',
      '--no-wait',
      '--finalizer-timeout',
      '1s',
      '-o',
      'json',
    ];
    const { stdout, stderr, code } = await world.server.cli(args, TEAM.token);
    expect({ code, stderr }).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('delete Ingress old-a/web'),
    });
    const { teardowns, skipped } = JSON.parse(stdout);
    expect(skipped.map(({ name }) => name).sort()).toEqual(['old-marked', 'old-prod']);
    expect(teardowns).toHaveLength(1);
    const [{ id }] = teardowns;
    const { approvals } = await world.until(id, (run) => run.approvals.length >= 2);
    const targets = approvals.map((each) =>
      each.targets
        .map((target) => target.namespace)
        .sort((a, b) => a.localeCompare(b))
        .join(),
    );
    expect(targets.toSorted()).toEqual(['old-a,old-b', 'old-d,old-e']);
    const again = await team.stuck();
    expect(again.namespaces.find(({ name }) => name === 'old-a').teardownId).toBe(id);

    await world.decide(id, approvals[targets.indexOf('old-d,old-e')], 'deny');
    await world.decide(id, approvals[targets.indexOf('old-a,old-b')]);
    await Promise.all([gone('old-a'), gone('old-b')]);
    expect((await world.ended(id)).state).toBe('incomplete');
    for (const name of ['old-d', 'old-marked', 'old-prod', 'old-live', 'theirs'])
      expect(world.writes(name)).toEqual([]);
    await world.expectBystander('old-live');
  },
);

test.concurrent('two workers finish, once, a deletion that would hang and leak', async () => {
  await world.environment('hang', WATCHED);
  const [ours, theirs] = [await site.ingress('hang', 'web'), await site.ingress('hang2', 'web')];
  await world.admin.create(ingress('hang/web', ours.hosts[0], { finalizers: [ALB] }));
  await world.admin.delete(namespace('hang'));
  const { uid, deletionTimestamp } = (await world.admin.get(namespace('hang'))).metadata;

  const id = await adopted('hang', uid);
  const [approval] = await world.asked(id);
  expect(await ours.existing()).toEqual([]);
  expect(await world.begin('hang')).toBe(id);
  await world.decide(id, approval);

  const run = await world.ended(id);
  await world.expectGone(run);
  expect(run.requestedBy).toBe('watch');
  expect(Date.parse(run.requestedAt) - Date.parse(deletionTimestamp)).toBeGreaterThanOrEqual(8000);
  expect(await theirs.existing()).toEqual(theirs.all);
  expect(await teardownsOf('hang')).toHaveLength(1);
});

test.concurrent(
  'what a namespace leaves in the cloud goes, on proof that went with it, unless it was rescued',
  async () => {
    const {
      metadata: { uid },
    } = await world.admin.create(namespace('stripped', WATCHED));
    const balancer = await site.ingress('stripped', 'web');
    // With no tags, only its PersistentVolume shows whose it is.
    const [disk, other] = [await site.disk(), await site.disk()];
    const data = await world.admin.create(claim('stripped/data'));
    const volume = await world.admin.create(boundVolume(data, 'Delete', disk.id));
    const backup = await world.admin.create(claim('stripped/backup'));
    const rescued = await world.admin.create(boundVolume(backup, 'Delete', other.id));
    const web = await world.admin.create(
      ingress('stripped/web', balancer.hosts[0], { finalizers: [ALB] }),
    );
    await world.admin.delete(namespace('stripped'));

    await soon('the record', () => hasRecord(uid));
    await world.admin.patch(web, { metadata: { finalizers: null } });
    await world.admin.patch(rescued, { spec: { persistentVolumeReclaimPolicy: 'Retain' } });
    for (const each of [volume, rescued]) {
      await world.admin.delete(each);
      // Kubernetes may have removed its finalizer already.
      await world.admin.patch(each, { metadata: { finalizers: null } }).catch(() => {});
    }

    const run = await world.ended(await adopted('stripped', uid));
    expectCompleted(run);
    expect(await balancer.existing()).toEqual([]);
    expect([await disk.exists(), await other.exists()]).toEqual([false, true]);
    expect(names((await world.requester.receipt(run.id)).deleted)).toContain(`Volume/${disk.id}`);
  },
);

test.concurrent('a person denies a teardown that watch did not start', async () => {
  await Promise.all(['denied', 'watched-prod'].map((name) => strand(name, ALB, WATCHED)));
  const id = await world.begin('denied');
  await world.decide(id, (await world.asked(id))[0], 'deny');
  expect((await world.ended(id)).state).toBe('incomplete');
});

describe('after a restart', () => {
  test('nothing is missed, nobody is asked again, and a replacement is left alone', async () => {
    await worker.stop();
    const { uid } = (await world.admin.create(namespace('again', WATCHED))).metadata;
    const balancer = await site.ingress('again', 'web');
    await world.admin.delete(namespace('again'));
    await soon('the record', () => hasRecord(uid));
    await world.server.kill();
    const missed = await strand('missed', ALB, WATCHED);
    await gone('again');
    await world.admin.create(namespace('again', WATCHED));
    await world.server.restart();

    await adopted('missed', missed);
    await soon('the record to be dropped', () => !hasRecord(uid));
    const counts = {};
    for (const name of ['denied', 'hang', 'again', 'watched-prod', 'theirs'])
      counts[name] = (await teardownsOf(name)).length;
    expect(counts).toEqual({
      denied: 1,
      hang: 1,
      again: 0,
      'watched-prod': 0,
      theirs: 0,
    });
    expect(world.writes('again')).toEqual([]);
    expect(await balancer.existing()).toEqual(balancer.all);
  });
});
