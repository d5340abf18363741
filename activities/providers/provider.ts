// What a cloud must offer. Every method throws when it cannot tell, as unknown is not gone, and
// throws Refused when the credentials turn out to be another account's.
import type { Resource } from '../../model/resource.ts';
import type { Presence } from './presence.ts';
import type { CloudFinding, CloudScope, DnsRecord } from '../../model/cloud/findings.ts';
import type { CloudListing } from '../../model/cloud/near-matches.ts';

/**
 * `waiting` says why the service cannot let go yet; the next look tries again, and finds `memo` on
 * the remembered finding. A thrown Refused is final for that finding.
 */
export type Outcome = 'done' | { waiting: string; memo?: Record<string, string> };

export interface Survey {
  findings: CloudFinding[];
  /** All that was listed, whoever's it is, for the search for near matches. */
  listings: CloudListing[];
  /**
   * Makes one attempt at a finding of this survey whose fate is `delete` or `edit`. It reads again
   * first where the API has no precondition, may be repeated, and never sleeps on a slow release.
   */
  carryOut(finding: CloudFinding, signal: AbortSignal): Promise<Outcome>;
}

export type ManagedClusterStatus =
  | {
      state: 'exists';
      cloudId: string;
      /** Differs for a cluster made again under the same name, and survives a change of tags. */
      identity: string;
      /** The provider's word, such as ACTIVE or Deleting. */
      status: string;
      deleting: boolean;
      /** The API server's URL, once it has one. */
      server?: string;
      createdAt?: string;
      tags: Record<string, string>;
    }
  | {
      state: 'gone';
      cloudId: string;
      evidence: string;
      /** Why the config may name the wrong place. It matters unless the cluster was once seen there. */
      doubt?: string;
    };

export interface ManagedCluster {
  /** Verifies the account and region before it believes a "not found". */
  status(signal: AbortSignal): Promise<ManagedClusterStatus>;
  /** A kubeconfig with one context and fresh credentials that are good for ten minutes or more. */
  kubeconfig(signal: AbortSignal): Promise<string>;
}

export interface ProviderSurvey extends Survey {
  /** Asks for one resource by its id. Undefined when this account cannot tell. */
  exists(resource: Resource): Promise<boolean | undefined>;
}

/** One cluster's share of one account. */
export interface CloudProvider {
  survey(scope: CloudScope, signal: AbortSignal): Promise<ProviderSurvey>;
  managed?: ManagedCluster;
}

export interface DnsProvider {
  /** Every record set in the configured zones. A configured zone that is not there is an error. */
  list(signal: AbortSignal): Promise<DnsRecord[]>;
  /** Deletes one zone's records, together where the service can, and only if they are unchanged. */
  remove(records: DnsRecord[], signal: AbortSignal): Promise<Outcome>;
  /** Never overwrites. */
  create(record: DnsRecord, signal: AbortSignal): Promise<'created' | 'exists'>;
}

/** What concerns an account as a whole. */
export interface CloudAccount {
  /** Proves that the credentials work and are this account's. */
  verify(signal: AbortSignal): Promise<void>;
  managedClusters(signal: AbortSignal): Promise<ManagedClusterSummary[]>;
  /** The cluster names that controllers' ownership tags mention, whether or not they still exist. */
  taggedClusterNames(signal: AbortSignal): Promise<string[]>;
  tagCluster(
    cluster: ManagedClusterSummary,
    tags: Record<string, string>,
    signal: AbortSignal,
  ): Promise<void>;
}

export interface ManagedClusterSummary {
  name: string;
  resourceGroup?: string;
  createdAt?: string;
  tags: Record<string, string>;
}

/** A cluster's cloud and DNS together, as a teardown uses them. */
export interface Cloud {
  survey(scope: CloudScope, signal: AbortSignal): Promise<CloudSurvey>;
  managed?: ManagedCluster;
  dns?: DnsProvider;
}

export interface CloudSurvey extends Survey, Presence {
  /** The records behind the DNS findings that are to be deleted, for the snapshot. */
  dnsRecords: DnsRecord[];
  /** Sentences on what was not looked at, such as DNS when none is configured. */
  notChecked: string[];
}
