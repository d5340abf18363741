import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster, type LabCluster } from '../../../infra/lab/kubernetes.ts';
import { initTofu, kubernetesProvider, REQUIRE_KUBERNETES } from '../../../infra/lab/tofu.ts';
import { LAB_TOKENS, startUnwind, type LabServer } from '../../../infra/lab/unwind.ts';
import { blocksIn } from '../../support/state/terraform.ts';

let cluster: LabCluster;
let server: LabServer;
beforeAll(async () => {
  cluster = await startCluster();
  const { kubeconfig, context } = cluster;
  server = await startUnwind({ clusters: { lab: { kubeconfig, context } } });
});
afterAll(async () => {
  await server?.stop();
  await cluster?.stop();
});

const environment = (name: string) => `
resource "kubernetes_namespace_v1" "${name}" {
  metadata { name = "${name}" }
}
resource "kubernetes_config_map_v1" "${name}" {
  metadata {
    name      = "settings"
    namespace = kubernetes_namespace_v1.${name}.id
  }
}
`;

test("a teardown's receipt prunes what it deleted, and not what was made again", async () => {
  const resources = environment('doomed') + environment('bystander');
  const tofu = await initTofu({
    'main.tf': REQUIRE_KUBERNETES + kubernetesProvider(cluster) + resources,
  });
  await tofu.run('apply', '-auto-approve');
  const down = await server.cli(['down', 'doomed', '--yes', '-o', 'json']);
  expect(down).toMatchObject({ code: 0 });
  const { id } = JSON.parse(down.stdout) as { id: string };

  const leftByPruning = async () => {
    writeFileSync(join(server.folder, 'in.tfstate'), await tofu.run('state', 'pull'));
    const args = ['state', 'prune', 'in.tfstate', '--teardown', id, '--out', 'out.tfstate'];
    expect(await server.cli(args, LAB_TOKENS.viewer)).toMatchObject({ code: 0 });
    const text = readFileSync(join(server.folder, 'out.tfstate'), 'utf8');
    return blocksIn(text).map(({ name }) => name);
  };
  expect(await leftByPruning()).toEqual(['bystander', 'bystander']);

  await tofu.run('apply', '-auto-approve');
  expect(await leftByPruning()).toEqual(['bystander', 'doomed', 'bystander', 'doomed']);
  tofu.remove();
});
