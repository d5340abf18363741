// A chart often has cluster-scoped RBAC and webhooks. Those that serve only the environment are part of it.
import { isMarkedBy, readManagers } from '../gitops/managers.ts';
import {
  CLUSTER_ROLE,
  CLUSTER_ROLE_BINDING,
  ROLE_BINDING,
  WEBHOOK_TYPES,
} from '../kubernetes/kinds.ts';
import { listAt, nameKey, type KubeObject } from '../kubernetes/object.ts';
import { roleRefOf } from '../kubernetes/rbac.ts';
import { webhooksOf } from '../kubernetes/webhooks.ts';
import { hasProtection } from '../protection.ts';
import { criticalAs } from './critical.ts';
import type { Environment } from './environment.ts';
import { keepSettingInMetadata } from './evidence/keep-settings.ts';
import { involvedManagers } from './involvement.ts';
import type { Scope } from './scope.ts';

/** What to add to a new scope. It is recorded there, because the proof goes when the manager does. */
export function deployedClusterObjects(env: Environment): Scope['objects'] {
  const deployed = deployedOnlyByOwnManagers(env).filter(
    (object) =>
      !env.has(object) &&
      !criticalAs(object) &&
      !hasProtection('protect', object.labels, object.annotations),
  );
  const serving = deployed.filter((object) => pointsOnlyInto(object, env));
  const roles = deployed.filter(({ type, name }) => {
    if (type !== CLUSTER_ROLE) return false;
    const bindings = env.inventory
      .ofType(ROLE_BINDING, CLUSTER_ROLE_BINDING)
      .filter((binding) => roleRefOf(binding).type === type && roleRefOf(binding).name === name);
    return allOf(bindings, (binding) => env.has(binding) || serving.includes(binding));
  });
  return [...serving, ...roles].map((object) => ({ uid: object.uid, key: nameKey(object) }));
}

/** It relies on the status of managers in gitops.namespaces, which tenants cannot write. */
function deployedOnlyByOwnManagers(env: Environment): KubeObject[] {
  const { inventory, policy } = env;
  const own = new Set(
    involvedManagers(env)
      .filter(({ dedicated, manager }) => dedicated && manager.certainlyLocal)
      .filter(({ manager }) => manager.hasInventory && !keepSettingInMetadata(manager.object))
      .map(({ manager }) => manager.object)
      .filter(({ namespace = '' }) => policy.cluster.gitops?.namespaces.includes(namespace)),
  );
  if (own.size === 0 || !env.removesEverything) return [];
  const [ours, others] = [new Set<KubeObject>(), new Set<KubeObject>()];
  for (const { object, remote, deployed } of readManagers(inventory, policy.server)) {
    for (const { type, namespace, name, unwanted } of remote ? [] : deployed) {
      const found = !namespace && !unwanted && inventory.find(type, undefined, name);
      if (!found) continue;
      if (!own.has(object)) others.add(found);
      // A pull request can name any object, and the status lists it even if it was never applied.
      else if (isMarkedBy(object, found)) ours.add(found);
    }
  }
  return [...ours.difference(others)];
}

function pointsOnlyInto(object: KubeObject, { names }: Environment): boolean {
  if (WEBHOOK_TYPES.includes(object.type))
    return allOf(webhooksOf(object), ({ clientConfig }) =>
      names.has(clientConfig.service?.namespace ?? ''),
    );
  return (
    object.type === CLUSTER_ROLE_BINDING &&
    allOf(
      listAt<{ kind: string; namespace?: string }>(object, 'subjects'),
      ({ kind, namespace = '' }) => kind === 'ServiceAccount' && names.has(namespace),
    )
  );
}

/** What points at nothing proves nothing. */
function allOf<T>(items: T[], isOurs: (item: T) => boolean): boolean {
  return items.length > 0 && items.every(isOurs);
}
