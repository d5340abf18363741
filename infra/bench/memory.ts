// The server's memory with very large objects, and over very many teardowns. See docs/performance.md.
import { randomBytes } from 'node:crypto';
import { parseArgs } from 'node:util';
import pLimit from 'p-limit';
import { UnwindClient } from '../../api/client.ts';
import { startCluster } from '../lab/kubernetes.ts';
import { configMap, namespace } from '../lab/manifests.ts';
import { LAB_TOKENS, startUnwind } from '../lab/unwind.ts';
import { follow, memoryMiB, peakMemoryMiB, resetPeakMemory, seconds } from './measure.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    objects: { type: 'string', default: '200,2000' },
    teardowns: { type: 'string', default: '2000' },
  },
});
process.on('SIGINT', () => process.exit(130));
// With 1.8 GB of objects, Go would let etcd and kube-apiserver grow to 10 GB each.
process.env.GOMEMLIMIT ??= '5GiB';

const { admin, kubeconfig, context } = await startCluster();
const server = await startUnwind({
  logLevel: 'warn',
  clusters: { plain: { kubeconfig, context } },
});
const client = new UnwindClient({ url: server.url, token: LAB_TOKENS.requester });
const approver = new UnwindClient({ url: server.url, token: LAB_TOKENS.approver });

async function tearDown(name: string): Promise<string> {
  const { id } = await client.tearDown({ name, cluster: 'plain' });
  await follow(client, id);
  return id;
}

async function largeObjects(): Promise<void> {
  console.log(
    '| ConfigMaps of 900 KB | Work | Time | Memory before | Peak |\n|---|---|---|---|---|',
  );
  const data = { text: randomBytes(450_000).toString('hex') };
  for (const count of values.objects.split(',').map(Number)) {
    const name = `large-${count}`;
    await admin.create(namespace(name));
    await pLimit(4).map(Array(count).keys(), async (n) => {
      await admin.create({ ...configMap(`${name}/item-${n}`), data });
    });
    await server.restart();
    const measure = async (what: string, work: () => Promise<unknown>) => {
      const before = memoryMiB(server.pid());
      resetPeakMemory(server.pid());
      const time = (await seconds(work)).toFixed(0);
      console.log(
        `| ${count} | ${what} | ${time} s | ${before} MiB | ${peakMemoryMiB(server.pid())} MiB |`,
      );
    };
    let id = '';
    await measure('Teardown', async () => (id = await tearDown(name)));
    await measure('Restore', async () => follow(client, (await approver.restore(id)).id));
  }
}

async function manyTeardowns(): Promise<void> {
  console.log('| Teardowns so far | Memory | Peak since the row before |\n|---|---|---|');
  const total = Number(values.teardowns);
  await server.restart();
  let done = 0;
  const report = () => {
    console.log(
      `| ${done} | ${memoryMiB(server.pid())} MiB | ${peakMemoryMiB(server.pid())} MiB |`,
    );
    resetPeakMemory(server.pid());
  };
  report();
  await pLimit(25).map(Array(total).keys(), async (n) => {
    const name = `small-${n}`;
    await admin.create(namespace(name), configMap(`${name}/a`), configMap(`${name}/b`));
    await tearDown(name);
    if (++done % Math.ceil(total / 10) === 0) report();
  });
}

const wants = (part: string) => positionals.length === 0 || positionals.includes(part);
if (wants('many')) await manyTeardowns();
if (wants('large')) await largeObjects();
await server.stop();
process.exit();
