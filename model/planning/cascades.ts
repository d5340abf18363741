// Follows a delete to everything that the garbage collector or a controller deletes with it.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { CRD, resourceName } from '../kubernetes/kinds.ts';
import { isClusterObject, type KubeObject } from '../kubernetes/object.ts';
import { CASCADES, type Cascade } from '../operators/cascades.ts';
import { valuesAt } from '../operators/field-paths.ts';
import { describe } from '../resource.ts';
import type { Environment } from './environment.ts';
import { Links } from './links.ts';

/** Something that is not a member of the environment, and would be deleted with one. */
export interface Dependent {
  object: KubeObject;
  /** The object whose deletion takes it along: a member, or another dependent. */
  source: KubeObject;
  reason: string;
  /** It was made for the environment. Otherwise it is someone else's to lose. */
  own: boolean;
}

const NONE: Dependent[] = [];

export class Cascades {
  readonly #env: Environment;
  readonly #links: Links<Cascade>;
  readonly #dependents = new Map<KubeObject, Dependent[]>();
  #all?: Dependent[];
  #sources?: Map<KubeObject, { source: KubeObject }[]>;

  constructor(env: Environment) {
    this.#env = env;
    this.#links = new Links(CASCADES, env.inventory);
  }

  /** All that goes with a member, nearest first. Other members are left out: they have their own. */
  from(member: KubeObject): Dependent[] {
    const known = this.#dependents.get(member);
    if (known) return known;
    // Nearly every object takes nothing along.
    if (this.#env.inventory.childrenOf(member).length + this.linkedTo(member).length === 0) {
      this.#dependents.set(member, NONE);
      return NONE;
    }
    const reached = new Map([[member, true]]);
    const found: Dependent[] = [];
    for (const [source, sourceIsOwn] of reached) {
      for (const dependent of this.#direct(source, reached)) {
        if (reached.has(dependent.object) || this.#env.has(dependent.object)) continue;
        const own = sourceIsOwn && dependent.own;
        reached.set(dependent.object, own);
        found.push({ ...dependent, own });
      }
    }
    this.#dependents.set(member, found);
    return found;
  }

  /** All that goes with any member. */
  get all(): Dependent[] {
    return (this.#all ??= this.#env.members.flatMap((member) => this.from(member)));
  }

  /** What a controller deletes with it where no owner reference shows that, members included. */
  linkedTo(source: KubeObject): KubeObject[] {
    return this.#links.from(source).map(({ object }) => object);
  }

  /** The members whose deletion makes a controller delete this one. */
  sourcesOf(object: KubeObject): KubeObject[] {
    this.#sources ??= Map.groupBy(
      this.#env.members.flatMap((source) =>
        this.linkedTo(source).map((target) => ({ source, target })),
      ),
      ({ target }) => target,
    );
    return this.#sources.get(object)?.map(({ source }) => source) ?? [];
  }

  /** The namespaces in which its controller deletes things that only the object itself names. */
  namespacesNamedBy(source: KubeObject): string[] {
    return this.#links.entriesFor(source).flatMap(({ listedAt, link, alsoEqual }) =>
      listedAt
        ? valuesAt(source, `${listedAt}.namespace`)
        : Object.keys({ ...link, ...alsoEqual })
            .filter((path) => /\.namespace\b/.test(path))
            .flatMap((path) => valuesAt(source, path)),
    );
  }

  #direct(source: KubeObject, reached: Map<KubeObject, unknown>): Dependent[] {
    const env = this.#env;
    const isMember = env.has(source);
    const linked = this.#links.from(source).map(({ object, entry: cascade }) => ({
      object,
      source,
      reason: `${describe(object)} is deleted with ${describe(source)}, by ${cascade.controller}.`,
      own:
        !!cascade.dedicated ||
        (isClusterObject(object) && (!!cascade.proof || env.isHomeOf(object))),
    }));
    const children = env.inventory
      .childrenOf(source)
      .filter((child) => !env.has(child) && (!isMember || cannotRelease(source, child)))
      .filter((child) =>
        env.inventory.ownersOf(child).every((owner) => reached.has(owner) || env.has(owner)),
      )
      .map((object) => ({
        object,
        source,
        reason: `${describe(object)} is deleted with its owner, ${describe(source)}.`,
        // A managed resource keeps its connection details in a Secret in the operator's namespace.
        own:
          isClusterObject(object) ||
          (isClusterObject(source)
            ? object.type === 'Secret'
            : !!source.namespace && object.namespace === source.namespace),
      }));
    const contents = (isMember ? [] : this.#contentsOf(source)).map((object) => ({
      object,
      source,
      reason: `${describe(object)} is deleted with ${describe(source)}.`,
      own: false,
    }));
    return [...linked, ...children, ...contents];
  }

  #contentsOf({ type, name }: KubeObject): KubeObject[] {
    const { inventory } = this.#env;
    if (type === 'Namespace') return inventory.inNamespace(name);
    const kinds = type === CRD ? inventory.kinds : [];
    return kinds
      .filter((kind) => name === resourceName(kind))
      .flatMap((kind) => inventory.ofType(kind.type));
  }
}

/** Messages name a namespace, and not each thing in it. */
export function isContentOf({ object, source }: Pick<Dependent, 'object' | 'source'>): boolean {
  return source.type === 'Namespace' && object.namespace === source.name;
}

/**
 * A member with a step of its own is deleted without its outside children. That is no use once it
 * is going, or where a finalizer may delete them anyway. A namespace's are always followed.
 */
function cannotRelease(owner: KubeObject, child: KubeObject): boolean {
  if (owner.namespace) return hasControllerFinalizer(owner) && child.type === 'Namespace';
  return owner.type === 'Namespace' || !!owner.deletedAt;
}
