// What the rules for Ingresses and for Services have in common.
import type { CloudScope } from '../../../../model/cloud/findings.ts';
import type { Named } from '../../../../model/resource.ts';
import { carriesId, type ClusterIds } from './cluster-ids.ts';
import type { Part, PartGraph } from './parts.ts';

export type Owner = Required<Named> & {
  /** A Service's, where the name holds it. A later Service of that name is not the owner. */
  balancerName?: string;
};

/** Whom a controller made a part for. */
export interface Origin {
  /** Every object that the part fits. None: it fits no object that exists, or the cluster shares it. */
  owners: Owner[];
  /** A sentence. */
  proof: string;
  shared?: boolean;
  /** The parts of one LoadBalancer Service have the same. It is what ties a firewall rule to them. */
  balancer?: string;
  /** Why the proof is not enough. */
  doubt?: string;
}

export interface Search {
  graph: PartGraph;
  ids: ClusterIds;
  scope: CloudScope;
}

export type Origins = Map<Part, Origin>;

/** Says how parts whose names hold no cluster's id are tied to this cluster, if they are. */
export function tieToCluster(parts: Part[], { graph, ids }: Search): string | undefined {
  const marked = graph.reachedFrom(parts).find(({ name }) => carriesId(name, ids));
  if (marked) return `its load balancer uses this cluster's ${marked.name}`;
  const tag = parts
    .flatMap(({ targetTags }) => targetTags)
    .find((it) => nodeTags(graph, ids).has(it));
  return tag && `its firewall rule is for this cluster's nodes (${tag})`;
}

/** GKE gives each cluster's nodes a tag of their own, which the cluster's firewall rules show. */
export function nodeTags(graph: PartGraph, ids: ClusterIds): Set<string> {
  const ours = graph.ofKind('Firewall').filter(({ name }) => carriesId(name, ids));
  return new Set(ours.flatMap(({ targetTags }) => targetTags).filter(isNodeTag));
}

export const clusterInNodeTag = (tag: string) => /^gke-(.+)-[0-9a-f]{8}-node$/.exec(tag)?.[1];
export const isNodeTag = (tag: string) => clusterInNodeTag(tag) !== undefined;

export const NO_CLUSTER_NAMED = "Nothing ties it to this cluster, so it may be another cluster's.";
