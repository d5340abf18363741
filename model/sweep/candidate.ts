import type { PullRequestState } from '../pull-requests/state.ts';
import { clusterLabel, type ClusterRef } from '../spec.ts';
import type { EnvironmentKind, EnvironmentName } from './sweep.ts';

/** A namespace or a managed cluster, by name. */
export interface SweepTarget {
  kind: EnvironmentKind;
  cluster: ClusterRef;
  name: string;
}

/** A namespace or cluster as it was just read. It may or may not have expired. */
export interface ExpiryCandidate extends SweepTarget {
  /** The namespace's UID, or the provider's identity for the cluster. */
  identity: string;
  createdAt?: string;
  /** A cluster's tags count as its labels. */
  labels: Record<string, string>;
  annotations: Record<string, string>;
  deleting: boolean;
  /** The time of reading, by the cluster's own clock where it has one. */
  now: number;
  /** Absent if it names none, or if that was not read. */
  pullRequest?: PullRequestState;
}

/** An environment with a known expiry. Its identity tells it from a successor of the same name. */
export interface EnvironmentExpiry extends SweepTarget {
  identity: string;
  expiresAt: string;
  reason: string;
  /** Absent from a sweep that 0.1.0 stored. */
  explanation?: string;
  /** The URL of the pull request whose closing set the expiry. */
  pullRequest?: string;
}

export function named({ name, cluster, kind }: SweepTarget): EnvironmentName {
  return { name, cluster: clusterLabel(cluster), kind };
}

export function clusterTarget(cluster: ClusterRef): SweepTarget {
  return { kind: 'cluster', cluster, name: typeof cluster === 'string' ? cluster : cluster.name };
}
