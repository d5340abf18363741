// Times the built CLI's state commands, from process start to exit, on generated states.
// Run `npm run build`, then `node infra/bench/state.ts`.
import { statSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { scratchFolder } from '../lab/process.ts';
import { runCli } from '../lab/unwind.ts';

const SIZES = [12_500, 25_000, 50_000];
const RUNS = 3;
const ENDPOINT = 'https://bench.example.com';

/** Which earlier resource the nth depends on. */
const SHAPES = { wide: () => 0, chain: (n: number) => n - 1 };
type Shape = (n: number) => number;

/** Half are objects in the cluster. The others stay, so that all of their links need repair. */
const isObject = (n: number) => n % 2 === 0;
const attributes = (n: number) => ({ name: `r${n}`, uid: `uid-${n}`, namespace: 'bench', size: n });

function pulumiState(size: number, needs: Shape) {
  const entry = (type: string, name: string, more: object) => ({
    urn: `urn:pulumi:dev::bench::${type}::${name}`,
    custom: true,
    id: name,
    type,
    ...more,
  });
  const cluster = entry('aws:eks/cluster:Cluster', 'cluster', { outputs: { endpoint: ENDPOINT } });
  const kubeconfig = JSON.stringify({ clusters: [{ cluster: { server: ENDPOINT } }] });
  const provider = entry('pulumi:providers:kubernetes', 'k8s', {
    inputs: { kubeconfig },
    dependencies: [cluster.urn],
  });
  const resources = [cluster, provider];
  for (let n = 0; n < size; n++) {
    const dependencies = [(n === 0 ? cluster : resources[2 + needs(n)])?.urn];
    resources.push(
      entry(isObject(n) ? 'kubernetes:core/v1:ConfigMap' : 'aws:iam/role:Role', `r${n}`, {
        provider: isObject(n) ? `${provider.urn}::k8s` : undefined,
        outputs: { metadata: attributes(n) },
        dependencies,
        propertyDependencies: { metadata: dependencies },
      }),
    );
  }
  return { version: 3, deployment: { manifest: {}, resources } };
}

function terraformState(size: number, needs: Shape) {
  const typeOf = (n: number) => (isObject(n) ? 'kubernetes_config_map' : 'aws_iam_role');
  const block = (type: string, name: string, instance: object) => ({
    mode: 'managed',
    type,
    name,
    instances: [instance],
    provider: `provider["registry.opentofu.org/hashicorp/${type.split('_')[0]}"]`,
  });
  const resources = [block('aws_eks_cluster', 'cluster', { attributes: { endpoint: ENDPOINT } })];
  for (let n = 0; n < size; n++) {
    const dependencies = [n === 0 ? 'aws_eks_cluster.cluster' : `${typeOf(needs(n))}.r${needs(n)}`];
    const instance = { attributes: { metadata: [attributes(n)] }, dependencies };
    resources.push(block(typeOf(n), `r${n}`, instance));
  }
  return { version: 4, serial: 1, lineage: 'bench', resources };
}

/** The median time. A run counts only if it listed as many entries as it should. */
async function seconds(args: string[], listed: RegExp, expected: number): Promise<string> {
  const times: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    const start = performance.now();
    const { code, stdout, stderr } = await runCli(['state', ...args]);
    times.push((performance.now() - start) / 1000);
    const found = stdout.match(listed)?.length;
    if (code !== 0 || found !== expected) throw new Error(`${found} of ${expected}. ${stderr}`);
  }
  return `${times.sort((a, b) => a - b)[RUNS >> 1]?.toFixed(2)} s`;
}

const folder = scratchFolder('bench');
const [file, out] = [join(folder, 'state.json'), join(folder, 'pruned.json')];
console.log(`${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log('| Format | Shape | Resources | File | `dependents` | `prune` |');
console.log('|---|---|--:|--:|--:|--:|');
for (const [format, build] of Object.entries({ Pulumi: pulumiState, Terraform: terraformState })) {
  for (const [shape, needs] of Object.entries(SHAPES)) {
    for (const size of SIZES) {
      writeFileSync(file, JSON.stringify(build(size, needs), null, 2));
      const cells = [
        format,
        shape,
        size.toLocaleString('en'),
        `${Math.round(statSync(file).size / 1e6)} MB`,
        await seconds(['dependents', file, 'cluster'], /\br\d+$/gm, size),
        await seconds(
          ['prune', file, '--gone', 'cluster', '--out', out],
          /^ {2}- /gm,
          size / 2 + 2,
        ),
      ];
      console.log(`| ${cells.join(' | ')} |`);
    }
  }
}
