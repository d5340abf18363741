// What planning needs to know about the rest of the cluster. Each answer can raise new questions.
import { hasControllerFinalizer } from '../controllers/finalizers.ts';
import { HELM_RELEASE, MANAGER_TYPES } from '../gitops/managers.ts';
import { ADMISSION_POLICY_TYPES } from '../kubernetes/admission-policies.ts';
import { EXPOSURE_TYPES } from '../kubernetes/exposures.ts';
import {
  API_SERVICE,
  CRD,
  INGRESS,
  INGRESS_CLASS,
  isCustom,
  LEASE,
  RBAC_TYPES,
  SERVER_TYPES,
  STORAGE_CLASS,
  WEBHOOK_TYPES,
  WORKLOAD_TYPES,
  type ApiKind,
} from '../kubernetes/kinds.ts';
import type { KubeObject } from '../kubernetes/object.ts';
import { failClosedWebhooks } from '../kubernetes/webhooks.ts';
import type { Environment } from './environment.ts';
import { involvedManagers } from './involvement.ts';
import { backedByEnvironment, mayBeDeleted, possibleSharedControllers } from './evidence/hosted.ts';
import { markOn } from './keeping.ts';
import { isUnboundClaim } from './unbound-claims.ts';
import { typesThatUse } from './evidence/class-users.ts';

const ALWAYS_IN_FULL = new Set([
  ...WORKLOAD_TYPES,
  ...WEBHOOK_TYPES,
  ...ADMISSION_POLICY_TYPES,
  ...EXPOSURE_TYPES,
  API_SERVICE,
  'Namespace',
  'PersistentVolume',
  'PersistentVolumeClaim',
]);

/** For every other kind, a listing of metadata comes first. */
export function isAlwaysReadInFull({ type }: ApiKind): boolean {
  return ALWAYS_IN_FULL.has(type);
}

/** Whether its spec or status matters: what it uses, or why it is stuck. */
export function needsBody(object: KubeObject): boolean {
  return isCustom(object) && (hasControllerFinalizer(object) || !!markOn(object));
}

/** The types to read in full across the cluster. */
export function typesWanted(env: Environment): string[] {
  const { inventory, members, policy } = env;
  const wanted = [...MANAGER_TYPES];
  const managers = involvedManagers(env).map(({ manager }) => manager.object);
  const held = [...members, ...managers].some(hasControllerFinalizer);
  const runsSomething = members.some(
    (object) => WORKLOAD_TYPES.includes(object.type) && mayBeDeleted(object, env),
  );
  if (held || runsSomething) wanted.push(...SERVER_TYPES, ...RBAC_TYPES);
  if (held) wanted.push(LEASE);
  if (inventory.gaps.some(({ cause }) => cause === 'conversion')) wanted.push(CRD);
  if (policy.cluster.cloud ?? policy.cluster.dns) wanted.push(...EXPOSURE_TYPES);
  if (policy.cluster.cloud && members.some(isUnboundClaim)) wanted.push(STORAGE_CLASS);
  if (failClosedWebhooks(inventory).some(({ clientConfig }) => clientConfig.service))
    wanted.push('Service');
  if (env.spec.deleteCluster) return wanted;

  for (const object of [...members, ...backedByEnvironment(env)])
    wanted.push(...typesThatUse(object, env));
  if (runsSomething && possibleSharedControllers(env).length > 0) {
    wanted.push(INGRESS_CLASS, INGRESS, STORAGE_CLASS, 'PersistentVolumeClaim');
  }
  return [...new Set(wanted)];
}

/** Whether anything, in any namespace, could depend on the environment. Looking is costly. */
export function needsSearchEverywhere(env: Environment): boolean {
  if (!env.removesEverything) return possibleSharedControllers(env).length > 0;
  return (
    env.members.some(
      (object) => !object.namespace && (isCustom(object) || WEBHOOK_TYPES.includes(object.type)),
    ) ||
    involvedManagers(env).some(({ manager }) => manager.object.type === HELM_RELEASE) ||
    possibleSharedControllers(env).length > 0 ||
    backedByEnvironment(env).length > 0
  );
}
