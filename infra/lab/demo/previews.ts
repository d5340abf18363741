// The demo's environments.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Manifest } from '../kube-admin.ts';
import { configMap, deployment, ingress, namespace, rbac, service } from '../manifests.ts';
import { startOperator } from '../operator.ts';
import { tool } from '../process.ts';
import type { DemoLab } from './lab.ts';

const DATABASE_FINALIZER = 'demo.example.com/drop-database';
const ALB_FINALIZER = 'ingress.k8s.aws/resources';

export interface Preview {
  name: string;
  total: number;
  /** How many of its resources stand. It asks the cluster and the cloud themselves, not Unwind. */
  standing(): Promise<number>;
  /** What else became of it. */
  remark?(): string;
}

/** It has an Ingress whose load balancer controller has been uninstalled. */
export async function withDeadController(lab: DemoLab, name: string): Promise<Preview> {
  const { admin } = lab.cluster;
  await admin.create(
    namespace(name),
    configMap(`${name}/settings`),
    deployment(`${name}/web`),
    service(`${name}/web`),
  );
  const cloud = await lab.site.ingress(name, 'web');
  const web = ingress(`${name}/web`, cloud.hosts[0] ?? '', { finalizers: [ALB_FINALIZER] });
  await admin.create(web);
  return {
    name,
    total: 2 + cloud.all.length,
    standing: async () =>
      (await count(lab, [namespace(name), web])) + (await cloud.existing()).length,
  };
}

/** It also runs an operator in the very namespace that the operator serves. */
export async function withOwnOperator(lab: DemoLab, name: string): Promise<Preview> {
  const { cluster, database } = lab;
  const preview = await withDeadController(lab, name);
  const operator = await startOperator(cluster, {
    path: `${name}/db-operator`,
    kinds: [database],
    finalizer: DATABASE_FINALIZER,
  });
  const orders = database(`${name}/orders`, { metadata: { finalizers: [DATABASE_FINALIZER] } });
  await cluster.admin.create(orders);
  return {
    name,
    total: preview.total + 2,
    standing: async () =>
      (await preview.standing()) + (await count(lab, [orders, operator.deployment])),
    remark: () => operator.cleaned.map((each) => `; its operator cleaned up ${each}`).join(''),
  };
}

/** It is made of a Helm release, an Argo CD Application and an OpenTofu stack. */
export async function withChartAppAndStack(lab: DemoLab, name: string): Promise<Preview> {
  const { cluster, argo, stack, kubelet, userEnv } = lab;
  await cluster.admin.create(namespace(name));
  const install = ['install', 'shop', join(import.meta.dirname, 'chart'), '--namespace', name];
  const api = deployment(`${name}/api`);
  const [application] = await Promise.all([
    argo.deploy(name, name, [api]),
    promisify(execFile)(tool('helm'), install, { env: userEnv }),
    stack.create(name),
  ]);
  const objects = [
    namespace(name),
    deployment(`${name}/web`),
    rbac('ClusterRole', `${name}-shop`, {}),
    rbac('ClusterRoleBinding', `${name}-shop`, {}),
    application,
    api,
  ];
  const topics = async () => (await stack.topics()).filter((each) => each.startsWith(`${name}-`));
  return {
    name,
    total: objects.length + (await topics()).length,
    standing: async () => (await count(lab, objects)) + (await topics()).length,
    remark: () =>
      kubelet.ran.some(({ metadata }) => metadata.namespace === name)
        ? "; its chart's pre-delete hook ran"
        : '',
  };
}

async function count({ cluster }: DemoLab, objects: Manifest[]): Promise<number> {
  const found = await Promise.all(objects.map((object) => cluster.admin.get(object)));
  return found.filter(Boolean).length;
}
