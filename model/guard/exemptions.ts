// The annotation and the label that let a guarded object go, and how Unwind itself sets them.
import { field, type KubeObject } from '../kubernetes/object.ts';
import type { PatchOp } from '../kubernetes/patch.ts';

/** An annotation: the guard lets this one object go. */
export const ALLOW_DELETE = 'unwind/allow-delete';
/** A label: a hold has stopped this workload, so all of its controller may be reinstalled. */
export const HELD = 'unwind/held';

export function allowsDelete({ annotations }: KubeObject): boolean {
  return annotations[ALLOW_DELETE] === 'true';
}

/** Once the workload runs again, a label that was left behind means nothing. */
export function isHeld(workload: KubeObject): boolean {
  return workload.labels[HELD] === 'true' && field(workload, 'spec.replicas') === 0;
}

type MetadataMap = 'labels' | 'annotations';

const pathTo = (map: MetadataMap, key: string) => `/metadata/${map}/${key.replaceAll('/', '~1')}`;

/** JSON Patch cannot add a key to a map that is not there. */
export function setTrue(object: KubeObject, map: MetadataMap, key: string): PatchOp[] {
  if (Object.keys(object[map]).length > 0)
    return [{ op: 'add', path: pathTo(map, key), value: 'true' }];
  return [
    { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
    { op: 'add', path: `/metadata/${map}`, value: { [key]: 'true' } },
  ];
}

/** It adds the key first, so that it also works once someone else has removed it. */
export function unset(map: MetadataMap, key: string): PatchOp[] {
  const path = pathTo(map, key);
  return [
    { op: 'add', path, value: '' },
    { op: 'remove', path },
  ];
}
