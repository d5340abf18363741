// Apart from spec.ts, so that workflows can name a cluster without loading any schema.
import type { ClusterRef } from './spec.ts';

/** One text for a cluster reference: `preview`, or `dev:pr-123` for an account's cluster. */
export function clusterLabel(cluster: ClusterRef): string {
  if (typeof cluster === 'string') return cluster;
  return [cluster.account, cluster.resourceGroup, cluster.name].filter(Boolean).join(':');
}
