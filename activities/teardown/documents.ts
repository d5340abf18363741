// The archive's documents that only the worker uses.
import type { ObservedSummary } from '../../model/execution/receipt.ts';
import type { PlannedHook } from '../../model/hooks/choose.ts';
import type { Scope } from '../../model/planning/scope.ts';
import type { Resource } from '../../model/resource.ts';
import { doc, renameField, type Doc } from '../archive/archive.ts';
import type { ClusterIdentity } from '../kubernetes/list-cluster.ts';

/** The identities that a plan was made against. */
export interface PlannedUids {
  scope: Scope;
  /** Absent when the cluster was already gone. */
  cluster?: ClusterIdentity;
  /** What the provider said, if it was asked. No identity: the cluster was already gone. */
  managed?: { cloudId: string; identity?: string; server?: string };
  /** Those of the config's hooks that apply. */
  hooks?: PlannedHook[];
  /** Those that may apply, but need a namespace that the environment no longer has. */
  hooksLeftOut?: Resource[];
}

export const plannedUidsDoc = (planId: string) => doc<PlannedUids>('pins', `plans/${planId}.pins`);

/** Everything that a plan said would go, plain objects included. */
export const listedDoc = (planId: string) => doc<Resource[]>('listed', `plans/${planId}.listed`);

export const summaryDoc = (runId: string): Doc<ObservedSummary> => ({
  ...doc<ObservedSummary>('findings', `runs/${runId}/findings`),
  // Version 1 stores `recreated` as `strangers`.
  codec: {
    toStored: (summary) => renameField(summary, 'recreated', 'strangers'),
    fromStored: (stored) => renameField(stored, 'strangers', 'recreated'),
  },
});
