// What a provider declares. Every call throws when it cannot tell, as unknown is not gone, and
// throws Refused when the credentials turn out to be another account's.
import type { DnsRecord } from '../../model/cloud/findings.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import type { DnsSettings } from '../../model/config/dns.ts';
import type { AccountSettings, ProviderSchema } from '../../model/config/providers.ts';
import type { Finding } from '../../model/doctor.ts';
import type { CloudResources, Permission, WriteOutcome } from './resource-type.ts';
import type { TagSearch } from './tagged.ts';

/** Importing a provider loads no SDK. `connect`, or the first call after it, does that. */
export interface Provider<Account = AccountSettings, Connection = unknown> extends ProviderSchema {
  /** Runs once for each account, so that all teardowns share its limit on requests. */
  connect(name: string, account: Account): Promise<Connection>;
  /** Proves that the credentials work and are this account's. */
  verify(connection: Connection, signal: AbortSignal): Promise<void>;
  resources?: CloudResources<Connection>;
  dns?: {
    permissions?: Permission[];
    open(connection: Connection, settings: DnsSettings): DnsService;
  };
  managedClusters?: ManagedClusterService<Connection>;
  tagged?: TagService<Connection>;
  /** What it needs beyond what its parts declare. */
  permissions?: Permission[];
  /** The policy files that grant these permissions, by their paths in the repository. */
  policyFiles?(permissions: Permission[]): Record<string, object>;
  doctor?: DoctorAdvice<Account>;
  /** What `unwind doctor` checks for each account, beyond its credentials and listings. */
  checks?: AccountCheck<Connection>[];
}

/** Finds what carries `cloud.environmentTag`. */
export interface TagService<Connection> {
  permissions?: Permission[];
  /** Verifies the account. Every call of the search ends when `signal` does. */
  open(connection: Connection, settings: CloudSettings, signal: AbortSignal): Promise<TagSearch>;
}

/** It only reads. If it throws, the check fails with `fix`. */
export interface AccountCheck<Connection> {
  name: string;
  fix: string;
  run(connection: Connection, signal: AbortSignal): Promise<Finding>;
}

/** What `unwind doctor` says about an account. */
export interface DoctorAdvice<Account> {
  /** Completes "The credentials work for …". */
  describe(account: Account): string;
  /** A sentence on how to supply credentials. */
  credentials: string;
  /** Completes "Grant …". */
  policy: string;
  /** The writes whose permissions cannot be checked. */
  writes: string;
}

export interface ManagedClusterService<Connection> {
  /** The value of `cloud.managed`. */
  kind: string;
  /** The keys of `cloud` that are needed, beside its name, to find a managed cluster. */
  locatedBy?: string[];
  permissions?: Permission[];
  open(connection: Connection, settings: CloudSettings): ManagedCluster;
  list(connection: Connection, signal: AbortSignal): Promise<ManagedClusterSummary[]>;
  /** The cluster names that ownership tags mention, whether or not those clusters still exist. */
  taggedNames(connection: Connection, signal: AbortSignal): Promise<string[]>;
  tag(
    connection: Connection,
    cluster: ManagedClusterSummary,
    tags: Record<string, string>,
    signal: AbortSignal,
  ): Promise<void>;
  /** Whether the URL is one of this service's API servers, and yet not that cluster's. */
  isOtherServer?(server: string, status: ManagedClusterStatus): boolean;
}

export interface ManagedClusterSummary {
  name: string;
  resourceGroup?: string;
  createdAt?: string;
  tags: Record<string, string>;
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

export interface DnsService {
  /** Every record set in the configured zones. A configured zone that is not there is an error. */
  list(signal: AbortSignal): Promise<DnsRecord[]>;
  /** Deletes one zone's records, together where the service can, and only if they are unchanged. */
  remove(records: DnsRecord[], signal: AbortSignal): Promise<WriteOutcome>;
  /** Never overwrites. */
  create(record: DnsRecord, signal: AbortSignal): Promise<'created' | 'exists'>;
}
