// Times Unwind beside kubectl, Helm and OpenTofu in one lab, taking turns. See docs/performance.md.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { UnwindClient } from '../../api/client.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, ingress, namespace } from '../lab/manifests.ts';
import { startAws } from '../lab/aws/index.ts';
import { scratchFolder, tool } from '../lab/process.ts';
import { initTofu, kubernetesProvider, REQUIRE_KUBERNETES } from '../lab/tofu.ts';
import { LAB_TOKENS, runCli, startUnwind } from '../lab/unwind.ts';
import {
  createAll,
  follow,
  median,
  peakMemoryMiB,
  requestsServed,
  resetPeakMemory,
  seconds,
  watchNewPrograms,
} from './measure.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '3' } },
});
process.on('SIGINT', () => process.exit(130));

const [cluster, aws] = await Promise.all([startCluster(), startAws()]);
const { admin, kubeconfig, context } = cluster;
const site = await aws.site('cloud');
const server = await startUnwind({
  logLevel: 'warn',
  accounts: { dev: aws.account },
  clusters: { plain: { kubeconfig, context }, cloud: { kubeconfig, context, ...site.settings } },
});
const client = new UnwindClient({ url: server.url, token: LAB_TOKENS.requester });
const HOME = scratchFolder('bench');
const run = (program: string, ...args: string[]) =>
  promisify(execFile)(tool(program), args, { env: { HOME, KUBECONFIG: kubeconfig } });

let serial = 0;
const contents = (name: string, objects: number) =>
  Array.from({ length: objects }, (_, n) => configMap(`${name}/item-${n}`));
async function seed(namespaces: number, objects: number): Promise<string[]> {
  const names = Array.from({ length: namespaces }, () => `bench-${++serial}`);
  for (const name of names) await admin.create(namespace(name));
  await createAll(
    admin,
    names.flatMap((name) => contents(name, objects)),
  );
  return names;
}

/** Sets its work up, and returns the part that is timed. */
type Contender = () => Promise<() => Promise<unknown>>;

const unwind =
  (namespaces: number, objects: number): Contender =>
  async () => {
    const names = await seed(namespaces, objects);
    return () =>
      Promise.all(
        names.map(async (name) =>
          follow(client, (await client.tearDown({ name, cluster: 'plain' })).id),
        ),
      );
  };
const kubectl =
  (namespaces: number, objects: number): Contender =>
  async () => {
    const names = await seed(namespaces, objects);
    return () => run('kubectl', 'delete', 'namespace', ...names);
  };
const helm: Contender = async () => {
  const [name = ''] = await seed(1, 0);
  const chart = join(HOME, name);
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: bench\nversion: 0.1.0\n');
  writeFileSync(
    join(chart, 'templates/all.yaml'),
    contents(name, 100)
      .map((item) => JSON.stringify(item))
      .join('\n---\n'),
  );
  await run('helm', 'install', name, chart, '-n', name);
  return () => run('helm', 'uninstall', name, '-n', name, '--wait');
};
const tofu: Contender = async () => {
  const resources = `
resource "kubernetes_namespace_v1" "it" {
  metadata { name = "bench-${++serial}" }
}
resource "kubernetes_config_map_v1" "item" {
  count = 100
  metadata {
    name      = "item-\${count.index}"
    namespace = kubernetes_namespace_v1.it.id
  }
}`;
  const stack = await initTofu({
    'main.tf': REQUIRE_KUBERNETES + kubernetesProvider(cluster) + resources,
  });
  await stack.run('apply', '-auto-approve');
  return () => stack.run('destroy', '-auto-approve');
};
const toApproval: Contender = async () => {
  const [name = ''] = await seed(1, 0);
  const { hosts } = await site.ingress(name, 'web');
  await admin.create(
    ingress(`${name}/web`, hosts[0] ?? '', { finalizers: ['ingress.k8s.aws/resources'] }),
  );
  return async () =>
    follow(client, (await client.tearDown({ name, cluster: 'cloud' })).id, 'awaiting-approval');
};

await (
  await unwind(1, 10)()
)();
const {
  items: [warm],
} = await client.list('teardown');

const WORK: Record<string, [title: string, Record<string, Contender>]> = {
  small: [
    '1 namespace, 100 objects',
    { kubectl: kubectl(1, 100), unwind: unwind(1, 100), helm, tofu },
  ],
  large: ['1 namespace, 5,000 objects', { kubectl: kubectl(1, 5000), unwind: unwind(1, 5000) }],
  many: ['100 namespaces of 20 objects', { kubectl: kubectl(100, 20), unwind: unwind(100, 20) }],
  cli: [
    'Command line',
    {
      'unwind --help': async () => () => runCli(['--help']),
      'unwind status': async () => () => server.cli(['status', warm?.id ?? '']),
    },
  ],
  missing: ['Missing controller, to approval', { unwind: toApproval }],
};

console.log(
  '| Work | Tool | Median | Range | × kubectl | API requests | Peak memory |\n|---|---|---|---|---|---|---|',
);
for (const [key, [title, contenders]] of Object.entries(WORK)) {
  if (positionals.length > 0 && !positionals.includes(key)) continue;
  const samples: { name: string; time: number; requests: number; memory: number }[] = [];
  for (let round = 0; round < Number(values.rounds); round++) {
    for (const [name, prepare] of Object.entries(contenders)) {
      const work = await prepare();
      const before = await requestsServed(admin);
      resetPeakMemory(server.pid());
      const peakOfPrograms = watchNewPrograms();
      const time = await seconds(work);
      const memory = peakOfPrograms() || peakMemoryMiB(server.pid());
      samples.push({ name, time, memory, requests: (await requestsServed(admin)) - before });
    }
  }
  const byName = Map.groupBy(samples, ({ name }) => name);
  const baseline = median(byName.get('kubectl')?.map(({ time }) => time) ?? []);
  for (const [name, own] of byName) {
    const times = own.map(({ time }) => time);
    const range = `${Math.min(...times).toFixed(2)}–${Math.max(...times).toFixed(2)}`;
    const ratio = Number.isNaN(baseline) ? '' : (median(times) / baseline).toFixed(2);
    console.log(
      `| ${title} | ${name} | ${median(times).toFixed(2)} s | ${range} | ${ratio} | ${median(own.map(({ requests }) => requests))} | ${Math.max(...own.map(({ memory }) => memory))} MiB |`,
    );
  }
}
await server.stop();
process.exit();
