// What planning tells the cloud rules, and what they answer.
import type { DnsPublication } from '../kubernetes/exposures.ts';
import type { Named, Resource } from '../resource.ts';

/** A Kubernetes object that can own, or use, a load balancer, a target group or a DNS name. */
export interface Exposure {
  /** Ingress, Service, Gateway, an HTTPRoute or its like, DNSEndpoint, TargetGroupBinding. */
  kind: string;
  namespace: string;
  name: string;
  uid: string;
  createdAt: string;
  /** `stays` is everyone else's, and whatever the environment retains. */
  decision: 'goes' | 'stays';
  finalizers: string[];
  annotations: Record<string, string>;
  /** The names that it asks for, in lower case and without a final dot. */
  hostnames: string[];
  /** The load balancer's host names and IPs, from its status. */
  addresses: string[];
  /** A TargetGroupBinding's. */
  targetGroupArn?: string;
  /** A route's parents. Absent unless they are known, and are all Gateways. */
  gateways?: { namespace: string; name: string }[];
  dns?: DnsPublication;
}

/** A PersistentVolume as last seen. It is remembered after it is gone, as no tag holds its policy. */
export interface Volume {
  name: string;
  uid: string;
  /** `goes` only when its claim was the environment's and its reclaim policy is Delete. */
  decision: 'goes' | 'stays';
  reclaimPolicy: string;
  /** The CSI driver, or the in-tree provisioner's name. */
  driver: string;
  /** The driver's id for the disk. */
  handle: string;
  claim?: { namespace: string; name: string };
  /** It is known only from what `watch` recorded, and may have been changed since. */
  unconfirmed?: boolean;
}

/** A claim of the environment that no PersistentVolume is bound to. Its disk may exist already. */
export interface UnboundClaim {
  namespace: string;
  name: string;
  uid: string;
  decision: 'goes' | 'stays';
  /** `lost` had a volume once. `gone` was deleted during this teardown. */
  state: 'pending' | 'lost' | 'gone';
  /** Absent when it names none. A class that is missing or unreadable has only its name. */
  storageClass?: { name: string; reclaimPolicy?: string; parameters?: Record<string, string> };
}

/** The ids that a cluster's controllers put in the names of what they make. */
export interface ControllerIdentity {
  /** The UID of kube-system. */
  uid: string;
  /** From the ConfigMap that the provider names. */
  values: Record<string, string>;
  /** Of the Services that were seen with a load balancer, including those that have gone since. */
  serviceUids: string[];
}

export interface CloudScope {
  /**
   * What the cluster's controllers made for these namespaces is in scope, whether or not its owner
   * still exists, unless an exposure that stays owns or uses it.
   */
  namespaces: string[] | 'all';
  /** The cluster itself goes, or is gone and is to be cleaned up: its shared resources go too. */
  wholeCluster: boolean;
  /** kube-system's creation time. Anything older belongs to an earlier cluster of this name. */
  clusterCreatedAt?: string;
  /** For a provider that asks for it. Absent if the cluster is gone, and was never seen. */
  identity?: ControllerIdentity;
  /** Every exposure in the whole cluster. Empty when the cluster is gone. */
  exposures: Exposure[];
  /** Every volume in the whole cluster, and the environment's that have gone since planning. */
  volumes: Volume[];
  /** The findings of this teardown's earlier listings, for proof that has since been deleted. */
  remembered: CloudFinding[];
  unboundClaims?: UnboundClaim[];
  /** What this teardown has planned or kept, and has not yet seen gone. */
  tracked?: Resource[];
}

/** One cloud resource or DNS record that bears on the environment, and what is to become of it. */
export interface CloudFinding {
  resource: Resource;
  decision: 'delete' | 'edit' | 'keep' | 'refuse';
  /** A sentence: the proof of ownership, or why it is kept or refused. */
  reason: string;
  /**
   * The Kubernetes objects whose controller would remove it. It is left to that controller until
   * each owner is gone or stuck, and no owner's finalizer is asked about until it is gone.
   */
  owners: Named[];
  /** Other findings, by uid, that must be gone first. One that is no longer found counts as gone. */
  after: { uid: string; reason: string }[];
  /** `cluster` runs once the cluster is emptied; `leftovers` once the cluster is gone. */
  phase?: 'cluster' | 'leftovers';
  /** It runs only once a person approves. Findings with the same kind and cause share one approval. */
  needs?: {
    kind: 'lift-protection' | 'delete-unproven' | 'delete-shared';
    cause: string;
    reason: string;
    leaks: string[];
    /** Nothing at all starts until it is approved, since a live controller would not wait. */
    gate?: boolean;
  };
  /** It must be done before its owners are even asked to go, as their controller would not wait. */
  beforeOwners?: boolean;
  /** What goes with it and needs no step of its own, such as a node resource group's contents. */
  contents?: Resource[];
  /** The host names and IPs at which a load balancer answers. DNS records are matched to these. */
  addresses?: string[];
  /** It is kept whole, not merely shared, so the records that point at it stay too. */
  keepsDns?: boolean;
  /** It is kept for a reason that its owners' controller does not know, such as `unwind/retain`. */
  retained?: boolean;
  createdAt?: string;
  /** Anything that a later listing needs from `remembered`. It is archived, so it holds no secret. */
  memo?: Record<string, string>;
}

/** A record set, whichever service holds it. */
export interface DnsRecord {
  resource: Resource;
  zone: string;
  /** Tells apart zones of one name, such as a public and a private one. */
  zoneId?: string;
  /** In lower case, unescaped and without a final dot, as are the host names in `values`. */
  name: string;
  type: string;
  setIdentifier?: string;
  /** Addresses, alias or CNAME targets, or TXT strings without their quotes. */
  values: string[];
  alias: boolean;
  /** The record as the service returned it, as plain JSON: what a delete or a restore sends. */
  raw: unknown;
}
