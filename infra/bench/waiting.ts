// What teardowns cost while they wait for a person. See docs/performance.md.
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
import { cpuSeconds, createAll, peakMemoryMiB, requestsServed } from './measure.ts';

const { values } = parseArgs({
  options: {
    teardowns: { type: 'string', default: '500' },
    minutes: { type: 'string', default: '3' },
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
  const seconds = after.seconds - before.seconds;
  const rate = (key: keyof typeof after, unit = 1) =>
    ((unit * (after[key] - before[key])) / seconds).toFixed(1);
  const cells = [`${rate('unwind', 100)}%`, `${rate('temporal', 100)}%`];
  cells.push(rate('kubernetes'), rate('aws'));
  console.log(`| ${span} | ${seconds.toFixed(0)} s | ${cells.join(' | ')} |`);
}

let following = true;

/** Goes on following afterwards, as a pipeline's `unwind down --wait` does. */
async function tearDownUntilAsked(name: string): Promise<void> {
  const { id } = await client.tearDown({ name, cluster: 'preview' });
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

console.log(
  '| Span | Length | Unwind, of one core | Temporal | Kubernetes requests a second | AWS |\n|---|---|---|---|---|---|',
);
await report('None running', () => sleep(60_000));
await report('Until all have asked', () => pLimit(25).map(names, tearDownUntilAsked));
const spanMs = Number(values.minutes) * 60_000;
await report('Waiting, each with a follower', () => sleep(spanMs));
following = false;
await sleep(10_000);
await report('Waiting', () => sleep(spanMs));
const { items } = await client.approvals();
const memory = fleet.names.map((name) => `${name} ${peakMemoryMiB(fleet.pid(name))} MiB`);
console.log(`\n${items.length} approvals are pending. Peak memory: ${memory.join(', ')}`);
process.exit();
