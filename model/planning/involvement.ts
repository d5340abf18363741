import {
  APPLICATION_SET,
  deploysOnlyManagers,
  generatesFromList,
  readManagers,
  type Deployed,
  type Manager,
} from '../gitops/managers.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import type { Environment } from './environment.ts';

export interface Involvement {
  manager: Manager;
  /** It serves this environment and no other. */
  dedicated: boolean;
  /** Its source still has something of the environment's. */
  wantsIt: boolean;
}

const known = new WeakMap<Environment, Involvement[]>();

/** The managers that deploy into the environment or live in it, then theirs, and so on upward. */
export function involvedManagers(env: Environment): Involvement[] {
  const involved = known.get(env) ?? search(env);
  known.set(env, involved);
  return involved;
}

function search(env: Environment): Involvement[] {
  const { inventory } = env;
  // Whoever deletes a namespace may well want its manager to deploy it again.
  const managers = readManagers(inventory, env.policy.server).filter(
    ({ object }) => !env.spec.terminating || env.has(object),
  );
  const found = new Map<KubeObject, Involvement>();
  const isOurs = (deployed: Deployed) => {
    const object = inventory.find(deployed.type, deployed.namespace, deployed.name);
    const namespace = deployed.type === 'Namespace' ? deployed.name : deployed.namespace;
    return (
      env.names.has(namespace ?? '') ||
      (!!object && (env.has(object) || !!found.get(object)?.dedicated))
    );
  };
  for (let changed = true; changed;) {
    changed = false;
    for (const manager of managers) {
      const { object, remote, targetNamespace, deployed } = manager;
      const aimed = !remote && env.names.has(targetNamespace ?? '');
      const ours = remote ? [] : deployed.filter(isOurs);
      if (!env.has(object) && !aimed && ours.length === 0) continue;
      // Cluster-scoped extras are usual for one application; a second namespace is someone else's.
      const servesOthers = deployed.some(
        (item) => (item.namespace ?? item.type === 'Namespace') && !isOurs(item),
      );
      const wantsIt = ours.some(({ unwanted }) => !unwanted) || (aimed && deployed.length === 0);
      // An app of apps that has let its last child go is still the parent of the next one.
      const hasLetGo = !aimed && !wantsIt && deploysOnlyManagers(manager);
      const dedicated =
        env.has(object) ||
        (!servesOthers &&
          !hasLetGo &&
          (object.type !== APPLICATION_SET || generatesFromList(object)));
      changed ||= found.get(object)?.dedicated !== dedicated;
      found.set(object, { manager, dedicated, wantsIt });
    }
  }
  return [...found.values()];
}
