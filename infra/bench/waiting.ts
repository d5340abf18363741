// What teardowns cost while they wait for a person, and how soon they notice a fix. See docs/performance.md.
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { UnwindClient } from '../../api/client.ts';
import { updatesOf } from '../../cli/follow/updates.ts';
import { startAws } from '../lab/aws/index.ts';
import { startFleet } from '../lab/fleet.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, namespace } from '../lab/manifests.ts';
import { LAB_TOKENS } from '../lab/unwind.ts';
import {
  cpuSeconds,
  createAll,
  median,
  peakMemoryMiB,
  requestsServed,
  seconds,
} from './measure.ts';

const { values } = parseArgs({
  options: {
    teardowns: { type: 'string', default: '500' },
    minutes: { type: 'string', default: '3' },
    fixes: { type: 'string', default: '20' },
  },
});
process.on('SIGINT', () => process.exit(130));

const FINALIZER = 'gone.example.com/cleanup';
const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
const { admin, kubeconfig, context } = cluster;
const site = await aws.site('preview');
const fleet = await startFleet({
  logLevel: 'warn',
  accounts: { dev: aws.account },
  controllers: [{ name: 'gone-operator', finalizers: [FINALIZER] }],
  clusters: { preview: { kubeconfig, context, ...site.settings } },
});
const client = new UnwindClient({ url: fleet.url, token: LAB_TOKENS.requester });
const unwindPids = fleet.names.filter((name) => name !== 'Temporal').map(fleet.pid);

const names = Array.from({ length: Number(values.teardowns) }, (_, n) => `waiting-${n}`);
await createAll(
  admin,
  names.map((name) => namespace(name)),
);
await createAll(
  admin,
  names.map((name) => configMap(`${name}/held`, { finalizers: [FINALIZER] })),
);

async function totals() {
  return {
    seconds: performance.now() / 1000,
    unwind: unwindPids.reduce((sum, pid) => sum + cpuSeconds(pid), 0),
    temporal: cpuSeconds(fleet.pid('Temporal')),
    kubernetes: await requestsServed(admin),
    aws: aws.calls.length,
  };
}

async function report(span: string, work: () => Promise<unknown>): Promise<void> {
  const before = await totals();
  await work();
  const after = await totals();
  const length = after.seconds - before.seconds;
  const rate = (key: keyof typeof after, unit = 1) =>
    ((unit * (after[key] - before[key])) / length).toFixed(1);
  const cells = [`${rate('unwind', 100)}%`, `${rate('temporal', 100)}%`];
  cells.push(rate('kubernetes'), rate('aws'));
  console.log(`| ${span} | ${length.toFixed(0)} s | ${cells.join(' | ')} |`);
}

let following = true;
const ids = new Map<string, string>();

/** Goes on following afterwards, as a pipeline's `unwind down --wait` does. */
async function tearDownUntilAsked(name: string): Promise<void> {
  const { id } = await client.tearDown({ name, cluster: 'preview' });
  ids.set(name, id);
  const asked = Promise.withResolvers<void>();
  void (async () => {
    for await (const { run } of updatesOf(client, id, console.warn)) {
      if (run.state === 'awaiting-approval') asked.resolve();
      if (!following) return;
    }
    throw new Error(`${name} ended`);
  })();
  return asked.promise;
}

/** Seconds from clearing the finalizer until the teardown has listed again and withdrawn its question. */
async function timeToNotice([name, id]: [string, string]): Promise<number> {
  await admin.patch(configMap(`${name}/held`), { metadata: { finalizers: null } });
  const taken = await seconds(async () => {
    while ((await client.run(id)).state === 'awaiting-approval') await sleep(50);
  });
  await sleep(1000);
  return taken;
}

const spanMs = Number(values.minutes) * 60_000;
console.log(
  '| Span | Length | Unwind, of one core | Temporal | Kubernetes requests a second | AWS |\n|---|---|---|---|---|---|',
);
await report('None running', () => sleep(spanMs / 3));
await report('Until all have asked', () => pLimit(25).map(names, tearDownUntilAsked));
await report('Waiting, each with a follower', () => sleep(spanMs));
following = false;
await sleep(10_000);
await report('Waiting', () => sleep(spanMs));
const { items } = await client.approvals();
const memory = fleet.names.map((name) => `${name} ${peakMemoryMiB(fleet.pid(name))} MiB`);
console.log(`\n${items.length} approvals are pending. Peak memory: ${memory.join(', ')}`);
const times = await pLimit(1).map([...ids].slice(0, Number(values.fixes)), timeToNotice);
console.log(
  `${times.length} fixes were noticed in a median of ${median(times).toFixed(1)} s, and at most ${Math.max(...times).toFixed(1)} s.`,
);
process.exit();
