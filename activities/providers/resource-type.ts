// What a provider declares about the resources that a cluster's controllers make in it.
import type { CloudFinding, CloudScope } from '../../model/cloud/findings.ts';
import type { CloudListing } from '../../model/cloud/near-matches.ts';
import type { CloudSettings } from '../../model/config/clusters.ts';
import type { Resource } from '../../model/resource.ts';

/** The clients for one reconcile. `context` is the plain data that the ownership rules are given. */
export interface ProviderSession {
  context: unknown;
}

/** `Inventory` is all that the provider's types list. */
export interface ResourceType<
  Session extends ProviderSession = ProviderSession,
  Inventory = object,
> {
  /** The `resource.kind` of each finding that it answers for. */
  kinds: (string | RegExp)[];
  permissions: Permission[];
  /** The CSI and in-tree drivers whose volumes it checks. */
  volumeDrivers?: RegExp;
  /** The host names that the cloud gives it, and may give to someone else once it is gone. */
  hostnames?: RegExp;
  /** Its part of the inventory. Absent when another type lists it. */
  list?(session: Session): Promise<Partial<Inventory>>;
  /** Its ownership rule, which is pure. `earlier` holds the findings of the types before it. */
  decide?(
    inventory: Inventory,
    context: Session['context'],
    earlier: CloudFinding[],
  ): CloudFinding[];
  /** Like `decide`, for a rule that also changes earlier findings. It returns all that still hold. */
  revise?(
    inventory: Inventory,
    context: Session['context'],
    earlier: CloudFinding[],
  ): CloudFinding[];
  /** Reads one resource by its id. A replacement does not count. Undefined when it cannot tell. */
  exists(resource: Resource, session: Session): Promise<boolean | undefined>;
  /**
   * Makes one attempt to delete or edit it. It reads again first where the API has no precondition,
   * may be repeated, and never sleeps. Absent when it only ever goes with something else.
   */
  remove?(
    finding: CloudFinding,
    attempt: RemovalAttempt<Session, Inventory>,
  ): Promise<WriteOutcome>;
}

export type RemovalAttempt<Session, Inventory> = Session & {
  /** What the finding was decided from. */
  inventory: Inventory;
  /** Lists and decides the whole scope once more. */
  listAgain(): Promise<{ session: Session; findings: CloudFinding[] }>;
};

/**
 * `waiting` says why the service cannot let go yet; the next reconcile tries again, and finds `memo`
 * on the remembered finding. A thrown Refused is final for that finding.
 */
export type WriteOutcome = 'done' | { waiting: string; memo?: Record<string, string> };

export const CHANGED: WriteOutcome = {
  waiting: 'It changed since it was read, and will be read again.',
};

export interface Permission {
  /** The policy or role that grants it, which is also the name of that file. */
  policy: string;
  actions: string[];
  /** The resources that the actions are limited to, in the provider's own notation. */
  on?: string[];
}

/** A ConfigMap in kube-system, and those of its keys that hold a cluster's id. */
export interface IdentitySource {
  configMap: string;
  keys: string[];
}

export interface CloudResources<
  Connection,
  Session extends ProviderSession = ProviderSession,
  Inventory = object,
> {
  /** In the order in which their rules run. */
  types: ResourceType<Session, Inventory>[];
  /** Set where names hold ids from inside the cluster. The scope then has an `identity`. */
  identitySource?: IdentitySource;
  /** Verifies the account, and reads what every type needs, such as the managed cluster. */
  open(
    connection: Connection,
    settings: CloudSettings,
    scope: CloudScope,
    signal: AbortSignal,
  ): Promise<Session>;
  /** The same session for a write, which has a signal of its own. */
  withSignal(session: Session, signal: AbortSignal): Promise<Session>;
  /** A refusal if the managed cluster is not the one that was planned for. No rule runs then. */
  replacement?(session: Session): CloudFinding | undefined;
  /** Applies what holds for every type, such as locks. */
  review?(findings: CloudFinding[], session: Session): Promise<CloudFinding[]>;
  /** Why no type may act on the finding yet. */
  obstacle?(finding: CloudFinding, session: Session): Promise<string | undefined>;
  /** The inventory, in the form in which a wrong cluster name or region is sought. */
  nearMatches?(inventory: Inventory, session: Session): CloudListing;
  /** Sentences on what this listing could not cover. */
  notChecked?(inventory: Inventory, session: Session): string[];
}
