// Everything that the demo runs against, and the config that Unwind gets.
import { dirname } from 'node:path';
import { startArgoCd } from '../argocd/index.ts';
import { startAws } from '../aws/index.ts';
import { prepareGuard } from '../guard.ts';
import { runJobPods } from '../kubelet.ts';
import { startCluster } from '../kubernetes.ts';
import { defineKind } from '../manifests.ts';
import { startStack } from '../stack.ts';
import { startUnwind } from '../unwind.ts';
import { Terminal } from './terminal.ts';

export type DemoLab = Awaited<ReturnType<typeof startDemoLab>>;

export async function startDemoLab() {
  const [cluster, aws, guard] = await Promise.all([
    startCluster({ tokens: { developer: 'lab-developer-token' } }),
    startAws(),
    prepareGuard(),
  ]);
  const { admin, kubeconfig, context } = cluster;
  const [site, stack, argo, database] = await Promise.all([
    aws.site('preview'),
    startStack(aws.motoEndpoint),
    startArgoCd(cluster),
    defineKind(admin, 'Database', 'demo.example.com'),
  ]);
  const kubelet = runJobPods(admin);
  const server = await startUnwind({
    accounts: { dev: aws.account },
    clusters: {
      preview: {
        kubeconfig,
        context,
        cloud: { ...site.settings.cloud, environmentTag: 'environment' },
        dns: site.settings.dns,
        gitops: { namespaces: ['argocd'] },
      },
    },
    hooks: [{ ...stack.hook, match: 'pr-2*' }],
    watch: { clusters: ['preview'], after: '3s' },
    guard: guard.settings,
  });
  await guard.register(admin);
  const KUBECONFIG = cluster.writeKubeconfig('developer', 'lab-developer-token');
  const userEnv = { KUBECONFIG, HOME: dirname(KUBECONFIG) };

  return {
    cluster,
    site,
    stack,
    argo,
    database,
    kubelet,
    server,
    userEnv,
    terminal: new Terminal({ ...userEnv, UNWIND_URL: server.url }),
    async stop() {
      await Promise.all([server, argo, stack, kubelet].map((part) => part.stop()));
      await Promise.all([cluster.stop(), aws.stop()]);
    },
  };
}
