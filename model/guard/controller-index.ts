// Workloads and RBAC, indexed so that a review reads only the few that concern it.
import { CLUSTER_ROLE, SERVER_TYPES, type ApiKind } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';
import {
  accountsBoundBy,
  allowsUpdate,
  grantsOf,
  roleRefOf,
  type Grant,
} from '../kubernetes/rbac.ts';
import { accountOf } from '../kubernetes/workloads.ts';
import { matchesSelector, type LabelSelector } from '../selector.ts';
import { Groups } from './groups.ts';

type Name = Pick<KubeObject, 'type' | 'namespace' | 'name'>;

export function keyOf({ type, namespace = '', name }: Name): string {
  return `${type}/${namespace}/${name}`;
}

/** `namespace/name` of a ServiceAccount, and the two groups through which it can also be bound. */
function subjectsOf(account: string): string[] {
  return [...new Set([account, account.replace(/\/.*/, '/*'), '*/*'])];
}

export class ControllerIndex {
  readonly #objects = new Map<string, KubeObject>();
  readonly #workloadsBySubject = new Groups<string, KubeObject>();
  readonly #bindingsBySubject = new Groups<string, KubeObject>();
  readonly #bindingsByNamespace = new Groups<string | undefined, KubeObject>();
  readonly #bindingsByRole = new Groups<string, KubeObject>();
  readonly #clusterRoles = new Set<KubeObject>();
  readonly #grants = new WeakMap<KubeObject, { role?: KubeObject; grants: Grant[] }>();
  /** By kind. It is emptied whenever a ClusterRole or ClusterRoleBinding changes. */
  readonly #clusterGrants = new Map<string, Grant[]>();

  get size(): number {
    return this.#objects.size;
  }

  set(object: KubeObject): void {
    this.#forget(object);
    this.#objects.set(keyOf(object), object);
    this.#index(object, true);
  }

  /** A replacement of the same name stays. */
  delete(object: KubeObject): void {
    if (this.find(object)?.uid === object.uid) this.#forget(object);
  }

  find(name: Name): KubeObject | undefined {
    return this.#objects.get(keyOf(name));
  }

  /** Whether it, or its namespace, is being deleted. */
  isTerminating({ deletedAt, namespace: name }: KubeObject): boolean {
    return !!(deletedAt ?? (name && this.find({ type: 'Namespace', name })?.deletedAt));
  }

  /** Those that run as the account, which may be a group, and that are not on their way out. */
  workloadsOf(account: string): KubeObject[] {
    return this.#workloadsBySubject.of(account).filter((each) => !this.isTerminating(each));
  }

  bindingsOf(account: string): KubeObject[] {
    return subjectsOf(account).flatMap((subject) => this.#bindingsBySubject.of(subject));
  }

  /** The workload, and those of the things that it needs that are still in the cache. */
  partsOf(workload: KubeObject): KubeObject[] {
    const bindings = this.bindingsOf(accountOf(workload));
    const home = { type: 'Namespace', name: workload.namespace ?? '' };
    const others = [home, ...bindings.map(roleRefOf)].flatMap((name) => this.find(name) ?? []);
    return [workload, ...bindings, ...others];
  }

  bindingsTo(role: Name): KubeObject[] {
    return this.#bindingsByRole.of(keyOf(role));
  }

  /** The ClusterRoles whose rules Kubernetes copies into this one. */
  aggregatedInto(role: KubeObject): KubeObject[] {
    return [...this.#clusterRoles].filter((other) => aggregates(role, other));
  }

  /** The ClusterRoles into which Kubernetes copies this one's rules. */
  aggregating(role: KubeObject): KubeObject[] {
    return role.type === CLUSTER_ROLE
      ? [...this.#clusterRoles].filter((other) => aggregates(other, role))
      : [];
  }

  grantsTo(account: string): Grant[] {
    return this.bindingsOf(account).flatMap((binding) => this.#grantsOf(binding));
  }

  /** Whether the namespace's own bindings let any workload update the kind. */
  letsWorkloadsUpdate(kind: ApiKind, namespace: string | undefined): boolean {
    return this.grantsOn(kind, namespace).some(({ account }) =>
      this.#workloadsBySubject.has(account),
    );
  }

  #grantsOf(binding: KubeObject): Grant[] {
    const role = this.find(roleRefOf(binding));
    const known = this.#grants.get(binding);
    if (known && known.role === role) return known.grants;
    const grants = grantsOf(binding, role);
    this.#grants.set(binding, { role, grants });
    return grants;
  }

  /** The grants to update a kind that this namespace's bindings make, or else the cluster's. */
  grantsOn(kind: ApiKind, namespace?: string): Grant[] {
    const { group, plural, type } = kind;
    const search = () =>
      this.#bindingsByNamespace
        .of(namespace)
        .flatMap((binding) => this.#grantsOf(binding))
        .filter((grant) => allowsUpdate(grant, { group, plural, namespace }));
    if (namespace) return search();
    const grants = this.#clusterGrants.get(type) ?? search();
    this.#clusterGrants.set(type, grants);
    return grants;
  }

  #forget(name: Name): void {
    const known = this.find(name);
    if (known) this.#index(known, false);
    this.#objects.delete(keyOf(name));
  }

  #index(object: KubeObject, present: boolean): void {
    if (object.kind.startsWith('ClusterRole')) this.#clusterGrants.clear();
    if (SERVER_TYPES.includes(object.type)) {
      for (const subject of subjectsOf(accountOf(object)))
        this.#workloadsBySubject.put(subject, object, present);
    } else if (object.kind.endsWith('Binding')) {
      for (const subject of accountsBoundBy(object))
        this.#bindingsBySubject.put(subject, object, present);
      this.#bindingsByNamespace.put(object.namespace, object, present);
      this.#bindingsByRole.put(keyOf(roleRefOf(object)), object, present);
    } else if (object.type === CLUSTER_ROLE) {
      if (present) this.#clusterRoles.add(object);
      else this.#clusterRoles.delete(object);
    }
  }
}

function aggregates(role: KubeObject, part: KubeObject): boolean {
  const selectors = field<LabelSelector[]>(role, 'aggregationRule.clusterRoleSelectors') ?? [];
  return role.name !== part.name && selectors.some((each) => matchesSelector(part.labels, each));
}
