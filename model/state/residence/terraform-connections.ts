import { attribute } from '../attributes.ts';
import type { PruneDecisions } from '../prune-decisions.ts';
import { addTo, type Entry } from '../state.ts';
import { aliasesOf, slotOf } from '../terraform/provider.ts';
import { withoutKeys } from '../terraform/resource.ts';
import { isCluster, isConnection } from './catalogue.ts';
import { inference } from './inference.ts';
import { findClaims, type Claim } from './terraform-claims.ts';

/**
 * Two configurations of one plugin are more often for two clusters than for the same one. So a
 * provider goes when it alone claims a gone cluster, or when its token or alias ties it to one.
 */
export function removeTerraformConnections(entries: Entry[], decisions: PruneDecisions): void {
  const clusters = entries.filter(isCluster);
  const gone = clusters.filter(decisions.isGone);
  if (gone.length === 0) return;
  const claims = findClaims(entries, gone, decisions);
  const remainingNames = new Set(clusters.filter((one) => !decisions.isGone(one)).flatMap(namesOf));
  const hasRival = rivalry(claims, entries, decisions);

  const isTied = ({ provider, clusters: own, usedToken }: Claim) =>
    usedToken ||
    aliasesOf(provider).some(
      (alias) => !remainingNames.has(alias) && own.flatMap(namesOf).includes(alias),
    );
  const untied = claims.filter((one) => !decisions.isGone(one.provider) && !isTied(one));
  // `helm.hub` is in as much doubt as `kubernetes.hub`, though it has no rival of its own.
  const contested = new Set(untied.filter(hasRival).map(({ provider }) => slotOf(provider)));
  for (const { provider, clusters: own } of untied) {
    const isAnothers = (alias: string) =>
      remainingNames.has(alias) && !own.flatMap(namesOf).includes(alias);
    if (contested.has(slotOf(provider))) {
      decisions.doubt(provider, 'it is one of several that may have talked to the cluster');
    } else if (aliasesOf(provider).some(isAnothers)) {
      decisions.doubt(provider, 'its alias is the name of a cluster that is not gone');
    }
  }

  const infer = inference(entries, decisions);
  for (const { provider } of claims) infer(provider, 'all its resources depend on a gone cluster');
}

/** Whether another configuration of its plugin claims the same cluster, or is known to be gone. */
function rivalry(
  claims: Claim[],
  entries: Entry[],
  decisions: PruneDecisions,
): (claim: Claim) => boolean {
  const claimants = new Map<Entry, Entry[]>();
  for (const { provider, clusters } of claims) {
    for (const cluster of clusters) addTo(claimants, cluster, provider);
  }
  const known = entries.filter((one) => isConnection(one) && decisions.isGone(one));
  return ({ provider, clusters }) =>
    [known, ...clusters.map((cluster) => claimants.get(cluster) ?? [])].some((others) =>
      others.some((other) => other !== provider && other.type === provider.type),
    );
}

/** Its name in the cloud, and that of its block and instance. A data source's block has any name. */
function namesOf(cluster: Entry): string[] {
  const block = withoutKeys(cluster.address).split('.').at(-1);
  const key = /\["([^"]*)"\]$/.exec(cluster.address)?.[1];
  const written = cluster.role === 'resource' ? [block, key] : [];
  return [attribute(cluster, 'name'), ...written].filter((name) => name !== undefined);
}
