import type { ClusterSettings } from '../config/clusters.ts';
import type { Config } from '../config/config.ts';
import { Catalogue } from '../controllers/finalizers.ts';
import { Controllers } from '../controllers/identify.ts';
import { milliseconds } from '../duration.ts';
import type { HookRecord } from '../hooks/hook.ts';
import { annotatedOutside, childrenBeside, whyNotWithRelease } from '../helm/ownership.ts';
import type { Inventory } from '../kubernetes/inventory.ts';
import { isClusterObject, makerOf, nameKey, type KubeObject } from '../kubernetes/object.ts';
import { claimRefOf } from '../kubernetes/volumes.ts';
import { explained, type Explained, type Resource } from '../resource.ts';
import type { Spec } from '../spec.ts';
import { goesWithNamespace, NOT_REACHED } from './adoption.ts';
import { Cascades } from './cascades.ts';
import { criticalAs } from './critical.ts';
import { otherClaimOn } from './evidence/other-claims.ts';
import { homesOf } from './homes.ts';
import { namespacesStillOurs, selectedBy, type Scope } from './scope.ts';

export interface Policy {
  config: Pick<Config, 'ownNamespace' | 'protectedNamespaces' | 'controllers'> &
    Partial<Pick<Config, 'limits'>>;
  cluster: Pick<ClusterSettings, 'protectedNamespaces' | 'cloud' | 'dns' | 'gitops'>;
  /** The API server's URL, by which Argo CD may know this cluster. */
  server?: string;
  /** A managed cluster's id at its provider. */
  cloudId?: string;
}

/** What a teardown's earlier listings found. A link is lost once its source has been deleted. */
export interface History {
  /** Everything that was to be deleted, by UID. */
  toDelete: ReadonlyMap<string, Resource>;
  /** What stays outside, and bears on the environment. */
  related: Resource[];
  /** The UIDs that an approved `delete-shared` names. */
  approved: Set<string>;
  hasDeleted: boolean;
  /** The hooks that have been begun or skipped, by their targets' UIDs. */
  hooks: ReadonlyMap<string, HookRecord>;
}

const NO_HISTORY: History = {
  toDelete: new Map(),
  related: [],
  approved: new Set(),
  hasDeleted: false,
  hooks: new Map(),
};

/** An inventory, divided into what is the environment's and what is not. */
export class Environment {
  readonly spec: Spec;
  readonly scope: Scope;
  readonly inventory: Inventory;
  readonly policy: Policy;
  readonly history: History;
  readonly controllers: Controllers;
  readonly cascades: Cascades;
  /** Its namespaces' names, whether or not they still exist. */
  readonly names: Set<string>;
  /** Its objects, namespaces included. */
  readonly members: KubeObject[];
  /** What the selector matches but belongs to someone else, or an adoption leaves, with the reason. */
  readonly claimedByOthers = new Map<KubeObject, string>();
  readonly #uids = new Set<string>();

  constructor(
    spec: Spec,
    scope: Scope,
    inventory: Inventory,
    policy: Policy,
    history = NO_HISTORY,
  ) {
    this.spec = spec;
    this.scope = scope;
    this.inventory = inventory;
    this.policy = policy;
    this.history = history;
    const catalogue = new Catalogue(policy.config.controllers, [policy.cloudId, policy.server]);
    this.controllers = new Controllers(inventory, catalogue);
    this.cascades = new Cascades(this);
    this.names = new Set([
      ...namespacesStillOurs(spec, scope, inventory),
      ...this.#namespacesTakenAlong(),
    ]);
    const planned = new Set(scope.objects.map(({ uid }) => uid));
    const { all } = inventory;
    for (const object of all) if (this.#isMember(object, planned)) this.#uids.add(object.uid);
    if (this.removesEverything) {
      this.#addReleaseObjects();
      this.#addOwnedObjects(all.filter(isClusterObject));
    }
    if (spec.terminating) this.#leaveWhatStands(all);
    this.members = all.filter((object) => this.has(object));
  }

  has(object: KubeObject): boolean {
    return this.#uids.has(object.uid);
  }

  hasUid(uid: string): boolean {
    return this.#uids.has(uid);
  }

  /** Whether the object's own metadata says that it was made for one of these namespaces. */
  isHomeOf(object: KubeObject): boolean {
    return homesOf(object).some(({ namespace }) => this.names.has(namespace));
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
    if (this.spec.deleteCluster) return [];
    const names = new Set(this.scope.namespaces.map(({ name }) => name));
    const keys = new Set(this.scope.objects.map(({ key }) => key));
    const replacements = this.inventory.all.filter((object) =>
      object.type === 'Namespace'
        ? names.has(object.name)
        : keys.size > 0 && keys.has(nameKey(object)),
    );
    return [...new Set([...replacements, ...selectedBy(this.spec, this.inventory)])]
      .filter((object) => !this.has(object) && !this.claimedByOthers.has(object))
      .map((object) =>
        explained(
          object,
          `It was ${replacements.includes(object) ? 'recreated' : 'added'} after planning by ${makerOf(object)}, so it is not the one that was to go.`,
        ),
      );
  }

  #isMember(object: KubeObject, planned: Set<string>): boolean {
    if (this.spec.deleteCluster) return !criticalAs(object);
    if (this.names.has(object.namespace ?? (object.type === 'Namespace' ? object.name : '')))
      return true;
    // What a controller deletes for the environment is waited for once it is going.
    const { hasDeleted, toDelete } = this.history;
    if (object.deletedAt && hasDeleted && toDelete.has(object.uid)) return true;
    if (object.namespace) return false;
    if (this.#wasBoundToOurClaim(object)) return true;
    if (planned.has(object.uid) || object.type === 'Namespace')
      return !this.#isClaimedByOthers(object) && planned.has(object.uid);
    return homesOf(object).some(
      ({ namespace, cascade }) =>
        !!cascade &&
        this.names.has(namespace) &&
        (!!object.deletedAt || (!!cascade.plain && this.removesEverything)),
    );
  }

  #leaveWhatStands(all: KubeObject[]): void {
    for (const object of all.filter((each) => this.has(each) && !goesWithNamespace(each, this))) {
      this.#uids.delete(object.uid);
      this.claimedByOthers.set(object, NOT_REACHED);
    }
  }

  #isClaimedByOthers(object: KubeObject): boolean {
    const reason = otherClaimOn(object, this);
    if (reason) this.claimedByOthers.set(object, reason);
    return !!reason;
  }

  /** A namespace that a release made is in the scope already, or does not go. */
  #addReleaseObjects(): void {
    const installed = annotatedOutside(this).filter(
      (object) =>
        object.type !== 'Namespace' &&
        !whyNotWithRelease(object, this) &&
        !this.#isClaimedByOthers(object),
    );
    for (const { uid } of [...installed, ...childrenBeside(installed, this)]) this.#uids.add(uid);
  }

  /**
   * An owner reference is proof at any scope, although the garbage collector ignores one from a
   * cluster-scoped object to a namespaced owner. The proof outlasts the owner.
   */
  #addOwnedObjects(clusterObjects: KubeObject[]): void {
    const isOurs = ({ uid }: { uid: string }) =>
      this.#uids.has(uid) || (this.history.toDelete.has(uid) && !this.inventory.get(uid));
    const candidates = clusterObjects.filter(
      (object) =>
        object.owners.length > 0 &&
        !criticalAs(object) &&
        // These are their controller's to delete.
        !homesOf(object).some(({ cascade }) => cascade && !cascade.plain),
    );
    for (let before = -1; before !== this.#uids.size;) {
      before = this.#uids.size;
      for (const object of candidates) {
        if (!this.has(object) && object.owners.every(isOurs) && !this.#isClaimedByOthers(object))
          this.#uids.add(object.uid);
      }
    }
  }

  /** Namespaces that were to go with one of its objects, and that are going or have gone since. */
  #namespacesTakenAlong(): string[] {
    if (!this.history.hasDeleted) return [];
    const named = new Set(this.scope.namespaces.map(({ name }) => name));
    return [...this.history.toDelete.values()]
      .filter(({ kind, apiVersion }) => kind === 'Namespace' && apiVersion === 'v1')
      .filter(({ name, uid }) => {
        const now = this.inventory.find('Namespace', undefined, name);
        return !named.has(name) && (!now || (now.uid === uid && !!now.deletedAt));
      })
      .map(({ name }) => name);
  }

  /** A claim reference with no UID only reserves the volume, and proves nothing. */
  #wasBoundToOurClaim(object: KubeObject): boolean {
    const claim = object.type === 'PersistentVolume' ? claimRefOf(object) : undefined;
    return !!claim?.uid && this.names.has(claim.namespace);
  }
}
