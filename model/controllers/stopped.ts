// Which stopped workload may be started so that it removes a finalizer, and how a start is recorded.
import { isCustom } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';
import { allowsUpdate, isHeldBy, namesKind } from '../kubernetes/rbac.ts';
import { accountOf, aliasesOf } from '../kubernetes/workloads.ts';
import type { Environment } from '../planning/environment.ts';
import { FIELD_MANAGER } from '../snapshot/provenance.ts';
import { runsEntry } from './finalizers.ts';
import { isNamedFor } from './identify.ts';

/** On a started workload: the teardowns that need it running, with commas between them. */
export const STARTED_FOR = 'unwind/started-for';
export const STARTED_AT = 'unwind/started-at';
export const STARTED_REPLICAS = 1;

/** The field manager of a HorizontalPodAutoscaler's writes. */
const AUTOSCALER = 'kube-controller-manager';
const SCALABLE_TYPES = ['Deployment.apps', 'StatefulSet.apps'];

export function replicasOf(workload: KubeObject): number {
  return field<number>(workload, 'spec.replicas') ?? 1;
}

export function teardownsNeeding({ annotations }: KubeObject): string[] {
  return annotations[STARTED_FOR]?.split(',').filter(Boolean) ?? [];
}

export function isStartedByUnwind(workload: KubeObject): boolean {
  return replicasOf(workload) === STARTED_REPLICAS && teardownsNeeding(workload).length > 0;
}

/**
 * Whether it may be scaled back, given the field managers of its `spec.replicas`. Someone who scaled
 * it to three and then to one means it to stay, and so does someone who has applied one server-side.
 * An autoscaler, idle at zero, only followed the start.
 */
export function runsOnlyForTeardowns(workload: KubeObject, managers: string[]): boolean {
  if (managers.length > 0 && managers.every((manager) => manager === AUTOSCALER))
    return replicasOf(workload) > 0 && teardownsNeeding(workload).length > 0;
  return isStartedByUnwind(workload) && managers.every((manager) => manager === FIELD_MANAGER);
}

/** The one workload that is surely the finalizer's controller, if it is at zero or Unwind has started it. */
export function stoppedController(
  env: Environment,
  object: KubeObject,
  finalizer: string,
): KubeObject | undefined {
  const { permitted = [], manager } = env.controllers.identify(object, finalizer);
  const isStopped = (workload: KubeObject) =>
    SCALABLE_TYPES.includes(workload.type) &&
    !workload.deletedAt &&
    // A namespace that is being deleted admits no pod.
    !env.inventory.namespaceOf(workload)?.deletedAt &&
    (replicasOf(workload) === 0 || isStartedByUnwind(workload));
  if (!permitted.some(isStopped)) return undefined;

  const proven = permitted.filter((workload) => isProvenToServe(workload, object, finalizer, env));
  const named = proven.filter((workload) =>
    aliasesOf(workload).some((alias) => alias === manager || isNamedFor(alias, object, finalizer)),
  );
  const [only, ...others] = proven.length > 1 ? named : proven;
  return only && others.length === 0 && isStopped(only) ? only : undefined;
}

/**
 * A tenant chooses its objects' finalizers and field managers, and can bind a Role to anyone's
 * ServiceAccount. So none of those may be why a workload outside its namespaces is started.
 */
function isProvenToServe(
  workload: KubeObject,
  object: KubeObject,
  finalizer: string,
  { controllers, names, spec }: Environment,
): boolean {
  const { namespace = '' } = workload;
  if (namespace === object.namespace || (names.has(namespace) && !spec.deleteCluster)) return true;
  const clusterWide = controllers.grants.filter(
    (grant) =>
      grant.namespace === undefined &&
      isHeldBy(grant, accountOf(workload)) &&
      allowsUpdate(grant, object),
  );
  const entry = controllers.catalogue.entryFor(finalizer, object.kind);
  if (clusterWide.length > 0 && entry && runsEntry(workload, entry)) return true;
  if (!isCustom(object)) return false;
  const namedForKind = aliasesOf(workload).some((alias) => isNamedFor(alias, object, ''));
  // A grant to a whole group of accounts says nothing about which of them is the controller.
  return clusterWide.some(
    (grant) => grant.account === accountOf(workload) && (namedForKind || namesKind(grant, object)),
  );
}
