import { startCluster, type LabCluster } from '../../../infra/lab/kubernetes.ts';
import { initTofu, kubernetesProvider, REQUIRE_KUBERNETES } from '../../../infra/lab/tofu.ts';
import { runCli } from '../../../infra/lab/unwind.ts';

let lost: LabCluster;
let other: LabCluster;
beforeAll(async () => {
  await Promise.all([
    startCluster().then((cluster) => (lost = cluster)),
    startCluster().then((cluster) => (other = cluster)),
  ]);
});
afterAll(() => Promise.all([lost?.stop(), other?.stop()]));

const APP = `${REQUIRE_KUBERNETES}
resource "kubernetes_namespace_v1" "app" {
  metadata { name = "app" }
}
resource "kubernetes_config_map_v1" "settings" {
  for_each = toset(["a", "b"])
  metadata {
    name      = each.key
    namespace = kubernetes_namespace_v1.app.id
  }
}
output "id" { value = kubernetes_config_map_v1.settings["a"].id }
`;

const MAIN = `
module "app" {
  source    = "./app"
  count     = 1
  providers = { kubernetes = kubernetes.lost }
}
resource "terraform_data" "dns" { input = module.app[0].id }
resource "kubernetes_config_map_v1" "bystander" {
  metadata { name = "bystander" }
  data = { app = module.app[0].id }
}
`;

test('a destroy that fails on a lost cluster succeeds once the pruned state is pushed', async () => {
  const providers = kubernetesProvider(lost, 'lost') + kubernetesProvider(other);
  const tofu = await initTofu({
    'main.tf': REQUIRE_KUBERNETES + providers + MAIN,
    'app/main.tf': APP,
  });
  const bystander = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'bystander', namespace: 'default' },
  };
  await tofu.run('apply', '-auto-approve');
  await lost.stop();
  expect((await tofu.attempt('destroy', '-auto-approve')).stderr).toContain('connection refused');

  const { stdout } = await runCli(
    ['state', 'prune', '-', '--gone', 'kubernetes.lost', '--out', 'pruned.tfstate'],
    { cwd: tofu.folder, input: await tofu.run('state', 'pull') },
  );
  expect(stdout).toContain('tofu state push pruned.tfstate');
  await tofu.run('state', 'push', 'pruned.tfstate');
  expect(await tofu.run('state', 'list')).toBe(
    'kubernetes_config_map_v1.bystander\nterraform_data.dns\n',
  );
  expect(await other.admin.intact(bystander)).toBe(true);

  expect(await tofu.run('destroy', '-auto-approve')).toContain('2 destroyed');
  expect(await other.admin.get(bystander)).toBeUndefined();
  tofu.remove();
});
