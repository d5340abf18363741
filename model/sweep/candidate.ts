import { clusterLabel, type ClusterRef } from '../spec.ts';
import type { EnvironmentKind, Named } from './sweep.ts';

/** A namespace or a managed cluster, by name. */
export interface Target {
  kind: EnvironmentKind;
  cluster: ClusterRef;
  name: string;
}

/** A target as it was just read. */
export interface Sighting extends Target {
  /** The namespace's UID, or the provider's identity for the cluster. */
  identity: string;
  createdAt?: string;
  /** A cluster's tags count as its labels. */
  labels: Record<string, string>;
  annotations: Record<string, string>;
  deleting: boolean;
  /** The time of reading, by the cluster's own clock where it has one. */
  now: number;
}

/** An environment with a known expiry, pinned so that a successor of the same name is not meant. */
export interface Candidate extends Target {
  identity: string;
  expiresAt: string;
  reason: string;
}

export function named({ name, cluster, kind }: Target): Named {
  return { name, cluster: clusterLabel(cluster), kind };
}

export function clusterTarget(cluster: ClusterRef): Target {
  return { kind: 'cluster', cluster, name: typeof cluster === 'string' ? cluster : cluster.name };
}
