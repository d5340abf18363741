import type { Inventory } from './inventory.ts';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from './kinds.ts';
import { listAt, textAt, type KubeObject } from './object.ts';

export interface Rule {
  apiGroups?: string[];
  resources?: string[];
  resourceNames?: string[];
  verbs: string[];
}

interface Subject {
  kind: string;
  name: string;
  namespace?: string;
}

/** A binding's leave to change objects, which is what removing a finalizer takes. */
export interface Grant {
  /** `namespace/name`, where either part may be `*` for a group of ServiceAccounts. */
  account: string;
  /** Undefined for the whole cluster. */
  namespace?: string;
  rules: Rule[];
  binding: KubeObject;
}

type Target = Pick<KubeObject, 'group' | 'plural' | 'namespace'>;

export function grantsIn(inventory: Inventory): Grant[] {
  return inventory.ofType(ROLE_BINDING, CLUSTER_ROLE_BINDING).flatMap((binding) => {
    const { type, namespace, name } = roleRefOf(binding);
    return grantsOf(binding, inventory.find(type, namespace, name));
  });
}

export function roleRefOf(binding: KubeObject): Pick<KubeObject, 'type' | 'namespace' | 'name'> {
  const name = textAt(binding, 'roleRef.name') ?? '';
  return textAt(binding, 'roleRef.kind') === 'Role'
    ? { type: ROLE, namespace: binding.namespace, name }
    : { type: CLUSTER_ROLE, name };
}

export function grantsOf(binding: KubeObject, role: KubeObject | undefined): Grant[] {
  const rules = (role ? listAt<Rule>(role, 'rules') : []).filter(({ verbs }) =>
    verbs.some((verb) => ['update', 'patch', '*'].includes(verb)),
  );
  if (rules.length === 0) return [];
  return accountsBoundBy(binding).map((account) => ({
    account,
    namespace: binding.namespace,
    rules,
    binding,
  }));
}

export function accountsBoundBy(binding: KubeObject): string[] {
  return listAt<Subject>(binding, 'subjects').flatMap(({ kind, name, namespace }) => {
    if (kind === 'ServiceAccount') return `${namespace ?? binding.namespace}/${name}`;
    if (name === 'system:authenticated' || name === 'system:serviceaccounts') return '*/*';
    const [, inNamespace, account = '*'] =
      /^system:serviceaccounts?:([^:]+)(?::(.+))?$/.exec(name) ?? [];
    return inNamespace ? `${inNamespace}/${account}` : [];
  });
}

export function isHeldBy({ account: holder }: Grant, account: string): boolean {
  return holder === account || holder === '*/*' || holder === account.replace(/\/.*/, '/*');
}

export function allowsUpdate(grant: Grant, target: Target): boolean {
  return reaches(grant, target) && grant.rules.some((rule) => covers(rule, target, ['*']));
}

/** A wildcard says nothing about what an account is for. Naming a custom API group does. */
export function namesKind(grant: Grant, target: Target): boolean {
  return grant.rules.some((rule) => covers(rule, target, []));
}

export function reaches(grant: Grant, target: Target): boolean {
  return grant.namespace === undefined || grant.namespace === target.namespace;
}

function covers({ apiGroups = [], resources = [] }: Rule, target: Target, also: string[]): boolean {
  return (
    apiGroups.some((group) => group === target.group || also.includes(group)) &&
    resources.some((resource) => resource === target.plural || resource === '*')
  );
}
