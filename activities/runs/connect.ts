import { settingsFor } from '../../model/policy.ts';
import type { ClusterRef } from '../../model/spec.ts';
import type { ActivityContext } from '../dependencies.ts';
import type { KubeApi } from '../kubernetes/api.ts';

/** The cluster's API, through the config or, where that has no access, through the provider. */
export async function connect(
  {
    config,
    clouds,
    clusters,
    signal,
  }: Pick<ActivityContext, 'config' | 'clouds' | 'clusters' | 'signal'>,
  cluster: ClusterRef,
): Promise<KubeApi> {
  const settings = settingsFor(config, cluster);
  if (settings.kubeconfig ?? settings.inCluster) return clusters.connect(settings, signal);
  const { managed } = await clouds.forCluster(settings);
  const status = await managed?.status(signal);
  if (!managed || status?.state !== 'exists') throw new Error('The cluster no longer exists.');
  return clusters.connect(settings, signal, { cluster: managed, identity: status.identity });
}
