// Records this version's workflow histories and archive: node test/support/record-release.ts [FOLDER]
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '#package' with { type: 'json' };
import { Archive, doc } from '../../activities/archive/archive.ts';
import { FolderStore } from '../../activities/archive/folder-store.ts';
import { holdingDoc } from '../../activities/hold/lifted.ts';
import { startAws } from '../../infra/lab/aws/index.ts';
import { startGitHub } from '../../infra/lab/github.ts';
import { configMap, ingress, secret } from '../../infra/lab/manifests.ts';
import { eventually, tool } from '../../infra/lab/process.ts';
import { startReceiver, WEBHOOK_SECRET } from './receiver.ts';
import { RELEASED, SAMPLE_KEY } from './released.ts';
import { DEAD, World } from './world.ts';

const folder = process.argv[2] ?? join(RELEASED, manifest.version);
if (existsSync(folder)) throw new Error(`${folder} exists. Raise the version, or name a folder.`);

const archiveIn = (parent) => new Archive(new FolderStore(join(parent, 'archive')));
const [aws, receiver, github] = await Promise.all([startAws(), startReceiver(), startGitHub()]);
const site = await aws.site('preview');
const world = new World();
await world.start({
  settings: site.settings,
  config: {
    accounts: { dev: aws.account },
    snapshots: { encryptionKey: SAMPLE_KEY },
    janitor: { schedule: '0 0 0 1 1 * 2099', clusters: ['preview'] },
    pullRequests: [github.settings],
    notifications: {
      sinks: { hook: { type: 'webhook', url: receiver.url, secret: WEBHOOK_SECRET } },
    },
  },
});
const { admin, requester, approver } = world;
const alb = { finalizers: ['ingress.k8s.aws/resources'] };

const pull = github.pullRequest('acme/shop', 1);
await world.environment('forced', {
  annotations: { 'unwind/pull-request': `${github.settings.url}/acme/shop/pull/1` },
});
await admin.create(
  secret('forced/login'),
  ingress('forced/web', (await site.ingress('forced', 'web')).hosts[0], alb),
);
const forced = await world.begin('forced', { planId: (await world.plan('forced')).id });
await world.decide(forced, (await world.asked(forced))[0]);
await world.ended(forced);
await eventually('the comment', () => pull.comments[0]?.body.includes('has completed'));
await world.ended((await approver.restore(forced)).id);

for (const name of ['waiting', 'cancelled']) {
  await world.environment(name);
  await admin.create(configMap(`${name}/held`, { finalizers: [DEAD] }));
  const id = await world.begin(name, { finalizerTimeout: '1s' });
  await world.asked(id);
  // Asking again makes it look.
  await world.begin(name, { finalizerTimeout: '1s' });
  if (name === 'cancelled') await world.ended((await requester.cancel(id)).id);
}

await admin.create(ingress('forced2/web', 'web.example.com', alb));
const hold = await requester.hold({
  cluster: 'preview',
  controller: 'aws-load-balancer-controller',
});
await world.decide(hold.id, (await world.asked(hold.id))[0]);
await world.until(hold.id, ({ state }) => state === 'held');
const holding = await archiveIn(world.server.dataDir).read(holdingDoc(hold.id));
await world.ended((await approver.release(hold.id)).id);

await world.environment('expired', { annotations: { 'unwind/ttl': '1s' } });
await world.environment('soon', { annotations: { 'unwind/ttl': '1h' } });
await requester.extend('preview', 'soon', { by: '1h' });
await requester.orphans({});
await requester.stuck();
await requester.environments();
const sweep = await approver.startSweep({ dryRun: false });
await eventually('the sweep', async () => (await requester.sweep(sweep.id)).state !== 'running');

mkdirSync(join(folder, 'histories'), { recursive: true });
const temporal = (...args) =>
  JSON.parse(
    execFileSync(
      tool('temporal'),
      ['workflow', ...args, '-o', 'json', '--address', world.server.temporal().address],
      { encoding: 'utf8' },
    ),
  );
const kinds = new Set();
for (const { execution, type, status } of temporal('list')) {
  const name = [
    type.name,
    type.name === 'teardown'
      ? execution.workflowId.split('/').at(-1)
      : status.split('_').at(-1).toLowerCase(),
  ].join('-');
  if (kinds.has(name)) continue;
  kinds.add(name);
  const history = temporal('show', '-w', execution.workflowId, '-r', execution.runId);
  // Identities and sticky queues carry the name of the machine.
  const anonymous = JSON.stringify({ workflowId: execution.workflowId, history }).replaceAll(
    /\d+@[\w.-]+/g,
    'lab',
  );
  writeFileSync(join(folder, 'histories', `${name}.json`), anonymous);
}
cpSync(join(world.server.dataDir, 'archive'), join(folder, 'archive'), { recursive: true });
await archiveIn(folder).write(holdingDoc(hold.id), holding);
// Only a sign-in and a run with no server write these.
const archive = archiveIn(folder);
await archive.write(doc('cookie-key', 'keys/cookies'), '0'.repeat(64));
await archive.write(doc('local-token', 'keys/local-token'), '0'.repeat(64));

await world.stop();
process.exit();
