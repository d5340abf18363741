// What Argo CD's manifests would put in the cluster, less the pods: its programs run beside it.
import type { KubeAdmin } from '../kube-admin.ts';
import { defineKind, deployment, makeReady, manifest, namespace, rbac } from '../manifests.ts';

export const HOME = 'argocd';
export const ACCOUNT = 'argocd';

export async function install(admin: KubeAdmin) {
  const version = 'v1alpha1';
  const [Application, AppProject, ApplicationSet] = await Promise.all([
    defineKind(admin, 'Application', 'argoproj.io', { version }),
    defineKind(admin, 'AppProject', 'argoproj.io', { version }),
    defineKind(admin, 'ApplicationSet', 'argoproj.io', { version, statusSubresource: true }),
  ]);
  const metadata = { labels: { 'app.kubernetes.io/part-of': 'argocd' } };
  // Unwind finds a finalizer's controller by its workload.
  const workloads = ['application', 'applicationset'].map((name) =>
    deployment(`${HOME}/argocd-${name}-controller`, undefined, { serviceAccountName: ACCOUNT }),
  );
  await admin.create(
    namespace(HOME),
    manifest('v1', 'ServiceAccount', `${HOME}/${ACCOUNT}`),
    rbac('ClusterRoleBinding', ACCOUNT, {
      roleRef: {
        apiGroup: 'rbac.authorization.k8s.io',
        kind: 'ClusterRole',
        name: 'cluster-admin',
      },
      subjects: [{ kind: 'ServiceAccount', namespace: HOME, name: ACCOUNT }],
    }),
    manifest('v1', 'ConfigMap', `${HOME}/argocd-cm`, { metadata }),
    manifest('v1', 'Secret', `${HOME}/argocd-secret`, {
      metadata,
      stringData: { 'server.secretkey': 'lab' },
    }),
    AppProject(`${HOME}/default`, {
      spec: {
        sourceRepos: ['*'],
        sourceNamespaces: ['*'],
        destinations: [{ server: '*', namespace: '*' }],
        clusterResourceWhitelist: [{ group: '*', kind: '*' }],
      },
    }),
    ...workloads,
  );
  await Promise.all(workloads.map((workload) => makeReady(admin, workload)));
  return { Application, ApplicationSet };
}
