import { messageOf } from '../../model/errors.ts';
import { clusterLabel, type ClusterRef } from '../../model/spec.ts';
import type { Dependencies } from '../dependencies.ts';
import { Clusters } from '../kubernetes/access.ts';
import { NAMESPACES } from '../kubernetes/paths.ts';
import { list } from '../kubernetes/read.ts';
import { createClouds } from '../providers/clouds.ts';
import { connect } from '../runs/connect.ts';
import { recordedNamespaces } from '../stuck/identities.ts';
import type { IsGone } from './watch.ts';

/** Lists a cluster's namespaces once, and only if it is asked about one. */
export function namespaceCheck(
  { config, archive }: Dependencies,
  signal: AbortSignal,
  warn: (sentence: string) => void,
): IsGone {
  const listings = new Map<string, Promise<Set<string> | undefined>>();
  const uidsIn = async (cluster: ClusterRef) => {
    const clouds = createClouds(config.accounts);
    const api = await connect({ config, clouds, clusters: new Clusters(), signal }, cluster);
    // One that `watch` has a record of may have gone, and left work in the cloud.
    const recorded = await recordedNamespaces(archive, clusterLabel(cluster));
    return new Set([...(await list(api, NAMESPACES)), ...recorded].map(({ uid }) => uid));
  };
  return async (cluster, uid) => {
    const label = clusterLabel(cluster);
    const listing =
      listings.get(label) ??
      uidsIn(cluster).catch((error: unknown) => {
        warn(
          `The records of adopted, denied and cancelled teardowns on ${label} are kept, since its namespaces could not be listed: ${messageOf(error)}`,
        );
        return undefined;
      });
    listings.set(label, listing);
    return (await listing)?.has(uid) === false;
  };
}
