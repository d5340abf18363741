import type { RecordReading } from '../helm/record.ts';
import type { DryRunResult } from './dry-runs.ts';
import { groupOf, isCustom, typeOf, type ApiKind } from './kinds.ts';
import type { KubeObject } from './object.ts';

/** Something that could not be listed. Nothing may be concluded from its absence. */
export interface Gap {
  /** A kind's type, or a whole `group/version` that discovery could not describe. */
  what: string;
  cause: 'forbidden' | 'api-service' | 'conversion';
  message: string;
  /** Whether it could hold objects of the environment, as opposed to evidence about others. */
  inScope: boolean;
}

/** What the API server said to a dry run that a webhook intercepts. */
export interface WebhookReply {
  webhook: string;
  outcome: 'unreachable' | 'denied';
  message: string;
  uid: string;
}

interface Index {
  byType: Map<string, KubeObject[]>;
  byName: Map<string, KubeObject>;
  byOwner: Map<string, KubeObject[]>;
  byNamespace?: Map<string | undefined, KubeObject[]>;
}

/** One listing of a cluster: the environment's objects, and what planning needs of everyone else's. */
export class Inventory {
  readonly kinds: ApiKind[];
  /** The API server's clock, which is the one that stamped the objects. */
  now: number;
  readonly gaps: Gap[] = [];
  /** The types that were read, with their bodies, across the whole cluster. */
  readonly readInFull = new Set<string>();
  /** Whether every namespace was searched for what depends on the environment. */
  searchedEverywhere = false;
  /** The types that could not be searched in other namespaces, each with the cause. */
  readonly unsearched = new Map<string, string>();
  /** The latest Warning event of each blocked object, by UID. */
  readonly warnings = new Map<string, { message: string; at: number }>();
  readonly webhookReplies: WebhookReply[] = [];
  /** The answers to dry runs of the writes that are overdue. */
  readonly dryRuns: DryRunResult[] = [];
  /** What the newest record of each of the environment's Helm releases says, by `namespace/name`. */
  readonly releaseRecords = new Map<string, RecordReading>();

  /** Goes up whenever an object is added or replaced. */
  version = 0;

  readonly #byUid = new Map<string, KubeObject>();
  #index?: Index;

  constructor(kinds: ApiKind[], now: number) {
    this.kinds = kinds;
    this.now = now;
  }

  add(objects: Iterable<KubeObject>): void {
    for (const object of objects) {
      const known = this.#byUid.get(object.uid);
      if (known && !supersedes(object, known)) continue;
      this.#byUid.set(object.uid, object);
      this.#index = undefined;
      this.version++;
    }
  }

  get all(): KubeObject[] {
    return [...this.#byUid.values()];
  }

  get(uid: string): KubeObject | undefined {
    return this.#byUid.get(uid);
  }

  ofType(...types: string[]): KubeObject[] {
    return types.flatMap((type) => this.#indexed().byType.get(type) ?? []);
  }

  find(type: string, namespace: string | undefined, name: string): KubeObject | undefined {
    return this.#indexed().byName.get(`${type}/${namespace ?? ''}/${name}`);
  }

  namespaceOf({ namespace }: { namespace?: string }): KubeObject | undefined {
    return namespace ? this.find('Namespace', undefined, namespace) : undefined;
  }

  inNamespace(name: string): KubeObject[] {
    const index = this.#indexed();
    index.byNamespace ??= Map.groupBy(this.all, ({ namespace }) => namespace);
    return index.byNamespace.get(name) ?? [];
  }

  ownersOf(object: KubeObject): KubeObject[] {
    return object.owners.flatMap(({ uid }) => this.#byUid.get(uid) ?? []);
  }

  childrenOf(object: KubeObject): KubeObject[] {
    return this.#indexed().byOwner.get(object.uid) ?? [];
  }

  /** Everything that the garbage collector would take with it. */
  descendantsOf(object: KubeObject): KubeObject[] {
    return reachable(object, (found) => this.childrenOf(found));
  }

  /** Nearest first. */
  ancestorsOf(object: KubeObject): KubeObject[] {
    return reachable(object, (found) => this.ownersOf(found));
  }

  serves(type: string): boolean {
    return this.kinds.some((kind) => kind.type === type);
  }

  /** Whether what `ofType` gives for these is all that the cluster has. */
  knowsAll(...types: string[]): boolean {
    return types.every(
      (type) => this.readInFull.has(type) || (!this.serves(type) && !this.hides(type)),
    );
  }

  mightHide({ kind, apiVersion = '' }: { kind: string; apiVersion?: string }): boolean {
    return this.hides(typeOf(kind, groupOf(apiVersion)));
  }

  /** Whether objects of this type could exist without having been listed. */
  hides(type: string): boolean {
    const group = type.slice(type.indexOf('.') + 1);
    return this.gaps.some(({ what }) => what === type || groupOf(what) === group);
  }

  #indexed(): Index {
    if (this.#index) return this.#index;
    const objects = this.all;
    const byOwner = new Map<string, KubeObject[]>();
    for (const object of objects) {
      for (const { uid } of object.owners) {
        if (!byOwner.get(uid)?.push(object)) byOwner.set(uid, [object]);
      }
    }
    this.#index = {
      byOwner,
      byType: Map.groupBy(objects, ({ type }) => type),
      byName: new Map(objects.map((o) => [`${o.type}/${o.namespace ?? ''}/${o.name}`, o])),
    };
    return this.#index;
  }
}

/**
 * A reading with a body is never replaced by one without. OpenShift serves some objects under a
 * second kind, such as a Namespace as a Project, and the rules know only the built-in one.
 */
function supersedes(object: KubeObject, known: KubeObject): boolean {
  if (object.type === known.type) return !!object.body || !known.body;
  return isCustom(object) === isCustom(known) ? object.type < known.type : isCustom(known);
}

function reachable(start: KubeObject, next: (object: KubeObject) => KubeObject[]): KubeObject[] {
  const found = new Set([start]);
  for (const object of found) for (const other of next(object)) found.add(other);
  return [...found].slice(1);
}
