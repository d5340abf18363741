// Times Unwind beside kubectl, Helm and OpenTofu in one lab, taking turns. See docs/performance.md.
import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import pLimit from 'p-limit';
import { UnwindClient } from '../../api/client.ts';
import { startCluster } from '../lab/kubernetes.ts';
import type { Manifest } from '../lab/kube-admin.ts';
import {
  configMap,
  defineKind,
  deployment,
  ingress,
  namespace,
  rbac,
  service,
} from '../lab/manifests.ts';
import { startOperator } from '../lab/operator.ts';
import { startAws } from '../lab/aws/index.ts';
import { scratchFolder, tool } from '../lab/process.ts';
import { initTofu, kubernetesProvider, REQUIRE_KUBERNETES } from '../lab/tofu.ts';
import { LAB_TOKENS, runCli, startUnwind } from '../lab/unwind.ts';
import { createAll, follow } from './measure.ts';
import { HEADING, rowsOf, sample } from './samples.ts';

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
async function install(name: string, objects: Manifest[]): Promise<void> {
  const chart = join(HOME, name);
  mkdirSync(join(chart, 'templates'), { recursive: true });
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: bench\nversion: 0.1.0\n');
  const documents = objects.map((item) => JSON.stringify(item));
  writeFileSync(join(chart, 'templates/all.yaml'), documents.join('\n---\n'));
  await run('helm', 'install', name, chart, '-n', name);
}
const helm: Contender = async () => {
  const [name = ''] = await seed(1, 0);
  await install(name, contents(name, 100));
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

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

const addUnusedKinds = once(async () => {
  await pLimit(8).map(Array(300).keys(), (n) =>
    defineKind(admin, `Unused${n}`, `vendor${n % 30}.example.com`),
  );
  // The garbage collector and the quota controller find new kinds every 30 s, and list them.
  await sleep(35_000);
  await createAll(admin, []);
});
const startPreviews = once(async () => {
  const database = await defineKind(admin, 'Database', 'bench.example.com');
  await admin.create(namespace('operators'));
  const finalizer = 'bench.example.com/drop';
  const path = 'operators/databases';
  await startOperator(cluster, { path, kinds: [database], finalizer, clusterWide: true });
  return async () => {
    const [name = ''] = await seed(1, 0);
    const { hosts } = await site.ingress(name, 'web');
    await install(name, [
      ...contents(name, 20),
      deployment(`${name}/web`),
      service(`${name}/web`),
      ingress(`${name}/web`, hosts[0] ?? ''),
      rbac('ClusterRole', name, {}),
      ...['a', 'b', 'c'].map((each) =>
        database(`${name}/${each}`, { metadata: { finalizers: [finalizer] } }),
      ),
    ]);
    await createAll(admin, []);
    return name;
  };
});
const preview =
  (remove: (name: string) => Promise<unknown>): Contender =>
  async () => {
    const name = await (await startPreviews())();
    return () => remove(name);
  };

interface Work {
  title: string;
  contenders: Record<string, Contender>;
  setUp?: () => Promise<void>;
}

const versus = (namespaces: number, objects: number) => ({
  kubectl: kubectl(namespaces, objects),
  unwind: unwind(namespaces, objects),
});
const WORK: Record<string, Work> = {
  small: { title: '1 namespace, 100 objects', contenders: { ...versus(1, 100), helm, tofu } },
  large: { title: '1 namespace, 5,000 objects', contenders: versus(1, 5000) },
  many: { title: '100 namespaces of 20 objects', contenders: versus(100, 20) },
  cli: {
    title: 'Command line',
    contenders: {
      'unwind --help': async () => () => runCli(['--help']),
      'unwind status': async () => () => server.cli(['status', warm?.id ?? '']),
    },
  },
  missing: { title: 'Missing controller, to approval', contenders: { unwind: toApproval } },
  crds: {
    title: '100 objects, 300 unused CRDs',
    contenders: versus(1, 100),
    setUp: addUnusedKinds,
  },
  preview: {
    title: 'A preview, 300 unused CRDs',
    contenders: {
      kubectl: preview((name) => run('kubectl', 'delete', 'namespace', name)),
      unwind: preview(async (name) =>
        follow(client, (await client.tearDown({ name, cluster: 'cloud' })).id),
      ),
    },
    setUp: addUnusedKinds,
  },
};

/** A waiting teardown lists again now and then, which would be charged to later work. */
async function cancelWaiting(): Promise<void> {
  const { items } = await client.list('teardown', { state: 'awaiting-approval' });
  for (const { id } of items) {
    await client.cancel(id);
    await follow(client, id, 'cancelled');
  }
}

console.log(HEADING);
for (const [key, { title, contenders, setUp }] of Object.entries(WORK)) {
  if (positionals.length > 0 && !positionals.includes(key)) continue;
  await setUp?.();
  const round = Object.entries(contenders);
  // kubectl runs first and last, since its own time drifts.
  const turns = [
    ...Array.from({ length: Number(values.rounds) }, () => round).flat(),
    ...round.filter(([name]) => name === 'kubectl'),
  ];
  const samples = [];
  for (const [name, prepare] of turns)
    samples.push(await sample(name, await prepare(), admin, server.pid()));
  for (const row of rowsOf(title, samples)) console.log(row);
  await cancelWaiting();
}
await server.stop();
process.exit();
