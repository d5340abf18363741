import { attribute } from '../attributes.ts';
import type { PruneDecisions } from '../prune-decisions.ts';
import { addTo, labelOf, type Entry } from '../state.ts';
import { isCluster, isClusterComponent, isConnection, isKubernetesObject } from './catalogue.ts';
import { configuredHost, hostsOf } from './identity.ts';
import { inference } from './inference.ts';

/**
 * A provider lived in a cluster if its kubeconfig names that cluster's endpoint. When the kubeconfig
 * cannot be read, it is enough that it was computed from that cluster and from no other.
 */
export function removePulumiConnections(entries: Entry[], decisions: PruneDecisions): void {
  const clusters = entries.filter(isCluster);
  if (!clusters.some(decisions.isGone)) return;
  const byHost = new Map<string, Entry[]>();
  const byComponent = new Map<Entry, Entry[]>();
  for (const cluster of clusters) {
    for (const host of hostsOf(cluster)) addTo(byHost, host, cluster);
    for (const { to, kind } of cluster.links) {
      if (kind === 'parent' && isClusterComponent(to)) addTo(byComponent, to, cluster);
    }
  }
  const clustersIn = (sources: Entry[]) =>
    sources.flatMap((source) => (isCluster(source) ? source : (byComponent.get(source) ?? [])));
  const infer = inference(entries, decisions);

  for (const connection of entries.filter(isConnection)) {
    const host = configuredHost(connection);
    const addressed = host ? byHost.get(host) : undefined;
    const sources = kubeconfigSources(connection);
    const candidates = addressed ?? clustersIn(sources);
    const gone = candidates.find(decisions.isGone);
    if (!gone) {
      if (!host && candidates.length === 0) {
        decisions.doubt(connection, 'the state does not say which cluster it talks to');
      }
    } else if (!candidates.every(decisions.isGone)) {
      decisions.doubt(connection, 'its kubeconfig may be for a cluster that is not gone');
    } else if (addressed) {
      decisions.remove(connection, 'contained', `its kubeconfig names ${labelOf(gone)}`);
    } else if (host && hostsOf(gone).length > 0) {
      decisions.doubt(connection, "its kubeconfig names a server other than the gone cluster's");
    } else if (sources.some(isKubernetesObject)) {
      decisions.doubt(connection, 'its kubeconfig comes from an object, maybe for another cluster');
    } else {
      infer(connection, `its kubeconfig came from ${labelOf(gone)}`);
    }
  }
}

/** `dependsOn` alone makes no source: it sets an order, and says nothing of the kubeconfig. */
function kubeconfigSources(connection: Entry): Entry[] {
  const hasKubeconfig = connection.values.some(({ kubeconfig }) => kubeconfig);
  // With a context or a file chosen by name, the dependency may be just such an order.
  const isUnrecorded = hasKubeconfig && !attribute(connection, 'context') && !isPath(connection);
  return connection.links
    .filter(({ property }) => property === 'kubeconfig' || (property === '*' && isUnrecorded))
    .map(({ to }) => to);
}

function isPath(connection: Entry): boolean {
  return /^([~./]|[A-Za-z]:\\)/.test(attribute(connection, 'kubeconfig') ?? '');
}
