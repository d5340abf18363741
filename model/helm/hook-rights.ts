// Which rights a hook may be given. The API server's own check would compare them with Unwind's.
import { z } from 'zod';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../kubernetes/kinds.ts';
import { textAt, type KubeObject } from '../kubernetes/object.ts';
import { accountsBoundBy } from '../kubernetes/rbac.ts';
import type { Environment } from '../planning/environment.ts';
import { shorten } from '../text.ts';
import { isBeyondNamespaces } from './ownership.ts';
import type { Release } from './releases.ts';

const Words = z
  .array(z.string())
  .max(100)
  .nullish()
  .transform((words) => words ?? []);
const Rules = z
  .array(z.object({ apiGroups: Words, resources: Words, verbs: Words, resourceNames: Words }))
  .max(200)
  .nullish();
export type Rule = NonNullable<z.infer<typeof Rules>>[number];

/** One verb on one resource. Any part may be `*`. */
export interface Right {
  verb: string;
  group: string;
  resource: string;
  /** Empty for every object. */
  names: string[];
}

const MOST_RIGHTS = 2000;
const READS = ['get', 'list', 'watch'];
const DELETES = ['delete', 'deletecollection'];
const WRITES = ['create', 'update', 'patch'];

/** Writing these starts nothing, and reaches nothing beyond the namespace. */
const INERT = /^(|events\.k8s\.io|coordination\.k8s\.io) (configmaps|events|leases)$/;
/** These confine the namespace. A Role can grant rights on its own Namespace, too. */
const CONFINING = /^(namespaces|resourcequotas|limitranges|.*policies|peerauthentications)$/;

/** Undefined if they are malformed, or too many to check. */
export function rulesIn(role: Record<string, unknown> | undefined): Rule[] | undefined {
  const { success, data } = Rules.safeParse(role?.rules);
  const size = data?.reduce(
    (sum, { apiGroups, resources, verbs }) =>
      sum + apiGroups.length * resources.length * verbs.length,
    0,
  );
  return role && success && (size ?? 0) <= MOST_RIGHTS ? (data ?? []) : undefined;
}

export function rightsIn(rules: Rule[]): Right[] {
  return rules.flatMap(({ apiGroups, resources, verbs, resourceNames: names }) =>
    apiGroups.flatMap((group) =>
      resources.flatMap((resource) => verbs.map((verb) => ({ verb, group, resource, names }))),
    ),
  );
}

export function describeRight({ verb, group, resource }: Right): string {
  return shorten(`${verb} on ${resource}${group ? `.${group}` : ''}`, 200);
}

/** Whether it is enough to clean up in a namespace, and leads to no other right. */
export function isForCleanup({ verb, group, resource }: Right, writesSecrets: boolean): boolean {
  const [name = '', subresource] = resource.split('/');
  if (name === '*') return false;
  // Whoever may write a Secret may have a token for any ServiceAccount beside it.
  const isWritable =
    subresource === 'scale' ||
    INERT.test(`${group} ${resource}`) ||
    (writesSecrets && group === '' && resource === 'secrets');
  if (isWritable) return ['*', ...READS, ...DELETES, ...WRITES].includes(verb);
  // `get` is enough to use exec, attach and proxy.
  if (subresource !== undefined)
    return ['log', 'status'].includes(subresource) && READS.includes(verb);
  return READS.includes(verb) || (DELETES.includes(verb) && !CONFINING.test(name));
}

export function isGrantedBy(rules: Rule[], { verb, group, resource, names }: Right): boolean {
  const has = (list: string[], item: string) => list.includes('*') || list.includes(item);
  return rules.some(
    ({ apiGroups, resources, verbs, resourceNames }) =>
      has(verbs, verb) &&
      has(apiGroups, group) &&
      has(resources, resource) &&
      (resourceNames.length === 0 ||
        (names.length > 0 && names.every((name) => resourceNames.includes(name)))),
  );
}

export function couldDelete({ verb, group, resource, names }: Right, object: KubeObject): boolean {
  return (
    ['*', ...DELETES].includes(verb) &&
    ['*', object.group].includes(group) &&
    ['*', object.plural].includes(resource) &&
    (names.length === 0 || names.includes(object.name))
  );
}

export function roleOf(binding: KubeObject, { inventory }: Environment): KubeObject | undefined {
  const name = textAt(binding, 'roleRef.name') ?? '';
  return textAt(binding, 'roleRef.kind') === 'Role'
    ? inventory.find(ROLE, binding.namespace, name)
    : inventory.find(CLUSTER_ROLE, undefined, name);
}

/** A binding that is not the release's, and lets the account change things or read Secrets outside the environment. */
export function outsideBindingOf(account: string, release: Release, env: Environment) {
  const holders = [account, account.replace(/\/.*/, '/*')];
  const isHarmless = ({ verb, group, resource }: Right) =>
    verb === 'use' ||
    group === 'authentication.k8s.io' ||
    group === 'authorization.k8s.io' ||
    (READS.includes(verb) && !/^(\*|secrets)$|\/(exec|attach|proxy|portforward)$/.test(resource));
  return env.inventory
    .ofType(CLUSTER_ROLE_BINDING, ROLE_BINDING)
    .filter((binding) => isBeyondNamespaces(binding, env) && !release.objects.includes(binding))
    .filter((binding) => accountsBoundBy(binding).some((holder) => holders.includes(holder)))
    .find((binding) => {
      const role = roleOf(binding, env);
      if (!role) return !env.inventory.knowsAll(ROLE, CLUSTER_ROLE);
      const rules = rulesIn(role.body);
      return !rules || !rightsIn(rules).every(isHarmless);
    });
}
