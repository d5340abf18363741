// How long the work of a killed worker lies idle. See docs/performance.md.
import { Client, Connection } from '@temporalio/client';
import { UnwindClient } from '../../api/client.ts';
import { startFleet } from '../lab/fleet.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, namespace } from '../lab/manifests.ts';
import { eventually } from '../lab/process.ts';
import { LAB_TOKENS } from '../lab/unwind.ts';
import { createAll, median, seconds } from './measure.ts';

const TEARDOWNS = 20;
const KILLS = ['worker 1', 'worker 2', 'worker 1', 'worker 2'] as const;
process.on('SIGINT', () => process.exit(130));

const { admin, kubeconfig, context } = await startCluster();
const fleet = await startFleet({
  logLevel: 'warn',
  clusters: { preview: { kubeconfig, context } },
});
const client = new UnwindClient({ url: fleet.url, token: LAB_TOKENS.requester });
const temporal = new Client({ connection: Connection.lazy({ address: fleet.temporalAddress }) });

// Each waits for an unknown controller, so it always has an activity on some worker.
const names = Array.from({ length: TEARDOWNS }, (_, n) => `resume-${n}`);
for (const name of names) await admin.create(namespace(name));
await createAll(
  admin,
  names.map((name) => configMap(`${name}/held`, { finalizers: ['slow.example.com/cleanup'] })),
);
for (const name of names)
  await client.tearDown({ name, cluster: 'preview', finalizerTimeout: '1h' });

/** The process that runs the teardown's activity, if one does. */
async function holderOf(name: string): Promise<number> {
  const { raw } = await temporal.workflow.getHandle(`teardown/preview/${name}`).describe();
  return Number.parseInt(raw.pendingActivities?.[0]?.lastWorkerIdentity ?? '');
}

const delays: number[] = [];
for (const victim of KILLS) {
  const pid = fleet.pid(victim);
  const survivor = fleet.pid(victim === 'worker 1' ? 'worker 2' : 'worker 1');
  await eventually('both workers to hold some work', async () => {
    const holders = await Promise.all(names.map(holderOf));
    return holders.includes(pid) && holders.includes(survivor);
  });
  await fleet.kill(victim);
  await Promise.all(
    names.map(async (name) => {
      let wasHeld = false;
      const delay = await seconds(async () => {
        wasHeld = (await holderOf(name)) === pid;
        await eventually(`${name} to resume`, async () => (await holderOf(name)) === survivor);
      });
      if (wasHeld) delays.push(delay);
    }),
  );
  await fleet.start(victim);
}
const [middle, most] = [median(delays), Math.max(...delays)].map((delay) => delay.toFixed(1));
console.log(
  `${KILLS.length} kills cut off ${delays.length} activities. The other worker went on after a median of ${middle} s, and at most ${most} s.`,
);
process.exit();
