// Crossplane's composites and managed resources are cluster-scoped, yet go with a namespaced claim.
import type { KubeObject } from './object.ts';

export function crossplaneClaimOf({
  namespace,
  labels = {},
}: Partial<Pick<KubeObject, 'namespace' | 'labels'>>) {
  const home = labels['crossplane.io/claim-namespace'];
  return home && !namespace
    ? { namespace: home, name: labels['crossplane.io/claim-name'] }
    : undefined;
}
