// What lets a guarded object go, and how Unwind itself sets it.
import { CRD, RBAC_TYPES, SERVER_TYPES } from '../kubernetes/kinds.ts';
import { field, type KubeObject } from '../kubernetes/object.ts';
import { metadataPath, type MetadataMap, type PatchOp } from '../kubernetes/patch.ts';

/** Pods and ReplicaSets are not here, since every rollout deletes them. */
export const GUARDED_TYPES = [...SERVER_TYPES, ...RBAC_TYPES, 'ServiceAccount', 'Namespace', CRD];

/** An annotation: the guard lets this one object go. */
export const ALLOW_DELETE = 'unwind/allow-delete';
/** A label: a hold has stopped this workload, so all of its controller may be reinstalled. */
export const HELD = 'unwind/held';

/**
 * Marks the dry run that precedes a teardown, which will have deleted the objects by its real turn.
 * A review has no user agent, a delete has no field manager, and the guarded kinds ignore a grace
 * period. Unwind cannot just ignore the refusal, which could hide another webhook's.
 */
export const PLANNING_GRACE_SECONDS = 7919;

export function allowsDelete({ annotations }: KubeObject): boolean {
  return annotations[ALLOW_DELETE] === 'true';
}

/** Once the workload runs again, a label that was left behind means nothing. */
export function isHeld(workload: KubeObject): boolean {
  return workload.labels[HELD] === 'true' && field(workload, 'spec.replicas') === 0;
}

/** JSON Patch cannot add a key to a map that is not there. */
export function withHeldLabel(object: KubeObject): PatchOp[] {
  if (Object.keys(object.labels).length > 0)
    return [{ op: 'add', path: metadataPath('labels', HELD), value: 'true' }];
  return [
    { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
    { op: 'add', path: '/metadata/labels', value: { [HELD]: 'true' } },
  ];
}

/** It adds the key first, so that it also works once someone else has removed it. */
export function unset(map: MetadataMap, key: string): PatchOp[] {
  const path = metadataPath(map, key);
  return [
    { op: 'add', path, value: '' },
    { op: 'remove', path },
  ];
}
