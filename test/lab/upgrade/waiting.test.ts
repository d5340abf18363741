// A teardown that 0.1.0 left waiting for approval, rebuilt from that release's history and archive.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { UnwindClient } from '../../../api/client.ts';
import { startFleet } from '../../../infra/lab/fleet.ts';
import { startCluster } from '../../../infra/lab/kubernetes.ts';
import { configMap, namespace } from '../../../infra/lab/manifests.ts';
import { LAB_TOKENS } from '../../../infra/lab/unwind.ts';
import { startOptions } from '../../../workflows/start.ts';
import { activitiesIn } from '../../support/histories.ts';
import { filesIn, RELEASED } from '../../support/released.ts';
import { DEAD, World } from '../../support/world.ts';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const [ARCHIVE, HISTORY] = ['archive', 'histories/teardown-waiting.json'].map((path) =>
  join(RELEASED, '0.1.0', path),
);
const { events } = JSON.parse(readFileSync(HISTORY, 'utf8')).history;
const decode = ({ payloads: [{ data }] }) =>
  data && JSON.parse(Buffer.from(data, 'base64').toString());
const request = decode(events[0].workflowExecutionStartedEventAttributes.input);

const world = new World();
let fleet, connection;
afterAll(async () => {
  await connection?.close();
  await fleet?.stop();
  await world.stop();
});

/** Copies the run's documents, with the UIDs of today's objects in place of the recorded ones. */
async function copyArchive(folder) {
  const read = (path) => JSON.parse(readFileSync(path, 'utf8')).data;
  const files = filesIn(ARCHIVE).filter((path) => path.includes(request.id));
  const { seen } = read(files.find((path) => path.includes('journal/00000000')));
  const { cluster } = read(files.find((path) => path.endsWith('.pins.json')));
  const uids = new Map();
  for (const { uid, ...named } of [
    ...seen,
    { ...cluster, kind: 'Namespace', name: 'kube-system' },
  ]) {
    const metadata = { name: named.name, namespace: named.namespace };
    const live = await world.admin.get({ apiVersion: 'v1', kind: named.kind, metadata });
    if (live) uids.set(uid, live.metadata.uid);
  }
  for (const path of files) {
    const copy = path.replace(ARCHIVE, folder);
    mkdirSync(dirname(copy), { recursive: true });
    const text = readFileSync(path, 'utf8');
    writeFileSync(
      copy,
      text.replace(/[\da-f-]{36}/g, (uid) => uids.get(uid) ?? uid),
    );
  }
}

/** Gives the workflow the results that 0.1.0's activities gave, up to the approval. */
async function replayResults(temporal, address) {
  const results = events
    .flatMap((event) => event.activityTaskCompletedEventAttributes?.result ?? [])
    .map(decode);
  const next = async () => results.shift();
  const native = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    connection: native,
    taskQueue: 'unwind',
    // Otherwise Temporal goes on sending it this workflow's queries for a while after it has stopped.
    maxCachedWorkflows: 0,
    workflowBundle: { codePath: join(process.env.UNWIND_LAB_DIST, 'workflow-bundle.js') },
    activities: {
      planTeardown: next,
      advanceTeardown: next,
      watch: next,
      deliver: async () => ({}),
    },
  });
  await worker.runUntil(async () => {
    await temporal.workflow.start('teardown', startOptions(request, 'unwind'));
    await world.asked(request.id);
  });
  await native.close();
}

test('a teardown that 0.1.0 left waiting for approval finishes on this worker', async () => {
  world.cluster = await startCluster();
  const { kubeconfig, context } = world.cluster;
  fleet = await startFleet({ clusters: { preview: { kubeconfig, context } } });
  await Promise.all([fleet.kill('worker 1'), fleet.kill('worker 2')]);
  world.requester = world.approver = new UnwindClient({
    url: fleet.url,
    token: LAB_TOKENS.approver,
  });
  connection = await Connection.connect({ address: fleet.temporalAddress });
  const temporal = new Client({ connection });
  await world.environment('waiting');
  await world.admin.delete(
    await world.admin.create(configMap('waiting/held', { finalizers: [DEAD] })),
  );
  await copyArchive(join(fleet.dataDir, 'archive'));
  await replayResults(temporal, fleet.temporalAddress);
  expect(await world.admin.intact(namespace('waiting'))).toBe(true);

  await fleet.start('worker 1');
  await world.until(request.id, ({ message }) => !message.includes('No worker'));
  await world.decide(request.id, { id: 'ap-fbdbd69305' });

  await world.expectGone(await world.ended(request.id));
  expect((await world.requester.receipt(request.id)).forced).toMatchObject([
    { name: 'held', approvedBy: 'oncall' },
  ]);
  const history = await temporal.workflow.getHandle('teardown/preview/waiting').fetchHistory();
  const called = new Set(activitiesIn(history).map(({ name }) => name));
  const released = [
    'planTeardown',
    'advanceTeardown',
    'watch',
    'checkDecision',
    'writeReceipt',
    'recordResult',
  ];
  expect(called.difference(new Set(released))).toEqual(new Set());
});
