// The requests that change a cluster or a cloud. `perform` journals each one before it is sent.
import type { CloudFinding } from '../../model/cloud/findings.ts';
import type { Inventory } from '../../model/kubernetes/inventory.ts';
import { field, type KubeObject } from '../../model/kubernetes/object.ts';
import type { PatchOp } from '../../model/kubernetes/patch.ts';
import type { Resource } from '../../model/resource.ts';
import type { KubeApi } from '../kubernetes/api.ts';
import { bulkDelete, type BulkResult } from '../kubernetes/bulk-delete.ts';
import { hasNewProtection } from '../kubernetes/new-protection.ts';
import { get } from '../kubernetes/read.ts';
import { startController } from '../kubernetes/scale-controller.ts';
import {
  deleteObject,
  patchObject,
  releaseChildren,
  removeFinalizer,
  type Written,
} from '../kubernetes/write.ts';
import type { ObservedCloud } from '../providers/cloud.ts';
import type { WriteOutcome } from '../providers/resource-type.ts';

interface OnObject {
  api: KubeApi;
  object: KubeObject;
}

interface DeleteRequest extends OnObject {
  type: 'delete';
  inventory: Inventory;
  contents: Resource[];
  orphan?: boolean;
  /** A patch that must hold when the object is deleted. */
  first?: PatchOp[];
}

export type WriteRequest =
  | DeleteRequest
  | (OnObject & { type: 'force-delete' })
  | (OnObject & { type: 'start'; runId: string })
  | (OnObject & { type: 'patch'; patch: PatchOp[] })
  | (OnObject & { type: 'remove-finalizer'; finalizer: string })
  | { type: 'cloud'; cloud: ObservedCloud; finding: CloudFinding };

export function send(
  request: WriteRequest,
  signal: AbortSignal,
): Promise<WriteOutcome | 'stale' | BulkResult> {
  switch (request.type) {
    case 'delete':
      return sendDelete(request, signal);
    case 'force-delete':
      return deleteObject(request.api, request.object, { force: true, signal });
    case 'start':
      return startController(request.api, request.object, request.runId);
    case 'patch':
      return patchObject(request.api, request.object, request.patch, signal);
    case 'remove-finalizer':
      return removeFinalizer(request.api, request.object, request.finalizer, signal);
    case 'cloud':
      return request.cloud.apply(request.finding, signal);
  }
}

async function sendDelete(
  { api, object, inventory, contents, orphan, first }: DeleteRequest,
  signal: AbortSignal,
): Promise<Written | BulkResult> {
  const inside = contents.flatMap(({ uid }) => inventory.get(uid) ?? []);
  if (!object.deletedAt && (await hasNewProtection(api, inside, inventory))) return 'stale';
  const children = orphan ? inventory.childrenOf(object) : [];
  if ((await releaseChildren(api, object, children, signal)) === 'stale') return 'stale';
  if (!first) {
    const written = await deleteObject(api, object, { orphan, signal });
    return (written === 'done' && (await bulkDelete(api, inside, signal))) || written;
  }
  if ((await patchObject(api, object, first, signal)) === 'stale') return 'stale';
  const edited = await get(api, object, true);
  // Whoever changed it back meanwhile would have the cascade go the other way.
  if (edited?.uid !== object.uid || !holds(edited, first)) return 'stale';
  return deleteObject(api, edited, { orphan });
}

function holds(object: KubeObject, patch: PatchOp[]): boolean {
  return patch.every(
    (op) => op.op === 'remove' || field(object, op.path.slice(1).replaceAll('/', '.')) === op.value,
  );
}
