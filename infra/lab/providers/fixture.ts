// What a provider supplies so that the contract suite and the chaos run can cover it.
import type { ControllerIdentity } from '../../../model/cloud/findings.ts';
import type { Thing } from '../aws/things.ts';
import type { LabCluster } from '../kubernetes.ts';

export type { Thing };

export interface Owner {
  namespace: string;
  name: string;
  uid: string;
}

export interface Made {
  /** Each `id` is the `cloudId` that a receipt gives it, or its name if it has none. */
  things: Thing[];
  /**
   * Deletes what has a name that can be used again, and makes it anew under that name, as another
   * cluster would. Returns the new things.
   */
  replace(): Promise<Thing[]>;
}

export interface MakeOptions {
  /** The first of the things carries the provider's form of `unwind/retain`. */
  retained?: boolean;
}

/** What one cluster's controllers make in the account. */
export interface CloudFixture {
  /** For the cluster's `cloud` in the config. Its `account` is replaced. */
  settings: object;
  /** What a teardown would read from the control plane, for a provider that asks for it. */
  identity?: ControllerIdentity;
  /** The CSI driver whose disks `disk` makes. */
  driver: string;
  /** For a Service of type LoadBalancer. */
  balancer(service: Owner, options?: MakeOptions): Promise<Made & { address: string }>;
  /** For a claim, and the PersistentVolume that is named `volume`. */
  disk(claim: Owner, volume: string, options?: MakeOptions): Promise<Made & { handle: string }>;
}

/** One zone, and what one cluster's external-dns writes in it. */
export interface DnsFixture {
  /** For the cluster's `dns` in the config. Its `account` is replaced. */
  settings: object;
  zone: string;
  /** A record and its ownership record. `resource` is such as `service/pr-1/web`. */
  publish(host: string, address: string, resource: string): Promise<Made>;
}

export const WRITE_FAULTS = ['throttling', 'server-error', 'lost-reply'] as const;
export type WriteFault = (typeof WRITE_FAULTS)[number];

export interface ArmedFault {
  hits(): number;
  remove(): void;
}

export interface ProviderFixture {
  /** An entry for `accounts` in the config. */
  account: { provider: string };
  /** The variables that hold its fake credentials. */
  env: Record<string, string>;
  /** Each call makes a new one, which shares nothing with those of other cluster names. */
  cloud?(clusterName: string, controlPlane?: LabCluster): Promise<CloudFixture>;
  dns?(clusterName: string): Promise<DnsFixture>;
  /** Answers the nth read from now with a 403. */
  denyRead(nth: number): ArmedFault;
  /** Spoils the next deletion. */
  failWrite(fault: WriteFault): ArmedFault;
  stop(): Promise<void>;
}
