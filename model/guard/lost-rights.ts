// What a ServiceAccount could no longer do, once a role or a binding is gone.
import { listAt, type KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy, roleRefOf, type Rule } from '../kubernetes/rbac.ts';
import { keyOf, type ControllerIndex } from './controller-index.ts';

export interface Right {
  /** Undefined for the whole cluster. */
  namespace?: string;
  group: string;
  resource: string;
  verb: string;
  names: string[];
  /** It came to the account by name, and not through a group or an aggregated role such as `view`. */
  direct: boolean;
}

/** The bindings that would grant less without this role or binding. */
export function bindingsThrough(target: KubeObject, index: ControllerIndex): KubeObject[] {
  if (target.kind.endsWith('Binding')) return [index.find(target) ?? target];
  return [target, ...index.aggregating(target)].flatMap((role) => index.bindingsTo(role));
}

/** A right that another binding also gives is not lost, so an upgrade can rename a role. */
export function lostRights(
  account: string,
  target: KubeObject,
  through: KubeObject[],
  index: ControllerIndex,
): Right[] {
  const isTarget = (object: KubeObject) => keyOf(object) === keyOf(target);
  const roleOf = (binding: KubeObject) => index.find(roleRefOf(binding));
  const rulesLeft = (binding: KubeObject): Rule[] => {
    const role = roleOf(binding);
    if (!role || isTarget(binding) || isTarget(role)) return [];
    const sources = affected.has(binding) ? index.aggregatedInto(role) : [role];
    return sources.flatMap((source) => (isTarget(source) ? [] : listAt<Rule>(source, 'rules')));
  };
  const affected = new Set(through);
  const held = index.bindingsOf(account);
  const byNamespace = Map.groupBy(held, ({ namespace }) => namespace);
  const everywhere = byNamespace.get(undefined)?.flatMap(rulesLeft) ?? [];

  return held
    .filter((binding) => affected.has(binding))
    .flatMap((binding) => {
      const { namespace } = binding;
      const role = roleOf(binding);
      const aggregated = !!role && !isTarget(binding) && !isTarget(role);
      const source = aggregated ? target : role;
      const direct = !aggregated && accountsBoundBy(binding).includes(account);
      const local = namespace ? (byNamespace.get(namespace)?.flatMap(rulesLeft) ?? []) : [];
      const left = [...everywhere, ...local];
      return (source ? listAt<Rule>(source, 'rules') : [])
        .flatMap((rule) => rightsIn(rule, namespace, direct))
        .filter((right) => !left.some((rule) => gives(rule, right)));
    });
}

function rightsIn(rule: Rule, namespace: string | undefined, direct: boolean): Right[] {
  const { apiGroups = [], resources = [], verbs, resourceNames: names = [] } = rule;
  return apiGroups.flatMap((group) =>
    resources.flatMap((resource) =>
      verbs.map((verb) => ({ namespace, group, resource, verb, names, direct })),
    ),
  );
}

function gives({ apiGroups, resources, verbs, resourceNames = [] }: Rule, right: Right): boolean {
  const has = (list: string[] = [], item: string) => list.includes('*') || list.includes(item);
  const hasNames =
    resourceNames.length === 0 ||
    (right.names.length > 0 && right.names.every((name) => resourceNames.includes(name)));
  return (
    has(apiGroups, right.group) &&
    has(resources, right.resource) &&
    has(verbs, right.verb) &&
    hasNames
  );
}
