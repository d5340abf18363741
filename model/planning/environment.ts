import type { ClusterSettings } from '../config/clusters.ts';
import type { Config } from '../config/config.ts';
import { Catalogue } from '../controllers/finalizers.ts';
import { Controllers } from '../controllers/identify.ts';
import { milliseconds } from '../duration.ts';
import { crossplaneClaimOf } from '../kubernetes/claimed.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { makerOf, nameKey, type KubeObject } from '../kubernetes/object.ts';
import { claimRefOf } from '../kubernetes/volumes.ts';
import { explained, type Explained } from '../resource.ts';
import type { Spec } from '../spec.ts';
import { criticalAs } from './critical.ts';
import { namespacesStillOurs, selectedBy, type Scope } from './scope.ts';

export interface Policy {
  config: Pick<Config, 'ownNamespace' | 'protectedNamespaces' | 'controllers'> &
    Partial<Pick<Config, 'limits'>>;
  cluster: Pick<ClusterSettings, 'protectedNamespaces' | 'cloud' | 'dns'>;
  /** The API server's URL, by which Argo CD may know this cluster. */
  server?: string;
}

/** An inventory, divided into what is the environment's and what is not. */
export class Environment {
  readonly spec: Spec;
  readonly scope: Scope;
  readonly inventory: Inventory;
  readonly policy: Policy;
  readonly controllers: Controllers;
  /** Its namespaces' names, whether or not they still exist. */
  readonly names: Set<string>;
  /** Its objects, namespaces included. */
  readonly members: KubeObject[];
  /** What Crossplane made for its claims. Only a claim deletes these; from then on they are members. */
  readonly claimed: KubeObject[];
  readonly #uids: Set<string>;

  constructor(spec: Spec, scope: Scope, inventory: Inventory, policy: Policy) {
    this.spec = spec;
    this.scope = scope;
    this.inventory = inventory;
    this.policy = policy;
    this.controllers = new Controllers(inventory, new Catalogue(policy.config.controllers));
    this.names = new Set(namespacesStillOurs(spec, scope, inventory));

    const pinned = new Set(scope.objects.map(({ uid }) => uid));
    this.claimed = inventory.all.filter((object) =>
      this.names.has(crossplaneClaimOf(object)?.namespace ?? ''),
    );
    const going = new Set(this.claimed.filter(({ deletedAt }) => deletedAt));
    this.members = inventory.all.filter((object) => {
      if (spec.deleteCluster) return !criticalAs(object);
      if (object.type === 'Namespace') return this.names.has(object.name);
      if (object.namespace) return this.names.has(object.namespace);
      return pinned.has(object.uid) || going.has(object) || this.#wasBoundToOurClaim(object);
    });
    this.#uids = new Set(this.members.map(({ uid }) => uid));
  }

  has(object: KubeObject): boolean {
    return this.#uids.has(object.uid);
  }

  hasUid(uid: string): boolean {
    return this.#uids.has(uid);
  }

  get namespaces(): KubeObject[] {
    return this.members.filter(({ type }) => type === 'Namespace');
  }

  /** Whether plain objects and namespaces go, and not only what needs a controller. */
  get removesEverything(): boolean {
    return this.spec.mode === 'delete' && !this.spec.deleteCluster;
  }

  get finalizerTimeoutMs(): number {
    return milliseconds(this.spec.finalizerTimeout);
  }

  /** What the spec would mean today, but did not when it was planned. */
  get recreated(): Explained[] {
    const names = new Set(this.scope.namespaces.map(({ name }) => name));
    const keys = new Set(this.scope.objects.map(({ key }) => key));
    const replacements = this.inventory.all.filter((object) =>
      object.type === 'Namespace'
        ? names.has(object.name)
        : keys.size > 0 && keys.has(nameKey(object)),
    );
    return [...new Set([...replacements, ...selectedBy(this.spec, this.inventory)])]
      .filter((object) => !this.has(object) && !this.spec.deleteCluster)
      .map((object) =>
        explained(
          object,
          `It was ${replacements.includes(object) ? 'recreated' : 'added'} after planning by ${makerOf(object)}, so it is not the one that was to go.`,
        ),
      );
  }

  /** A claim reference with no UID only reserves the volume, and proves nothing. */
  #wasBoundToOurClaim(object: KubeObject): boolean {
    const claim = object.type === 'PersistentVolume' ? claimRefOf(object) : undefined;
    return !!claim?.uid && this.names.has(claim.namespace);
  }
}
