import type { Inventory } from '../kubernetes/inventory.ts';
import { isCustom, LEASE, RBAC_TYPES, SERVER_TYPES } from '../kubernetes/kinds.ts';
import { field, textAt, type KubeObject } from '../kubernetes/object.ts';
import {
  allowsUpdate,
  grantsIn,
  isHeldBy,
  namesKind,
  reaches,
  type Grant,
} from '../kubernetes/rbac.ts';
import { accountOf, aliasesOf, serversIn } from '../kubernetes/workloads.ts';
import { describe } from '../resource.ts';
import { matchesPattern } from '../text.ts';
import type { CatalogueEntry } from './catalogue.ts';
import { runsEntry, type Catalogue } from './finalizers.ts';

/** Everything that the cluster says about who holds a finalizer. */
export interface Identity {
  entry?: CatalogueEntry;
  /** The field manager that added the finalizer, where its name means something. */
  manager?: string;
  workloads: KubeObject[];
  /** Those of `workloads` that RBAC lets update the object; undefined when RBAC is unreadable. */
  permitted?: KubeObject[];
  leases: { lease: KubeObject; fresh: boolean; ageMs: number }[];
  /** Grants on exactly this kind whose ServiceAccount runs nothing. */
  idleGrants: Grant[];
  /** Whether any workload at all, even through a wildcard, may update the object. */
  anyonePermitted: boolean;
  /** Whether workloads and Leases could all be listed, so that an absence means something. */
  complete: boolean;
  evidence: string[];
}

/** Default user agents and deployment tools: they write objects, but hold no finalizer of theirs. */
const ANONYMOUS =
  /^(kubectl.*|helm|unwind|manager|main|node.*|undici|unknown|Go-http-client|OpenAPI-Generator|python.*|curl|Terraform|HashiCorp|pulumi.*|before-first-apply|argocd-controller|kustomize-controller|)$/i;

/** The field manager that added the finalizer, where its name means something. */
export function managerOf({ writers }: KubeObject, finalizer: string): string | undefined {
  const writer = writers.find(({ finalizers }) => finalizers.includes(finalizer));
  return writer && !ANONYMOUS.test(writer.manager) ? writer.manager : undefined;
}

/** Works out which controller serves an object, once for each finalizer, kind and namespace. */
export class Controllers {
  readonly inventory: Inventory;
  readonly catalogue: Catalogue;
  readonly #known = new Map<string, Identity>();
  #servers?: KubeObject[];
  #grants?: Grant[];

  /** `among` takes the place of the inventory's workloads and RBAC, for a caller that has an index. */
  constructor(
    inventory: Inventory,
    catalogue: Catalogue,
    among?: { servers: KubeObject[]; grants: Grant[] },
  ) {
    this.inventory = inventory;
    this.catalogue = catalogue;
    this.#servers = among?.servers;
    this.#grants = among?.grants;
  }

  get servers(): KubeObject[] {
    return (this.#servers ??= serversIn(this.inventory));
  }

  get grants(): Grant[] {
    return (this.#grants ??= grantsIn(this.inventory));
  }

  /** With no finalizer, it finds whoever reconciles a custom resource. */
  identify(object: KubeObject, finalizer = ''): Identity {
    const manager = managerOf(object, finalizer);
    const key = [finalizer, object.type, object.namespace, manager].join(' ');
    const identity = this.#known.get(key) ?? this.#investigate(object, finalizer, manager);
    this.#known.set(key, identity);
    return identity;
  }

  #investigate(object: KubeObject, finalizer: string, manager?: string): Identity {
    const entry = this.catalogue.entryFor(finalizer, object.kind);
    const allowing = this.grants.filter((grant) => allowsUpdate(grant, object));
    const forKind = isCustom(object) ? this.grants.filter((grant) => namesKind(grant, object)) : [];
    const holds = (grants: Grant[], workload: KubeObject) =>
      grants.some((grant) => isHeldBy(grant, accountOf(workload)));
    const granted = forKind.filter((grant) => reaches(grant, object));

    const evidenceFor = (workload: KubeObject): string | undefined => {
      const permitted = holds(allowing, workload);
      // Another environment's copy of the same operator serves only its own namespace.
      if (!permitted && workload.namespace !== object.namespace && holds(forKind, workload))
        return undefined;
      if (entry && runsEntry(workload, entry)) return `runs ${entry.name}`;
      if (entry && !entry.namesVary) return undefined;
      const aliases = aliasesOf(workload);
      if (manager && aliases.includes(manager)) return 'has the name of the manager that added it';
      if (holds(granted, workload)) return `has RBAC for ${object.plural}.${object.group}`;
      const named = aliases.some((alias) => isNamedFor(alias, object, finalizer));
      return named && (permitted || finalizer) ? 'is named for it' : undefined;
    };
    const candidates = this.servers.flatMap((workload) => {
      const evidence = evidenceFor(workload);
      return evidence ? [{ workload, evidence }] : [];
    });
    const workloads = candidates.map(({ workload }) => workload);
    const idleGrants = granted.filter(
      (grant) => !this.servers.some((server) => isHeldBy(grant, accountOf(server))),
    );
    const names = [manager, ...idleGrants.map(({ account }) => account.split('/')[1])];
    return {
      entry,
      manager,
      workloads,
      permitted: this.inventory.knowsAll(...RBAC_TYPES)
        ? workloads.filter((workload) => holds(allowing, workload))
        : undefined,
      leases: this.#leases(entry, [...names, ...workloads.map(({ name }) => name)]),
      idleGrants,
      anyonePermitted: this.servers.some((server) => holds(allowing, server)),
      complete: this.inventory.knowsAll(...SERVER_TYPES, LEASE),
      evidence: [
        ...(entry ? [`The catalogue gives ${finalizer} to ${entry.name}.`] : []),
        ...(manager ? [`managedFields show that "${manager}" added the finalizer.`] : []),
        ...candidates.map(({ workload, evidence }) => `${describe(workload)} ${evidence}.`),
      ],
    };
  }

  #leases(entry: CatalogueEntry | undefined, names: (string | undefined)[]): Identity['leases'] {
    const isIts = (lease: KubeObject) =>
      entry && !entry.namesVary
        ? entry.leases?.some((pattern) => matchesPattern(lease.name, pattern))
        : [lease.name, textAt(lease, 'spec.holderIdentity')].some((text) =>
            names.some((name) => name && name !== 'default' && text?.startsWith(name)),
          );
    return this.inventory
      .ofType(LEASE)
      .filter(isIts)
      .map((lease) => {
        const ageMs =
          this.inventory.now - Date.parse(textAt(lease, 'spec.renewTime') ?? lease.createdAt);
        // Twice its term, since the holder stamps it with its own clock.
        const termMs = 2000 * (field<number>(lease, 'spec.leaseDurationSeconds') ?? 15);
        return { lease, ageMs, fresh: ageMs <= termMs && !!textAt(lease, 'spec.holderIdentity') };
      });
  }
}

/** `widget-operator` for a Widget, or for the finalizer `widget.example.com/cleanup`. */
export function isNamedFor(
  alias: string,
  object: Pick<KubeObject, 'kind' | 'group'>,
  finalizer: string,
): boolean {
  const [, subject] = /^(.+?)s?-(?:operator|controller)(?:-manager)?$/.exec(alias) ?? [];
  const topics = [
    finalizer.split(/[./]/)[0],
    ...(isCustom(object) ? [object.kind, object.group.split('.')[0]] : []),
  ];
  return (
    finalizer.endsWith(`/${alias}`) ||
    (!!subject && topics.some((topic) => topic?.toLowerCase().replace(/s$/, '') === subject))
  );
}
