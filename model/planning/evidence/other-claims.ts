// An object's own labels and annotations can give it to someone else. That outweighs a selector.
import { APPLICATION, readManagers, type Deployed } from '../../gitops/managers.ts';
import type { Inventory } from '../../kubernetes/inventory.ts';
import { helmReleaseOf, listAt, type KubeObject } from '../../kubernetes/object.ts';
import { describe } from '../../resource.ts';
import { matchesSelector, parseSelector } from '../../selector.ts';
import { namedNamespaces, type Spec } from '../../spec.ts';
import { homesOf } from '../homes.ts';

interface Claimant {
  spec: Spec;
  names: Set<string>;
  inventory: Inventory;
  policy: { server?: string };
}

type Release = NonNullable<ReturnType<typeof helmReleaseOf>>;

const SO = 'so it is not part of the environment, although the selector matches it.';
const SO_UNSELECTED = 'so it is not part of the environment.';

export function otherClaimOn(object: KubeObject, env: Claimant): string | undefined {
  const { spec, names, inventory } = env;
  if (object.type === 'Namespace')
    return isSelected(object, spec) ? otherClaimOnNamespace(object, spec, inventory) : undefined;

  const release = helmReleaseOf(object);
  // A pipeline may keep each preview's release in a namespace of its own, under the preview's name.
  if (release && !names.has(release.namespace)) {
    const isOurs = names.has(release.name) && madeOneOf(release, [...names], inventory);
    return isOurs ? undefined : byRelease(release);
  }
  const so = isSelected(object, spec) ? SO : SO_UNSELECTED;
  const home = homesOf(object).find(
    ({ namespace }) => !names.has(namespace) && inventory.find('Namespace', undefined, namespace),
  );
  if (home) return `Its metadata says that it was made for the namespace ${home.namespace}, ${so}`;

  const manager = managersOfOthers(env).get(`${object.type}/${object.name}`);
  return manager && `${describe(manager)} deployed it for other namespaces, ${so}`;
}

/** Where a spec names its namespaces, a selector adds none that another release has made. */
export function otherClaimOnNamespace(
  namespace: KubeObject,
  spec: Spec,
  inventory: Inventory,
): string | undefined {
  const named = namedNamespaces(spec);
  const release = helmReleaseOf(namespace);
  const isOthers =
    release &&
    named.length > 0 &&
    !named.includes(namespace.name) &&
    !named.includes(release.namespace) &&
    !madeOneOf(release, named, inventory);
  return isOthers ? byRelease(release) : undefined;
}

function madeOneOf(release: Release, names: string[], inventory: Inventory): boolean {
  return names.some((namespace) => {
    const object = inventory.namespaceOf({ namespace });
    const maker = object && helmReleaseOf(object);
    return maker?.namespace === release.namespace && maker.name === release.name;
  });
}

function isSelected({ labels }: KubeObject, { selector }: Spec): boolean {
  return !!selector && matchesSelector(labels, { matchExpressions: parseSelector(selector) });
}

function byRelease({ namespace, name }: Release): string {
  return `It belongs to the Helm release ${name} in the namespace ${namespace}, ${SO}`;
}

const known = new WeakMap<Claimant, Map<string, KubeObject>>();

/** For each cluster-scoped object, the manager that deployed it and deploys only into other namespaces. */
function managersOfOthers(env: Claimant): Map<string, KubeObject> {
  const namespaceOf = ({ type, name, namespace }: Deployed) =>
    type === 'Namespace' ? name : namespace;
  const managers =
    known.get(env) ??
    new Map(
      readManagers(env.inventory, env.policy.server).flatMap(
        ({ object, remote, deployed, targetNamespace = '' }) => {
          // Until an Application has a status, only its destination says whom it serves.
          const unsynced =
            object.type === APPLICATION && listAt(object, 'status.resources').length === 0;
          const namespaces = deployed.flatMap((item) => namespaceOf(item) ?? []);
          const servesOnlyOthers =
            !remote &&
            (namespaces.length > 0 || (unsynced && targetNamespace !== '')) &&
            ![object.namespace ?? '', targetNamespace, ...namespaces].some((name) =>
              env.names.has(name),
            );
          return (servesOnlyOthers ? deployed : [])
            .filter(({ namespace }) => !namespace)
            .map(({ type, name }) => [`${type}/${name}`, object] as const);
        },
      ),
    );
  known.set(env, managers);
  return managers;
}
