import type { CloudFinding, CloudScope } from '../../../../model/cloud/findings.ts';
import { recallKinds } from '../../../../model/cloud/scope.ts';
import type { GkeCluster } from '../gke.ts';
import type { Disk } from './disks.ts';
import type { Part } from './parts.ts';

export interface ComputeInventory {
  parts: Part[];
  disks: Disk[];
  /** Sentences on what could not be listed. */
  unlisted: string[];
}

/** Which cluster's resources are sought, and what is asked of them. */
export interface GcpRuleContext {
  account: string;
  projectId: string;
  clusterName: string;
  /** The GKE cluster's region or zone. */
  location?: string;
  /** Whether the config says `managed: gke`. */
  gke: boolean;
  /** Absent once it is gone. */
  cluster?: GkeCluster;
  allowDelete: boolean;
  scope: CloudScope;
}

export function earlier(context: GcpRuleContext, ...kinds: string[]): CloudFinding[] {
  return recallKinds(context, 'gcp', kinds);
}
