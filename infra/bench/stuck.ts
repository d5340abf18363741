// `why -A` and `down --stuck` over one stuck namespace, and over many. See docs/stuck.md.
import { parseArgs } from 'node:util';
import { UnwindClient } from '../../api/client.ts';
import type { Teardown } from '../../model/run.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, ingress, namespace } from '../lab/manifests.ts';
import { eventually } from '../lab/process.ts';
import { LAB_TOKENS, runCli, startUnwind } from '../lab/unwind.ts';
import { createAll } from './measure.ts';

const { values } = parseArgs({ options: { namespaces: { type: 'string', default: '200' } } });
process.on('SIGINT', () => process.exit(130));

const cluster = await startCluster({ tokens: { reader: 'lab-reader-token' } });
const { admin, kubeconfig, context } = cluster;
const reader = cluster.writeKubeconfig('reader', 'lab-reader-token');
const since = (start: number) => `${((Date.now() - start) / 1000).toFixed(1)} s`;

/** Half are held by a controller that is missing, and half by one that is unknown. */
async function strand(from: number, to: number): Promise<void> {
  const names = Array.from({ length: to - from }, (_, n) => `pr-${from + n}`);
  await createAll(
    admin,
    names.map((name) => namespace(name)),
  );
  const held = names.map((name, n) =>
    n % 2 === 0
      ? ingress(`${name}/web`, 'example.com', { finalizers: ['ingress.k8s.aws/resources'] })
      : configMap(`${name}/held`, { finalizers: ['example.com/cleanup'] }),
  );
  await createAll(admin, held);
  // The namespace controller would take minutes to reach them all.
  for (const object of held) await admin.delete(object);
  for (const name of names) await admin.delete(namespace(name));
}

// The first command would pay for a cold disk cache.
await runCli(['why', '-A', '--kubeconfig', reader]);
let stranded = 0;
for (const size of [1, Number(values.namespaces)]) {
  await strand(stranded, size);
  stranded = size;
  const [start, before] = [Date.now(), cluster.reads().length];
  const { stdout } = await runCli(['why', '-A', '--kubeconfig', reader]);
  const requests = cluster.reads().length - before;
  console.log(`why -A: ${requests} requests in ${since(start)}. ${stdout.split('\n')[0]}`);
}

const server = await startUnwind({
  logLevel: 'warn',
  clusters: { preview: { kubeconfig, context } },
});
const start = Date.now();
const flags = ['--yes', '--no-wait', '--finalizer-timeout', '1s', '-o', 'json'];
const { stdout } = await server.cli(['down', '--stuck', ...flags]);
const { teardowns } = JSON.parse(stdout) as { teardowns: Teardown[] };
const api = new UnwindClient({ url: server.url, token: LAB_TOKENS.viewer });
const asked = await eventually('an approval for each namespace', async () => {
  const { items } = await api.approvals();
  const { length } = items.flatMap(({ targets }) => targets);
  return length === stranded ? items : undefined;
});
console.log(
  `down --stuck: ${teardowns.length} teardown and ${asked.length} approvals in ${since(start)}`,
);
await server.stop();
await cluster.stop();
