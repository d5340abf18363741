// The archive's documents that only the worker uses.
import type { Findings } from '../../model/execution/receipt.ts';
import type { Scope } from '../../model/planning/scope.ts';
import type { Resource } from '../../model/resource.ts';
import { doc } from '../archive/archive.ts';
import type { ClusterIdentity } from '../kubernetes/survey.ts';

/** The identities that a plan was made against. */
export interface Pins {
  scope: Scope;
  /** Absent when the cluster was already gone. */
  cluster?: ClusterIdentity;
  /** What the provider said, if it was asked. No identity: the cluster was already gone. */
  managed?: { cloudId: string; identity?: string; server?: string };
}

export const pinsDoc = (planId: string) => doc<Pins>('pins', `plans/${planId}.pins`);

/** Everything that a plan said would go, plain objects included. */
export const listedDoc = (planId: string) => doc<Resource[]>('listed', `plans/${planId}.listed`);

export const findingsDoc = (runId: string) => doc<Findings>('findings', `runs/${runId}/findings`);
