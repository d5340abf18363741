import type { LabSite } from '../aws/index.ts';
import type { LabCluster } from '../kubernetes.ts';
import {
  configMap,
  deployment,
  ingress,
  namespace,
  service,
  type CustomKind,
} from '../manifests.ts';
import { startOperator } from '../operator.ts';

const DATABASE_FINALIZER = 'demo.example.com/drop-database';
const ALB_FINALIZER = 'ingress.k8s.aws/resources';

/**
 * A preview environment with two classic traps: an operator that lives in the namespace which it
 * serves, and an Ingress whose load balancer controller has been uninstalled.
 */
export async function buildPreview(
  name: string,
  cluster: LabCluster,
  site: LabSite,
  database: CustomKind,
) {
  const { admin } = cluster;
  await admin.create(
    namespace(name),
    configMap(`${name}/settings`),
    deployment(`${name}/web`),
    service(`${name}/web`),
  );
  const [cloud, operator] = await Promise.all([
    site.ingress(name, 'web'),
    startOperator(cluster, {
      path: `${name}/db-operator`,
      kinds: [database],
      finalizer: DATABASE_FINALIZER,
    }),
  ]);
  const objects = [
    namespace(name),
    database(`${name}/orders`, { metadata: { finalizers: [DATABASE_FINALIZER] } }),
    ingress(`${name}/web`, cloud.hosts[0] ?? '', { finalizers: [ALB_FINALIZER] }),
  ];
  for (const object of objects.slice(1)) await admin.create(object);

  return {
    operator,
    total: objects.length + cloud.all.length,
    /** Asks the cluster and the cloud themselves, not Unwind. */
    async standing(): Promise<number> {
      const found = await Promise.all(objects.map((object) => admin.get(object)));
      return found.filter(Boolean).length + (await cloud.existing()).length;
    },
  };
}
