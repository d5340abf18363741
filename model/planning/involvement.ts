import { hasFixedInputs } from '../gitops/generators.ts';
import {
  APPLICATION_SET,
  MANAGER_TYPES,
  readManagers,
  RESOURCE_SET,
  type Deployed,
  type Manager,
} from '../gitops/managers.ts';
import { groupOf, typeOf } from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { valuesAt } from '../operators/field-paths.ts';
import type { Environment } from './environment.ts';

export interface Involvement {
  manager: Manager;
  /** It serves this environment and no other. */
  dedicated: boolean;
  /** Its source still has something of the environment's. */
  wantsIt: boolean;
  /** What it deployed of the environment's, other managers included. */
  ours: Deployed[];
}

const known = new WeakMap<Environment, Involvement[]>();

/** The managers that deploy into the environment or live in it, then theirs, and so on upward. */
export function involvedManagers(env: Environment): Involvement[] {
  const involved = known.get(env) ?? search(env);
  known.set(env, involved);
  return involved;
}

/**
 * `pr-1`, `shop-pr-1` and `pr-1-root` are named for pr-1, and `pr-12` is not. A label's value or a
 * folder of its source does as well. This proves nothing, and only adds to what its status must show.
 */
export function isNamedFor(manager: KubeObject, { names, spec }: Environment): boolean {
  const contains = (whole: string, part: string) => `-${whole}-`.includes(`-${part}-`);
  // Whoever asks chooses the spec's name, so it counts only if the namespaces bear it too.
  const isBorne = [...names].every((each) => contains(each, spec.name));
  const paths = ['spec.source.path', 'spec.sources.path', 'spec.path'].flatMap((path) =>
    valuesAt(manager, path),
  );
  const words = [...Object.values(manager.labels), ...paths.flatMap((path) => path.split('/'))];
  return [...names, ...(isBorne ? [spec.name] : [])].some(
    (each) => contains(manager.name, each) || words.includes(each),
  );
}

function search(env: Environment): Involvement[] {
  const { inventory } = env;
  // Whoever deletes a namespace may well want its manager to deploy it again.
  const managers = readManagers(inventory, env.policy.server).filter(
    ({ object }) => !env.spec.terminating || env.has(object),
  );
  const found = new Map<KubeObject, Involvement>();
  const wasOurs = managersToDelete(env);
  const isOurs = ({ type, namespace, name }: Deployed) => {
    if (env.names.has((type === 'Namespace' ? name : namespace) ?? '')) return true;
    const object = inventory.find(type, namespace, name);
    return object
      ? env.has(object) || !!found.get(object)?.dedicated
      : wasOurs.has(`${type}/${namespace}/${name}`);
  };
  for (let changed = true; changed;) {
    changed = false;
    for (const manager of managers) {
      const { object, remote, targetNamespace, deployed } = manager;
      const aimed = !remote && env.names.has(targetNamespace ?? '');
      const ours = remote ? [] : deployed.filter(isOurs);
      if (!env.has(object) && !aimed && ours.length === 0) continue;
      // Anyone can make Argo CD list an object as left over, so only what the source has counts.
      const wanted = deployed.filter(({ unwanted }) => !unwanted);
      // Cluster-scoped extras are usual for one application; a second namespace is someone else's.
      const servesOthers = wanted.some(
        (item) => (item.namespace ?? item.type === 'Namespace') && !isOurs(item),
      );
      const wantsIt = ours.some(({ unwanted }) => !unwanted) || (aimed && deployed.length === 0);
      // An app of apps that has let its last child go is still the parent of the next one.
      const dedicated =
        env.has(object) || (!servesOthers && (aimed || wantsIt) && !isGenerator(object, env));
      changed ||= found.get(object)?.dedicated !== dedicated;
      found.set(object, { manager, dedicated, wantsIt, ours });
    }
  }
  return [...found.values()];
}

/** It is meant for later environments too, even while this is its only one. */
function isGenerator(object: KubeObject, env: Environment): boolean {
  if (object.type === RESOURCE_SET) return !hasFixedInputs(object) || !isNamedFor(object, env);
  return object.type === APPLICATION_SET && !hasFixedInputs(object);
}

/** A parent goes on listing a child that this teardown has deleted, and is tied to it by nothing else. */
function managersToDelete({ history }: Environment): Set<string> {
  const keys = new Set<string>();
  for (const { kind, apiVersion = '', namespace, name } of history.toDelete.values()) {
    const type = typeOf(kind, groupOf(apiVersion));
    if (MANAGER_TYPES.includes(type)) keys.add(`${type}/${namespace}/${name}`);
  }
  return keys;
}
